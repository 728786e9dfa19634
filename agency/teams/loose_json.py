"""JSON as people type or paste it, made strict. Every character keeps its line and column."""

import re

from agency.text import HALF_WIDTH

# An unclosed string or comment is taken to its end, so that no character is read twice.
_STRING = r'"(?:\\.|[^"\\\n])*+"?'
_LOOKALIKE = re.compile(
    rf"""{_STRING}
    | [“”„](?P<curly> [^"“”„\n]*+ )["“”]
    | (?P<blank> (?://|```)[^\n]*+ | /\*.*?(?:\*/|\Z) | [^\S\n ] | [\u200b\ufeff] )
    | (?P<wide> [［］｛｝：，] )""",
    re.VERBOSE | re.DOTALL,
)
_LAST_COMMA = re.compile(rf"{_STRING}|(?P<blank>,(?=\s*+[]}}]))")


def strict(text: str) -> str:
    """With plain quotes, spaces and punctuation, and no comment, code fence or last comma."""
    return _LAST_COMMA.sub(_mended, _LOOKALIKE.sub(_mended, text))


def _mended(found: re.Match[str]) -> str:
    match found.lastgroup:
        case "curly":
            return f'"{found["curly"]}"'
        case "blank":
            return re.sub(".", " ", found[0])
        case "wide":
            return found[0].translate(HALF_WIDTH)
    return found[0]
