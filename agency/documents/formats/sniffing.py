"""A file's format: by its content where that tells, or else by its suffix."""

import re
from typing import Literal

from agency.documents.decoding import plain_utf8

Format = Literal[
    "text", "csv", "html", "mail", "pdf", "image", "zip", "msg", "locked", "damaged", "other"
]

_SIGNATURES: dict[bytes, Format] = {b"%PDF-": "pdf", b"PK\x03\x04": "zip", b"{\\rtf": "other"}
_IMAGE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|RIFF.{4}WEBP|BM.{12}[\x0c-\x7c]\0\0\0", re.S
)
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
# In order, since a message holds the streams of its attachments too.
_STREAMS: dict[str, Format] = {
    "__substg1.0_": "msg",
    "EncryptedPackage": "locked",
    "Root Entry": "other",
}
_SUFFIXES: dict[str, Format] = {
    **dict.fromkeys(("md", "markdown", "rst"), "text"),
    **dict.fromkeys(("html", "htm", "xhtml"), "html"),
    **dict.fromkeys(("csv", "tsv"), "csv"),
    **dict.fromkeys(("eml", "mht", "mhtml"), "mail"),
}
_BINARY_SUFFIXES = ("pdf", "docx", "pptx", "xlsx", "msg")
_HTML = re.compile(rb"\s*(?:<[?!][^>]*>\s*){0,5}<(?:!doctype html|html|head|body)[\s>]", re.I)
_HEADER_BLOCK = re.compile(rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*){2,}")
_TRANSPORT_HEADER = re.compile(rb"^(?:mime-version|message-id|received):", re.I | re.M)


def format_of(name: str, content: bytes) -> Format:
    for signature, signed in _SIGNATURES.items():
        if content.startswith(signature):
            return signed
    if _IMAGE.match(content):
        return "image"
    if content.startswith(_COMPOUND_FILE):
        held = (kind for stream, kind in _STREAMS.items() if stream.encode("utf-16-le") in content)
        return next(held, "damaged")
    suffix = suffix_of(name)
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    if suffix == "pdf" and b"%PDF-" in content[:1024]:
        return "pdf"
    kind = _text_format(content)
    if kind == "text" and suffix in _BINARY_SUFFIXES:
        return "damaged" if b"\0" in content or plain_utf8(content) is None else kind
    return kind


def suffix_of(name: str) -> str:
    return name.rpartition(".")[2].lower() if "." in name else ""


def _text_format(content: bytes) -> Format:
    # Without its NULs and byte order mark, the ASCII in UTF-16 and UTF-32 reads as ASCII.
    opening = content[:16384].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    if _HTML.match(opening):
        return "html"
    headers = _HEADER_BLOCK.match(opening)
    return "mail" if headers and _TRANSPORT_HEADER.search(headers[0]) else "text"
