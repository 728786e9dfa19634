"""Plain text, Markdown and reStructuredText, which stay as written, and CSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from agency.documents import limits
from agency.documents.decoding import clean, decode
from agency.documents.document import Extraction, Part
from agency.documents.formats.tables import table

_SEPARATORS = "\t;,|"
"""In order of preference: commas also occur in the values of files that use another."""
_EXCEL_HINT = re.compile(r"sep=(.)\n")
_SAMPLE_CHARACTERS = 50_000

csv.field_size_limit(limits.FILE_BYTES)


def read_text(content: bytes) -> Extraction:
    extraction = Extraction()
    extraction.parts.append(Part(decode(content, extraction)))
    return extraction


def read_csv(content: bytes) -> Extraction:
    extraction = Extraction(may_open_with_title=False)
    text = clean(decode(content, extraction))
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda each: _fit(text[:_SAMPLE_CHARACTERS], each))
    extraction.parts.append(Part(table(_rows(text, separator)), markup=False))
    return extraction


def _fit(sample: str, separator: str) -> int:
    """How many rows agree on a width. Unlike `csv.Sniffer`, a title or a footer does no harm."""
    widths = Counter(len(row) for row in _rows(sample, separator) if len(row) > 1)
    return max(widths.values(), default=0)


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
