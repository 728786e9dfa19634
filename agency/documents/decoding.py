"""Bytes to clean text."""

import codecs
import re

from agency.documents.document import Extraction, Unreadable
from agency.text import storable

_CONTROL_BYTES = bytes([*range(0x07), *range(0x0E, 0x1A), *range(0x1C, 0x20)])
_NOT_TEXT = re.compile(r"[\0-\x08\x0e-\x19\x1c-\x1f\x7f-\x9f\ue000-\uefff\uffff]|[ÿя]{4}")
"""Control codes, private characters, and what a run of 0xFF padding decodes to."""
_TEMPLATE_LABELS = ("cp1252", "gb2312", "gbk", "big5", "shift_jis")
"""Labels that outlive the text they were written for, and that other encodings' bytes can fit."""
_WESTERN = "Windows-1252"
_MOST_DAMAGE = 0.01
"""The share of characters that may be undecodable, or control codes, in a file that is text."""


def plain_utf8(content: bytes) -> str | None:
    """The text, if the bytes are beyond doubt UTF-8. UTF-16 and ISO-2022 can be valid UTF-8 too."""
    controls = len(content) - len(content.translate(None, _CONTROL_BYTES))
    if controls > max(len(content) * _MOST_DAMAGE, 1) or b"\x1b$" in content:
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
        if name in ("iso8859-1", "utf-16"):
            return None
        text = content.decode(name)
    except (LookupError, ValueError):
        return None
    return None if name in _TEMPLATE_LABELS and _is_plainly_wrong(text, content) else text


def _is_plainly_wrong(text: str, content: bytes) -> bool:
    scores = _likely_encodings(content)
    best = max(scores.values(), default=0)
    rivals = (encoding for encoding, score in scores.items() if score > best / 10)
    return best > 0.1 and all(content.decode(rival, "replace") != text for rival in rivals)


def _as_detected(content: bytes) -> str:
    scores = _likely_encodings(content)
    encoding = next(iter(scores), None)
    # A lone £ or ï fits several code pages about as well, and this one is by far the commonest.
    if encoding and scores.get(_WESTERN, 0) > 0.8 * scores[encoding]:
        encoding = _WESTERN
    text = content.decode(encoding, "replace") if encoding else None
    if text is None or len(_NOT_TEXT.findall(text)) > len(text) * _MOST_DAMAGE:
        raise Unreadable.unsupported()
    return text


def _likely_encodings(content: bytes) -> dict[str, float]:
    """The detector's scores, best first."""
    import chardet

    guesses = chardet.detect_all(
        re.sub(rb"(?i)charset", b"", content),  # It would take a page's label on trust.
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        max_bytes=len(content),
    )
    scores: dict[str, float] = {}
    for guess in guesses:
        if guess["encoding"]:
            scores.setdefault(guess["encoding"], guess["confidence"])
    return scores


def clean(text: str) -> str:
    """Text with one kind of line end, and nothing that Postgres refuses."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return storable(text).removesuffix("\x1a").replace("\ufeff", "")
