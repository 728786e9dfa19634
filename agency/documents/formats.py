"""Choosing a file's reader: by its content where that tells, or else by its suffix."""

import re
from typing import Literal

from agency.documents import limits
from agency.documents.decoding import decode
from agency.documents.document import Extraction, Part, Unreadable

Format = Literal["pdf", "zip", "ole", "rtf", "mail", "html", "csv", "text"]

_SIGNATURES: dict[bytes, Format] = {
    b"%PDF-": "pdf",
    b"PK\x03\x04": "zip",
    b"\xd0\xcf\x11\xe0": "ole",
    b"{\\rtf": "rtf",
}
_SUFFIXES: dict[str, Format] = {
    **dict.fromkeys(("md", "markdown", "rst"), "text"),
    **dict.fromkeys(("html", "htm", "xhtml"), "html"),
    **dict.fromkeys(("csv", "tsv"), "csv"),
    **dict.fromkeys(("eml", "mht", "mhtml"), "mail"),
}
_BINARY_SUFFIXES = ("pdf", "docx", "pptx", "xlsx", "msg")
_HTML = re.compile(rb"\s*(?:<[?!][^>]*>\s*){0,5}<(?:!doctype html|html|head|body)[\s>]", re.I)
_HEADER_BLOCK = re.compile(rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")
_TRANSPORT_HEADER = re.compile(rb"^(?:mime-version|message-id|received):", re.I | re.M)


def format_of(name: str, content: bytes) -> Format:
    for signature, signed in _SIGNATURES.items():
        if content.startswith(signature):
            return signed
    suffix = _suffix(name)
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    if suffix == "pdf" and b"%PDF-" in content[:1024]:
        return "pdf"
    # Without its NULs and byte order mark, the ASCII in UTF-16 and UTF-32 reads as ASCII.
    opening = content[:8192].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    if _HTML.match(opening):
        return "html"
    if b":" in opening[:80] and (headers := _HEADER_BLOCK.match(opening)):
        return "mail" if _TRANSPORT_HEADER.search(headers[0]) else "text"
    return "text"


def extract(name: str, content: bytes, depth: int = 0) -> Extraction:
    """`depth` counts the mails that the file lies within."""
    limits.check_file_size(len(content))
    match format_of(name, content):
        case "text":
            return _read_text(name, content)
        case _:
            from agency.documents.library import convert

            return Extraction([Part(convert(name, content).content)])


def _read_text(name: str, content: bytes) -> Extraction:
    extraction = Extraction()
    try:
        extraction.parts.append(Part(decode(content, extraction)))
    except Unreadable:
        if (suffix := _suffix(name)) not in _BINARY_SUFFIXES:
            raise
        raise Unreadable(
            "corrupt", f"The file is damaged, or is no .{suffix} file. Get a new copy of it."
        ) from None
    return extraction


def _suffix(name: str) -> str:
    return name.rpartition(".")[2].lower() if "." in name else ""
