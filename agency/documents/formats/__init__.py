"""One reader for each format, imported when a file first needs it."""

from functools import partial

from agency.documents import limits
from agency.documents.document import Extraction, Unreadable
from agency.documents.formats.sniffing import format_of
from agency.documents.formats.text import read_csv, read_text


def extract(name: str, content: bytes, depth: int = 0) -> Extraction:
    """`depth` counts the files that this one is attached within."""
    limits.check_file_size(len(content))
    limits.check_depth(depth, limits.ATTACHMENT_DEPTH, "Attachments")
    extract_attached = partial(extract, depth=depth + 1)
    match format_of(name, content):
        case "text":
            return read_text(content)
        case "csv":
            return read_csv(content)
        case "html":
            from agency.documents.formats.html import read_html

            return read_html(content)
        case "mail":
            from agency.documents.formats.mail import read_mail

            return read_mail(content, extract_attached)
        case "pdf":
            from agency.documents.formats.pdf import read_pdf

            return read_pdf(content, extract_attached)
        case "image":
            from agency.documents.formats.images import read_image

            return read_image(content)
        case "zip":
            from agency.documents.formats.office import read_office

            return read_office(content, extract_attached)
        case "msg":
            raise Unreadable(
                "unsupported_format", "Outlook's .msg format is not supported. Save it as .eml."
            )
        case "locked":
            raise Unreadable.locked()
        case "damaged":
            raise Unreadable.corrupt("its content is not what its suffix says")
        case "other":
            raise Unreadable.unsupported()
