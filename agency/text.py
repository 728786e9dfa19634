"""Text that people or models wrote, made fit to parse and to store."""

import re

HALF_WIDTH = str.maketrans("［］｛｝：，", "[]{}:,")
"""JSON's punctuation, from what a Chinese keyboard types."""

_SURROGATE = re.compile("[\ud800-\udfff]")
_FENCED = re.compile(r"(?P<opening>\s*+```\w*[ \t]*\n)(?P<inside>.*)```\s*+", re.DOTALL)


def storable(text: str) -> str:
    """Postgres takes neither a NUL nor half of a surrogate pair."""
    text = text.replace("\0", "")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def unfenced(text: str, *, keep_line_numbers: bool = False) -> str:
    """Without the code fence that a chat puts around the whole of it."""
    if not (fenced := _FENCED.fullmatch(text)):
        return text
    return "\n" * (keep_line_numbers * fenced["opening"].count("\n")) + fenced["inside"]
