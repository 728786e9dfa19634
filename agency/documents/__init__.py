"""Files to text and spans. Format libraries are imported when a file first needs them."""

from agency.documents.document import Document, Row, Span, Unreadable
from agency.documents.files import load_file
from agency.documents.pool import Readers
from agency.documents.reading import read_document
from agency.documents.rows import read_rows

__all__ = [
    "Document",
    "Readers",
    "Row",
    "Span",
    "Unreadable",
    "load_file",
    "read_document",
    "read_rows",
]
