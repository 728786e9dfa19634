"""Bytes to clean text."""

import codecs
import re

from agency.documents.document import Extraction, Unreadable

_CONTROL_BYTES = bytes([*range(0x07), *range(0x0E, 0x1A), *range(0x1C, 0x20)])
_NOT_TEXT = re.compile(r"[\0-\x08\x0e-\x19\x1c-\x1f\x7f-\x9f\ue000-\uefff\uffff]|[ÿя]{4}")
"""Control codes, private characters, and what a run of 0xFF padding decodes to."""
_UNSTORABLE = re.compile("[\ud800-\udfff]")
_MOST_DAMAGE = 0.01
"""The share of characters that may be undecodable, or control codes, in a file that is text."""


def plain_utf8(content: bytes) -> str | None:
    """The text, if the bytes are beyond doubt UTF-8. UTF-16 and ISO-2022 can be valid UTF-8 too."""
    controls = len(content) - len(content.translate(None, _CONTROL_BYTES))
    if controls > len(content) * _MOST_DAMAGE or b"\x1b$" in content:
        return None
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None


def decode(content: bytes, into: Extraction, declared: str | None = None) -> str:
    """The text of a file or mail part. Bytes that could not be decoded are noted in `into`."""
    if (text := plain_utf8(content)) is not None:
        return text
    text = _as_damaged_utf8(content) or _as_declared(content, declared) or _as_detected(content)
    if damaged := text.count("\ufffd"):
        into.warnings.append(f"{damaged:,} characters could not be decoded and show as \ufffd")
        into.incomplete |= damaged > len(text) * _MOST_DAMAGE
    return text


def _as_damaged_utf8(content: bytes) -> str | None:
    """The text of UTF-8 with a few stray bytes, which the detector takes for another encoding."""
    text = content.decode("utf-8-sig", "replace")
    stray = text.count("\ufffd")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return text if stray and beyond_ascii > 8 * stray and "\0" not in text else None


def _as_declared(content: bytes, encoding: str | None) -> str | None:
    """The text, unless the label is missing, unknown or not to be trusted."""
    if not encoding or content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return None
    try:
        name = codecs.lookup(encoding).name
        # Labels of Latin-1 and UTF-16 are often a template's, and those decode nearly anything.
        return None if name in ("iso8859-1", "utf-16") else content.decode(name)
    except (LookupError, ValueError):
        return None


def _as_detected(content: bytes) -> str:
    import chardet

    encoding = chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        max_bytes=len(content),
    )["encoding"]
    text = content.decode(encoding, "replace") if encoding else None
    if text is None or len(_NOT_TEXT.findall(text)) > len(text) * _MOST_DAMAGE:
        raise Unreadable.unsupported()
    return text


def clean(text: str) -> str:
    """Text with one kind of line end, and nothing that Postgres refuses."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\0", "").removesuffix("\x1a")
    return text if text.isascii() else _UNSTORABLE.sub("\ufffd", text.replace("\ufeff", ""))
