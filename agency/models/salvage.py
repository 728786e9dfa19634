"""Finds the JSON in a reply that is not plain JSON.

json-repair mends the syntax. It would also close a cut-off reply and fill in a missing value, so
it is given only pieces that are known to be whole.
"""

import re
from collections.abc import Iterator
from typing import Any

from agency.models.bad_reply import BadReply
from agency.models.mending import load
from agency.text import HALF_WIDTH, storable

MAX_DEPTH = 64
MAX_SALVAGE_CHARACTERS = 200_000

CUT_OFF = "The reply stops before its JSON is complete. Send a shorter, complete reply."
TOO_DEEP = f"The JSON is nested more than {MAX_DEPTH} levels deep."

_THINKING = "(?:think|thinking|thought|reasoning)>"
_THOUGHT_END = re.compile(f"</{_THINKING}", re.IGNORECASE)
_ANSWER_FIRST = re.compile(r"\s*+(?:```\w*+\s*+)?[{｛]")
_START = re.compile(
    rf"""(?P<thought><{_THINKING})
    | (?:\[\s*+)? [{{｛] (?=\s*+(?:["'“}}｝\#]|/[/*]|\w++\s*+[:：]|\Z))""",
    re.VERBOSE | re.IGNORECASE,
)
# An unclosed string or comment runs to the end of the text, so that no character is read twice.
_TOKEN = re.compile(
    r"""(?P<skip> \s++ | (?://|\#)[^\n]*+ | /\*.*?(?:\*/|\Z) )
    | (?P<string> "(?:[^"\\]|\\.)*+"? | '(?:[^'\\]|\\.|'(?!\s*+[,:\]}/\#]))*+'? )
    | “(?P<curly> (?:[^“”]|“[^“”]*+”|“)*+ )”?
    | (?P<mark> [][{}:,［］｛｝：，] )
    | (?P<word> [^][{}:,［］｛｝：，"“\s]++ )""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"{": "}", "[": "]"}


def find_json(text: str) -> Iterator[Any]:
    """Each JSON object in the text, or a BadReply in place of one that cannot be read."""
    if len(text) > MAX_SALVAGE_CHARACTERS:
        raise BadReply("The reply is very long and is not plain JSON that fits the schema.")
    text = storable(text)
    position = _after_thoughts(text)
    while start := _START.search(text, position):
        if start["thought"]:
            if not (end := _THOUGHT_END.search(text, start.end())):
                raise BadReply(CUT_OFF)
            position = end.end()
            continue
        tokens, position = _scan(text, start.start())
        try:
            yield load(tokens)
        except BadReply as error:
            yield error


def _after_thoughts(text: str) -> int:
    """Some chat templates open the thought themselves, so the reply holds only its end."""
    end = None if _ANSWER_FIRST.match(text) else _THOUGHT_END.search(text)
    return end.end() if end else 0


def _scan(text: str, position: int) -> tuple[list[str], int]:
    """The tokens up to the closing bracket, without comments or full-width punctuation."""
    tokens: list[str] = []
    expected: list[str] = []
    for match in _TOKEN.finditer(text, position):
        token = match[0]
        if match.lastgroup == "skip":
            tokens.append(token if token.isspace() else " ")
            continue
        if match.lastgroup == "curly":
            token = '"' + re.sub(r'\\?"', r'\\"', match["curly"]) + '"'
        elif match.lastgroup == "mark":
            token = token.translate(HALF_WIDTH)
        tokens.append(token)
        if token in _CLOSERS:
            expected.append(_CLOSERS[token])
            if len(expected) > MAX_DEPTH:
                raise BadReply(TOO_DEEP)
        elif token in ("}", "]"):
            if token != expected.pop():
                raise BadReply("The brackets in the JSON do not match.")
            if not expected:
                return tokens, match.end()
    raise BadReply(CUT_OFF)
