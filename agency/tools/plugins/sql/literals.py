"""The literals of a query that could reach its result, as against those that only choose rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?\*/)
    |(?P<text>[eE]'(?:[^'\\]|\\.|'')*'|[xX]?'(?:[^']|'')*'|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$)
    |(?P<quoted>"(?:[^"]|"")*")
    |(?P<number>0[xX]\w+|(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
    |(?P<name>`[^`]*`|[^\W\d][\w$]*)
    |(?P<sign>::|\S)""",
    re.VERBOSE | re.DOTALL,
)
_CHOOSING = {"where", "on", "having", "order", "group", "limit", "offset", "fetch", "when"}
_GIVING = {"select", "values", "from", "join", "then", "else", "union", "intersect", "except"}
_NO_COLUMN = {"as", "distinct", "all", "null", "true", "false", "and", "or", "not", "case", "end"}
_NO_COLUMN |= {"interval", "date", "timestamp", "array", "precision"}
_CUTTING = {"substr", "substring", "left", "right"}
"""Their later arguments only say where to cut the first."""


class Literal(NamedTuple):
    start: int
    end: int
    text: str
    kind: str
    """text, number, or quoted: SQLite takes an unknown name in double quotes for a text."""


@dataclass
class Literals:
    alone: list[Literal] = field(default_factory=list)
    """Those of expressions that read no column, such as 499 + 1."""
    mixed: list[Literal] = field(default_factory=list)


@dataclass
class _Level:
    """What is inside one pair of brackets, or one CASE."""

    only_chooses: bool = False
    function: str = ""
    clause: str = ""
    held: list[Literal] = field(default_factory=list)
    reads: bool = False

    @property
    def chooses(self) -> bool:
        return self.only_chooses or self.clause in _CHOOSING


def literals(query: str) -> Literals:
    tokens = [token for token in _TOKEN.finditer(query) if token.lastgroup != "comment"]
    found, levels = Literals(), [_Level()]

    def end_expression(level: _Level) -> None:
        (found.mixed if level.reads else found.alone).extend(level.held)
        level.held, level.reads = [], False

    for index, token in enumerate(tokens):
        level, word, kind = levels[-1], token[0].lower(), str(token.lastgroup)
        if word in ("(", "case"):
            function = tokens[index - 1][0].lower() if word == "(" else ""
            levels.append(_Level(level.chooses or function == "ntile", function))
        elif word in (")", "end") and len(levels) > 1:
            levels.pop()
            if level.clause in ("select", "values"):
                end_expression(level)
            levels[-1].held += level.held
            levels[-1].reads |= level.reads or level.clause not in ("", "select", "then", "else")
        elif word in _CHOOSING | _GIVING:
            if word == "select" or (level.clause and word not in ("when", "then", "else")):
                end_expression(level)
            level.clause = word
        elif word == "," and level.clause in ("select", "values", "from", "on"):
            end_expression(level)
            level.clause = "from" if level.clause == "on" else level.clause
        elif word == "," and level.function in _CUTTING:
            level.only_chooses = True
        elif kind in ("text", "number", "quoted") and not level.chooses:
            level.held.append(Literal(token.start(), token.end(), token[0], kind))
        level.reads |= _is_column(tokens, index)
    for level in levels:
        end_expression(level)
    return found


def _is_column(tokens: Sequence[re.Match[str]], index: int) -> bool:
    """Or the star of count(*). A name that follows a whole expression is its alias."""
    token, word = tokens[index], tokens[index][0].lower()
    before = tokens[index - 1] if index else token
    last = before[0].lower()
    if word == "*":
        return last == "("
    is_called = index + 1 < len(tokens) and tokens[index + 1][0] == "("
    is_alias = last in ("as", "::", ")", "end") or before.lastgroup in ("text", "number")
    is_name = token.lastgroup in ("name", "quoted") and word not in _NO_COLUMN | _CHOOSING | _GIVING
    return is_name and not (is_called or is_alias)


def changed(query: str, chosen: Sequence[Literal]) -> str:
    """The same query with another value for each of these."""
    for start, end, text, kind in sorted(chosen, reverse=True):
        other = re.sub(r"\d", lambda digit: "2" if digit[0] == "1" else "1", text)
        other = other if kind == "number" else other[0] + re.sub(r"[^\W\d]", "\\g<0>x", other[1:])
        query = query[:start] + other + query[end:]
    return query
