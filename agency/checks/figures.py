"""Which amounts of a claim are figures to check, and whether a source has their values."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import partial

from agency.checks import dates
from agency.checks.amounts import (
    SCALES,
    SHARES,
    Amount,
    header_scales,
    spelled_amounts,
    written_amounts,
)
from agency.checks.numerals import CHINESE_DIGITS, CHINESE_UNITS, LOOSE_NUMBERS, small_number
from agency.checks.patterns import lazily_compiled
from agency.checks.rounding import marked_range
from agency.checks.text import Fact, Text

_LIST_MARK = lazily_compiled(r"\A\s*\d\d?(?:[.)]\s|、)|(?<!\w)\(\d\)")
_VERSION_WORD = lazily_compiled(r"(?:\bv|(?:version|versión|release|section|版本)s? ?)\Z")
_AFTER_NAME = lazily_compiled(r"[A-Z][A-Za-z]* ?\Z")
_COUNTED = lazily_compiled("[人名位家年天倍元次岁吨]|个月|小时|公里")
_VAGUE = "几数上成"
_IDIOMS = lazily_compiled(
    "十万火急|一五一十|三十而立|十万八千里|[千万]{2}|三百六十行|十分|三位一体|八百里"
)
_HEADER_SHARE = lazily_compiled(
    r"(?<![\d\s])\s{0,3}%|^%|(?<!\d )percent(?!age point)|百分比|[率比]\s*[|,\t]"
)
_CENTURY_DECADE = lazily_compiled(r"(\d\d|[一二十八九]{2,3})世纪(\d0|[二三四五六七八九]十)年代")
_DECADE_END = ("s", "'s", "年代")
_HALF = lazily_compiled(r"\bhalf\b|一半|半数")


def find_figures(claim: Text, rest: str) -> Iterator[Fact]:
    """The figures in `rest`, the part of the claim that no other check has taken."""
    lower = rest.lower()
    if amounts := written_amounts(lower, claim):
        marks = {mark.end() for mark in _LIST_MARK.finditer(lower)}
        amounts = [
            amount
            for amount in amounts
            if marks.isdisjoint((amount.end + 1, amount.end + 2))
            and (amount.written.isascii() or _is_chinese_figure(lower, amount))
        ]
    amounts += [one for one in spelled_amounts(lower, claim) if _is_spelled_figure(claim, one)]
    for amount in amounts:
        yield Fact(amount.start, amount.end, partial(_stands, claim, amount))


def _is_spelled_figure(claim: Text, amount: Amount) -> bool:
    """A lone number word is too often no figure: "one reason", "second", "both"."""
    if amount.written in LOOSE_NUMBERS:
        return False
    if amount.written.split()[0] in SCALES and not claim.lower.endswith("a ", 0, amount.start):
        return False
    if amount.unit or not amount.written.isalpha():
        return True
    is_capitalised = claim.plain[amount.start].isupper()
    return is_capitalised and amount.values[0] > 2 and amount.written not in SCALES


def _is_chinese_figure(lower: str, amount: Amount) -> bool:
    written, before = amount.written, lower[amount.start - 1 : amount.start]
    if amount.unit in SHARES:
        return True
    if (before and before in _VAGUE and written[0] in CHINESE_UNITS) or lower.startswith(
        "几", amount.end
    ):
        return False
    if _IDIOMS.match(lower, amount.start) or written[0] in "百千万亿":
        return False
    if len(written) == 1:
        counts = _COUNTED.match(lower, amount.start + 1) is not None
        return written in "三四五六七八九十" and counts and before != "第"
    if written[0] in CHINESE_DIGITS and written[1] in CHINESE_DIGITS:  # 三四十 is "thirty or forty"
        return len(written) == 4 and lower.startswith("年", amount.end)
    return True


class _Values:
    """The values that a source supports, each with its units."""

    def __init__(self) -> None:
        self.units: defaultdict[Decimal, set[str]] = defaultdict(set)
        self.negative: set[Decimal] = set()
        self.labels: set[str] = set()  # as written, for versions and section numbers
        self.ordinals: set[int] = set()
        self.bare: list[Amount] = []

    def add(self, amount: Amount, lower: str) -> None:
        for cell in amount.cells:
            self.add(cell, lower)
        if amount.is_bare or not amount.values:
            self.bare.append(amount)
            parts = amount.written.split(".", 6)
            self.labels.update(".".join(parts[: n + 1]) for n in range(len(parts)))
            self.labels.add(amount.written)
        # Accounts write a loss as (5) or $(5).
        negative = amount.negative or "(" in lower[max(amount.start - 1, 0) : amount.start + 3]
        for value, unit in amount.readings:
            self.units[value].add("version" if _is_version(lower, amount) else unit)
            if negative:
                self.negative.add(value)

    def has(self, value: Decimal, unit: str) -> bool:
        return any(_same_unit(unit, other) for other in self.units.get(value, ()))


def _same_unit(claimed: str, given: str) -> bool:
    if claimed in SHARES or given in SHARES:
        return claimed == given
    if given == "version":  # 3.10 is a price if the claim says so
        return bool(claimed)
    return claimed == given or not claimed or not given or {claimed, given} == {"¥", "jpy"}


def _is_version(lower: str, amount: Amount) -> bool:
    """Whether a last zero matters, as in 3.10."""
    if not amount.is_bare or amount.negative or not re.fullmatch(r"\d+\.\d+0", amount.written):
        return False
    before = _VERSION_WORD.search(lower, max(amount.start - 10, 0), amount.start)
    return bool(before) or amount.written[1:] == ".10"


def _written_values(source: Text) -> _Values:
    values = _Values()
    # The parts of a whole date are not figures, but its year and "the 5th" may be cited alone.
    whole, lower = dates.whole(source)
    for date in (date for one in whole for readings in one.dates for date in readings):
        values.units[Decimal(date.year)].add("")
        values.ordinals.add(date.day)
    for amount in written_amounts(lower, source):
        values.add(amount, lower)
    return values


def _implied_values(source: Text) -> _Values:
    """Values that take more reading, needed only if a figure is not there in plain digits."""
    values, lower = _Values(), source.lower
    for amount in spelled_amounts(lower, source):
        values.add(amount, lower)
    scales = set(header_scales(lower))
    has_share = _HEADER_SHARE.search(lower) is not None
    written = source.read(_written_values)
    for value, units in written.units.items():
        for scale in scales if not units.issubset(SHARES) else ():
            values.units[value * scale] |= units.difference(SHARES)
            if value in written.negative:
                values.negative.add(value * scale)
    for amount in written.bare:
        for value in amount.values if has_share else ():
            values.units[value].add("%")
        if re.fullmatch(r"\d{3}0", amount.written) and lower.startswith(_DECADE_END, amount.end):
            for part in (int(amount.written[:2]) + 1, int(amount.written[2:])):
                values.units[Decimal(part)].add("")
    for century, decade in _CENTURY_DECADE.findall(lower):
        values.units[Decimal(small_number(century) * 100 - 100 + small_number(decade))].add("")
    if _HALF.search(lower):
        values.units[Decimal(50)].add("%")
    return values


def _sorted_values(source: Text) -> dict[str, list[Decimal]]:
    by_unit = defaultdict(list)
    written = source.read(_written_values)
    for values in (written, source.read(_implied_values)):
        for value, units in values.units.items():
            for unit in units:
                is_year = not unit and 1900 <= value < 2100 and f"{value:,}" not in written.labels
                by_unit["year" if is_year else unit].append(value)
    return {unit: sorted(values) for unit, values in by_unit.items()}


def _has_between(source: Text, low: Decimal, high: Decimal, unit: str, years: bool) -> bool:
    for given, values in source.read(_sorted_values).items():
        if years if given == "year" else _same_unit(unit, given):
            index = bisect_left(values, low)
            if index < len(values) and values[index] <= high:
                return True
    return False


def _stands(claim: Text, amount: Amount, source: Text) -> bool:
    written = source.read(_written_values)
    if amount.is_bare and not amount.negative:
        is_label = not amount.values or _is_version(claim.lower, amount)
        is_named = _AFTER_NAME.search(claim.plain, max(amount.start - 20, 0), amount.start)
        if (is_label or is_named or "." in amount.written) and amount.written in written.labels:
            return True
        if is_label and not amount.cells:
            return any(written.units.get(value, set()) - {"", "version"} for value in amount.values)
    return (
        _has_value(amount, written, written)
        or _has_value(amount, source.read(_implied_values), written)
        or _is_loosely_right(claim, amount, source)
        or (bool(amount.cells) and all(_stands(claim, cell, source) for cell in amount.cells))
    )


def _has_value(amount: Amount, values: _Values, written: _Values) -> bool:
    return any(
        values.has(value, unit)
        and (not amount.negative or value in values.negative or value in written.negative)
        for value, unit in amount.readings
    )


def _is_loosely_right(claim: Text, amount: Amount, source: Text) -> bool:
    """Whether the amount is a marked rounding, a decade or a day of something in the source."""
    written = source.read(_written_values)
    if amount.negative and not written.negative:
        return False
    if not amount.values:
        return amount.written in written.labels
    value = amount.values[0]
    if amount.ordinal or claim.lower.startswith(("日", "号"), amount.end):
        return value in written.ordinals
    if re.fullmatch(r"\d{3}0", amount.written) and claim.lower.startswith(_DECADE_END, amount.end):
        return _has_between(source, value, value + 9, "", years=True)
    return any(
        (limits := marked_range(claim.lower, amount, value))
        and _has_between(source, *limits, unit, years=False)
        for value, unit in amount.readings
    )
