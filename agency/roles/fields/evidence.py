"""Find the spans in which a literal value stands."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, NamedTuple

from agency.checks.habits import Habits
from agency.checks.values import NOT_FOUND, Finding, Quote
from agency.documents import Document
from agency.teams.field_tree import Field, Sort

HEADER_REACH = 40
"""How many spans above a row its table's header may stand."""

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MONEY = re.compile(
    r"\b(?:revenue|sales|turnover|income|profit|loss|cost|expense|amount|asset|liabilit|debt|cash"
    r"|equity|budget|ebit)|收入|营收|利润|金额|成本|费用|资产|负债"
)
_NO_SUM = re.compile(r"\b(?:per|year|number|count|rate|margin|growth)\b|每|率|数量")
_UNIT_NAMED = re.compile(r"(?<!in )\b(?=(?:thousand|million|billion)s?$)|(?=[万亿]元$)")


class Located(NamedTuple):
    finding: Finding
    spans: list[int]
    hint: str = ""
    """Why a number that does stand there was not taken."""


NOWHERE = Located(NOT_FOUND, [])

# A long document's cards share what one pass over its text has shown.
_habits = lru_cache(maxsize=4)(Habits)


class Evidence:
    def __init__(self, document: Document, shown: Sequence[int]) -> None:
        self._document = document
        self._shown = shown
        self._headings = set(document.headings)
        self._habits = _habits(document.text, document.language)
        self._quote = cache(self._read)

    def typed(self, field: Field, written: str) -> Any:
        """The value of the field's type that a text spells, or None."""
        quote = Quote(written, self._habits)
        if field.sort in (Sort.NUMBER, Sort.INTEGER):
            number = next(iter(quote.numbers()), None)
            if number is None or abs(number) >= 2**63:
                return None
            return int(number) if number == int(number) else float(number)
        if field.sort == Sort.DATE:
            return next((day.isoformat() for day in quote.days()), None)
        return written

    def locate(self, field: Field, value: Any, cited: Sequence[int]) -> Located:
        """In the cited spans or, for a value that chance would not put there, the nearest other."""
        located = self._first(field, value, cited, self._around(cited))
        if located.finding or located.hint or not _is_telling(value):
            return located
        return self.anywhere(field, value, cited)

    def anywhere(self, field: Field, value: Any, cited: Sequence[int]) -> Located:
        near = sorted(self._shown, key=lambda span: abs(span - min(cited, default=0)))
        runs = [(span, span) for span in near]
        if field.sort == Sort.TEXT:
            runs += [(span - 1, span) for span in near if span]
        return self._first(field, value, cited, runs)

    def occurrences(self, original: str, spans: Sequence[int]) -> int:
        return sum(" ".join(self._document.quote(span).split()).count(original) for span in spans)

    def _around(self, cited: Sequence[int]) -> list[tuple[int, int]]:
        """Each cited span alone, then with a neighbour, then a whole run of cited spans."""
        last = len(self._document.spans) - 1
        runs = [(span, span) for span in cited]
        runs += [(a, a + 1) for span in cited for a in (span, span - 1) if 0 <= a < last]
        if len(cited) > 2 and cited[-1] - cited[0] == len(cited) - 1:
            runs.append((cited[0], cited[-1]))
        return runs

    def _first(
        self, field: Field, value: Any, cited: Sequence[int], runs: list[tuple[int, int]]
    ) -> Located:
        hinted = NOWHERE
        for first, last in runs:
            located = self._in_run(field, value, cited, first, last)
            if located.finding and (first == last or self._crosses(field, value, first, last)):
                return located
            hinted = hinted if hinted.hint or not located.hint else located
        return hinted

    def _crosses(self, field: Field, value: Any, first: int, last: int) -> bool:
        return not any(self._in_run(field, value, [], end, end).finding for end in (first, last))

    def _in_run(
        self, field: Field, value: Any, cited: Sequence[int], first: int, last: int
    ) -> Located:
        quote, spans = self._quote(first, last), list(range(first, last + 1))
        if not isinstance(value, str):
            return self._number(field, Decimal(str(value)), cited, quote, spans)
        finding = quote.text(value) if field.sort == Sort.TEXT else NOT_FOUND
        with suppress(ValueError):
            if field.sort == Sort.MOMENT:
                finding = quote.moment(datetime.fromisoformat(value))
            elif not finding and _ISO_DATE.fullmatch(value):
                finding = quote.day(date.fromisoformat(value))
        return Located(finding, spans)

    def _number(
        self, field: Field, value: Decimal, cited: Sequence[int], quote: Quote, spans: list[int]
    ) -> Located:
        name = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", field.name).lower()
        about = f"{_UNIT_NAMED.sub('(in (', name, count=1)}. {field.description.lower()}"
        unit = Quote(about).scale or 1  # The field may ask for millions.
        plain = quote.number(value * unit)
        for header in self._headers(spans[0], cited):
            if not (scale := self._quote(header, header).scale):
                continue
            with_header = sorted({header, *spans})
            scaled = quote.number(value * unit, scale)
            if scaled.in_row or (scaled and header in cited):
                return Located(scaled, with_header)
            if plain.in_row and _MONEY.search(about) and not _NO_SUM.search(about):
                return Located(NOT_FOUND, spans, f"The table gives amounts in units of {scale}.")
            return Located(plain, with_header if plain.in_row else spans)
        if not plain and (bare := quote.number(value)).in_row:
            return Located(bare, spans)  # The header may name the unit in words unknown here.
        return Located(plain, spans)

    def _headers(self, row: int, cited: Sequence[int]) -> Iterator[int]:
        for span in range(row, max(row - HEADER_REACH, -1), -1):
            yield span
            if span in self._headings:
                break
        yield from cited

    def _read(self, first: int, last: int) -> Quote:
        spans = self._document.spans
        return Quote(self._document.text[spans[first].start : spans[last].end], self._habits)


def _is_telling(value: Any) -> bool:
    if isinstance(value, str):
        return len(value.encode()) > 2
    return bool(abs(value) >= 10 or value != int(value))
