"""Every number of a text with its exact, signed values."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from agency.checks import dates
from agency.checks.amounts import Amount, spelled_amounts, written_amounts
from agency.checks.habits import Habits
from agency.checks.numerals import LOOSE_NUMBERS
from agency.checks.patterns import lazily_compiled
from agency.checks.text import HAN, LETTER, Text

_PARTS = {"%": 100, "‰": 1000}
_TWO_WAYS = lazily_compiled(r"[1-9]\d{0,2}([.,])\d{3}")
_OPENS = lazily_compiled(r"\( ?(?:[$€£¥] ?)?\Z")
_CLOSES = lazily_compiled(
    rf" ?[%€]?\)(?P<prose>,? ?(?!(?:eur|usd|gbp|[mb]illion)\b)[{LETTER}{HAN}])?"
)
_ENDS_A_ROW = lazily_compiled(r"[\d\s.,()%$€£¥|–—-]*(?<![.,])")
_IN_A_CODE = lazily_compiled(r"\d(?!x\Z)[a-z]+\Z")
_COUNTS = lazily_compiled("[个台件张份名位人年月周天日次套只本条项辆家岁吨]")
_ONLY_A_SCALE = lazily_compiled(r"\d[kKMB]\Z")
_YEAR = lazily_compiled(r"(?:1[89]|20)\d\d")
# Texts of no language, so that 1.200 has one reading until the document's habits are asked.
_POINT_DECIMAL, _POINT_DECIMAL_HAN = Text(""), Text("一")


class Quantity(NamedTuple):
    start: int
    end: int
    values: list[Decimal]
    scalable: bool = False
    """Whether a table's header could give it a scale."""
    in_row: bool = False
    ambiguous: bool = False
    """Whether nothing shows which of its values is meant."""


def quantities(text: Text, habits: Habits) -> Iterator[Quantity]:
    whole, lower = dates.whole(text)
    for start, end, found in whole:  # Of a date's parts, only the year is a number of its own.
        yield Quantity(start, end, [Decimal(found[0][0].year)])
    for amount in written_amounts(lower, _POINT_DECIMAL_HAN if text.has_han else _POINT_DECIMAL):
        for each in (amount, *amount.cells):
            if not _is_no_number(lower, each):
                yield _quantity(text, lower, each, habits)
    for amount in spelled_amounts(lower, text):
        if LOOSE_NUMBERS.get(amount.written, 3) > 2 or amount.written in ("first", "second"):
            yield _quantity(text, lower, amount, habits)


def _is_no_number(lower: str, amount: Amount) -> bool:
    """Digits in the middle of a code, and the 一 of 统一 or 项目一."""
    if amount.written == "一":
        return amount.is_bare and not _COUNTS.match(lower, amount.end)
    return _IN_A_CODE.search(lower, max(amount.start - 8, 0), amount.start) is not None


def _quantity(text: Text, lower: str, amount: Amount, habits: Habits) -> Quantity:
    written = text.plain[amount.start : amount.end]
    readings, ambiguous = amount.readings, False
    if _ONLY_A_SCALE.search(written):  # 5m may be metres, but 5M is not 5.
        readings = readings[:1]
    if two_ways := _TWO_WAYS.fullmatch(amount.written):
        factor = Decimal(1000) if two_ways[1] == "." else Decimal("0.001")
        by_comma = [(value * factor, unit) for value, unit in readings]
        if habits.decimal_mark == "," and not amount.cells:
            readings = by_comma
        elif habits.decimal_mark is None and two_ways[1] == ".":
            readings, ambiguous = readings + by_comma, True
    values = [value for value, _ in readings]
    values += [value / _PARTS[unit] for value, unit in readings if unit in _PARTS]

    start, end = amount.start, amount.end
    digits = lower.find(amount.written, start)
    is_year = amount.is_bare and _YEAR.fullmatch(amount.written)
    opens = _OPENS.search(lower, max(digits - 4, 0), digits)
    closes = opens and _CLOSES.match(lower, digits + len(amount.written))
    if amount.negative:
        values = [-value for value in values]
    elif opens and closes and not is_year:
        # Accounts write a loss as (500). Inside a sentence it may be a mere aside.
        values = [-value for value in values] + values * bool(closes["prose"])
        start, end = min(start, opens.start()), max(end, lower.index(")", digits) + 1)
    rest_of_line = lower[end : end + 200].partition("\n")[0].rstrip()
    in_row = rest_of_line.endswith("|") or _ENDS_A_ROW.fullmatch(rest_of_line) is not None
    scalable = amount.scale == 1 and amount.unit not in _PARTS
    return Quantity(start, end, values, scalable, in_row, ambiguous)
