"""Keep a query's own words out of its result, so that a model cannot cite what it wrote itself."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from itertools import zip_longest

from agency.tools.plugins.sql.literals import Literal, changed, literals
from agency.tools.plugins.sql.rows import Row
from agency.tools.tool import ToolError

WITHHELD = "(written by the query)"
_WORD = re.compile(r"\d+(?:\.\d+)?|[㐀-鿿]|[^\W\d_㐀-鿿]+")
_PLAIN_LABEL = re.compile(
    r"[a-z]|count|sum|total|avg|average|mean|median|min|max|minimum|maximum|number|num|cnt|amount"
    r"|value|share|percent|rate|rank|year|month|day|date|first|last|of|per|table|column|name|data"
    r"|type|schema|sql"
)
_COUNTING = {Decimal(0), Decimal(1)}
"""As in coalesce(sum(x), 0) and sum(CASE WHEN ... THEN 1 END)."""


def words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in _WORD.findall(text.casefold())}


def without_echoes(query: str, rows: list[Row], select: Callable[[str], list[Row]]) -> list[Row]:
    """A value is the query's own if it changes when the query is run with other literals."""
    found = literals(query)
    values = {value for row in rows for _, value in row if value}
    repeated = [each for each in found.mixed if any(_repeats(v, each) for v in values)]
    if not (rows and (suspects := found.alone + repeated)):
        return rows
    try:
        others = select(changed(query, suspects))
    except ToolError:
        raise ToolError(
            f"The query puts {suspects[0].text[:100]} into its own result, which is no source. "
            "Select only columns and what is worked out from them."
        ) from None

    def is_echo(value: str | None, other: tuple[str, str | None] | None) -> bool:
        if value is None or (other and other[1] == value):
            return False
        return bool(found.alone) or any(_repeats(value, each) for each in repeated)

    blank: Row = []
    return [
        [(name, WITHHELD if is_echo(v, o) else v) for (name, v), o in zip_longest(row, other)]
        for row, other in zip_longest(rows, others[: len(rows)], fillvalue=blank)
    ]


def label(name: str, made_up: Collection[str]) -> str:
    """A column's name, without the words that stand in the query but in none of the tables'."""
    own = _WORD.findall(name.casefold())
    kept = [word for word in own if word not in made_up or _PLAIN_LABEL.fullmatch(word)]
    return name if kept == own else " ".join(kept) or "value"


def _repeats(value: str, literal: Literal) -> bool:
    if literal.kind == "quoted":
        return literal.text[1:-1] in value
    own = words([literal.text]) if literal.kind == "text" else {literal.text}
    return bool((_meanings(own) - _COUNTING) & _meanings(words([value])))


def _meanings(texts: set[str]) -> set[str | Decimal]:
    """500, 500.0 and 5e2 are one."""
    return {_number(text) if text[0] in ".0123456789" else text for text in texts}


def _number(text: str) -> Decimal:
    with suppress(InvalidOperation):
        return Decimal(text)
    return Decimal(int(text, 16))
