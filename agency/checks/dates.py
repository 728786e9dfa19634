"""Dates and weekdays, compared by their parts."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple

from agency.checks.numerals import small_number
from agency.checks.patterns import lazily_compiled
from agency.checks.text import LETTER, Fact, Text, blank, numbered, one_of

_ENGLISH_MONTHS = numbered(
    "january, february, march, april, may, june, july, august, september, october, november, "
    "december"
)
_CONTINENTAL_MONTHS = numbered(
    "janvier januar jänner enero, février fevrier februar febrero, mars märz marzo, avril abril, "
    "mai mayo, juin juni junio, juillet juli julio, août aout agosto, septembre septiembre, "
    "octobre oktober octubre, novembre noviembre, décembre decembre dezember diciembre"
)
_SHORT_MONTHS = numbered(
    "jan janv ene, feb févr, mar mrz, apr avr abr, may, jun, jul juil, aug, sep sept, oct okt, "
    "nov, dec déc dez dic"
)
_MONTHS = _ENGLISH_MONTHS | _CONTINENTAL_MONTHS | _SHORT_MONTHS
_ALSO_ORDINARY = {"march", "august", *_SHORT_MONTHS}
_WEEKDAYS = numbered(
    "monday mondays lundi montag lunes, tuesday tuesdays mardi dienstag martes, "
    "wednesday wednesdays mercredi mittwoch miércoles, thursday thursdays jeudi donnerstag jueves, "
    "friday fridays vendredi freitag viernes, saturday saturdays samedi samstag sábado, "
    "sunday sundays dimanche sonntag domingo"
)
_SHORT_WEEKDAYS = numbered("Mon, Tue Tues, Wed, Thu Thur Thurs, Fri, Sat, Sun")
_CHINESE_WEEKDAYS = numbered("一, 二, 三, 四, 五, 六, 日 天")

_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_NTH = r"(?:st|nd|rd|th|er|º)?"
_YEAR = r"(?:1\d|2[01])\d\d"
_UNTIL = r"\s?(?:[-–—~&至到和与及、]|to|and|or|through|until|et|au|bis|und|y|al?)\s?"
_NOT_A_FIGURE = r"(?![\da-z%]|[.:]\d|,\d{3}(?!\d)|\s(?:percent|[mb]illion))"

_MONTH = lazily_compiled(f"(?<![{LETTER}])(?=[adefjmnos]){one_of(_MONTHS)}(?![{LETTER}])")
_DAYS_BEFORE = lazily_compiled(
    rf"(?<![\d:$€£])(?<!\d[.,])(?:({_DAY}){_NTH}\.?{_UNTIL})?({_DAY}){_NTH}"
    r"(?:\.?\s{0,3}|[-/]|\s(?:day\s)?(?:of|de)\s)\Z"
)
_DAYS_AFTER = lazily_compiled(
    rf"\.?(?:\s{{0,3}}|-|\sthe\s)({_DAY}){_NTH}(?:{_UNTIL}({_DAY}){_NTH}(?!\s[a-z]))?{_NOT_A_FIGURE}"
)
_YEAR_AFTER = lazily_compiled(rf"\.?(?:,?\s{{0,3}}|[-/]|\s(?:of|del?)\s)({_YEAR})(?![\d%]|\.\d)")
_SHORT_YEAR_AFTER = lazily_compiled(r"(?:[-/]| ')(\d\d)(?!\d)")
_MAIL_YEAR_AFTER = lazily_compiled(rf" \d\d:\d\d:\d\d (?:[a-z]{{3,4}} )?({_YEAR})")
_IN_DIGITS = lazily_compiled(
    r"\d(?<!\d\d)(?<!\d[./-]\d)\d{0,3}([-/.])\d{1,4}(?:\1\d{1,4})?(?!\d|\1\d)"
)
_CHINESE_PART = r"(?:\d{1,2}|[一二三四五六七八九十]{1,3})"
_CHINESE = lazily_compiled(
    r"(?=[\d〇零一二三四五六七八九十])(?<!\d)(?<!\d\.)"
    r"(?:(\d{4}|[〇零一二三四五六七八九]{4}) ?年\s?的?)?"
    rf"(?:({_CHINESE_PART})[-–~至到])?({_CHINESE_PART}) ?月份?"
    rf"(?: ?({_CHINESE_PART})(?: ?[日号]?{_UNTIL}({_CHINESE_PART}))? ?[日号])?"
)
_WEEKDAY = lazily_compiled(f"(?<![{LETTER}]){one_of(_WEEKDAYS)}(?![{LETTER}])")
_CHINESE_WEEKDAY = lazily_compiled(
    "(?:星期|礼拜|(?<![一两四\\d])周)([一二三四五六日天])(?![次些个起直般])"
)
_SHORT_WEEKDAY = lazily_compiled(rf"\b{one_of(_SHORT_WEEKDAYS)}\b")
JOINED = lazily_compiled(rf",?{_UNTIL}|, ")
_BARE_YEAR = lazily_compiled(rf"(?<![\d.]){_YEAR}(?!\d)|[〇零一二三四五六七八九]{{4}}")
COMPACT = lazily_compiled(rf"(?<!\d)({_YEAR})(0[1-9]|1[0-2])([0-3]\d)")
_NO_YEAR = lazily_compiled(rf"(?<![\d/.])({_DAY})(?:/|\.(?=\d\d?\.))({_DAY})(?![\d/])")


class Date(NamedTuple):
    """Zero stands for a part that is not given."""

    year: int
    month: int
    day: int


class Mention(NamedTuple):
    """A written date. Each of its `dates` (two for a range) is a list of possible readings."""

    start: int
    end: int
    dates: list[list[Date]]


def find_dates(claim: Text) -> Iterator[Fact]:
    for start, end, dates in claim.read(mentions):
        if _is_surely_a_date(claim, start, end):
            yield Fact(start, end, partial(_dates_stand, dates))
    for start, end, weekday in _weekdays(claim):
        if not claim.plain[start:end].islower() or _lower_case_counts(claim):
            yield Fact(start, end, partial(_weekday_stands, weekday))


def mentions(text: Text) -> list[Mention]:
    found = list(_in_digits(text))
    if not text.words.isdisjoint(_MONTHS):
        found += _with_month_names(text)
    if text.has_han and "月" in text.plain:
        found += _in_chinese(text)
    return found


def whole(text: Text) -> tuple[list[Mention], str]:
    """The dates that lack no part, and the text in lower case with those blanked."""
    found = [one for one in text.read(mentions) if all(one.dates[0][0])]
    return found, blank(text.lower, [(one.start, one.end) for one in found])


def _lower_case_counts(claim: Text) -> bool:
    """French and Spanish write months and weekdays in lower case."""
    return claim.plain != claim.lower and claim.is_continental


def _is_surely_a_date(claim: Text, start: int, end: int) -> bool:
    written = claim.plain[start:end]
    word = written.lower()
    if word not in _MONTHS:
        return not re.fullmatch(r"\d+ (?:may|march)|(?:may|march) \d\d?", written)
    if word in _ENGLISH_MONTHS and not written.islower():
        return word != "may" or start > 0
    return word in _CONTINENTAL_MONTHS and _lower_case_counts(claim)


def _with_month_names(text: Text) -> Iterator[Mention]:
    lower, done = text.lower, 0
    for name in _MONTH.finditer(lower):
        start, end = name.span()
        before = _DAYS_BEFORE.search(lower, max(done, start - 24), start)
        after = _DAYS_AFTER.match(lower, end)
        if before and after and (_YEAR_AFTER.match(lower, after.end()) or lower[start - 1] == "\n"):
            before = None
        days = [int(day) for day in found.groups() if day] if (found := before or after) else [0]
        if before:
            start = before.start()
        elif after:
            end = after.end()
        year = 0
        if written := _YEAR_AFTER.match(lower, end) or _SHORT_YEAR_AFTER.match(lower, end):
            year, end = _full_year(written[1]), written.end()
        elif written := _MAIL_YEAR_AFTER.match(lower, end):
            year = int(written[1])
        if text.plain[start:end] not in _ALSO_ORDINARY:
            done = end
            yield Mention(start, end, [[Date(year, _MONTHS[name[0]], day)] for day in days])


def _in_digits(text: Text) -> Iterator[Mention]:
    for found in _IN_DIGITS.finditer(text.lower):
        separator = found[1]
        parts = found[0].split(separator)
        lengths = [len(part) for part in parts]
        numbers = [int(part) for part in parts]
        match lengths:
            case [4, 1 | 2, 1 | 2]:
                readings = [Date(*numbers)]
            # 2011-12 is more likely a pair of years, and 1.2.10 a version.
            case [4, 2] if separator != "." and numbers[1] != numbers[0] % 100 + 1:
                readings = [Date(numbers[0], numbers[1], 0)]
            case [1 | 2, 4] if separator == "/":
                readings = [Date(numbers[1], numbers[0], 0)]
            case [1 | 2, 1 | 2, 2 | 4] if separator != "." or sum(lengths) >= 6:
                year, (one, other) = _full_year(parts[2]), numbers[:2]
                readings = [Date(year, one, other), Date(year, other, one)]
            case _:
                continue
        readings = [
            date
            for date in readings
            if 1000 <= date.year < 2200 and 1 <= date.month <= 12 and date.day <= 31
        ]
        if readings:
            yield Mention(*found.span(), [readings])


def _in_chinese(text: Text) -> Iterator[Mention]:
    for found in _CHINESE.finditer(text.plain):
        year, first_month, month, day, last_day = (small_number(n) for n in found.groups("0"))
        dates = [Date(year, month, day)]
        dates += [Date(year, first_month, 0)] if first_month else []
        dates += [Date(year, month, last_day)] if last_day else []
        if 1 <= month <= 12:
            yield Mention(*found.span(), [[date] for date in dates])


def _full_year(written: str) -> int:
    year = int(written)
    return year if len(written) > 2 else year + (2000 if year < 69 else 1900)


class _Calendar:
    """Every date that a source supports."""

    def __init__(self, source: Text) -> None:
        found = sorted(source.read(mentions))
        dates = [date for mention in found for readings in mention.dates for date in readings]
        # "June to November 1749" gives the year once for both.
        for one, other in pairwise(found):
            if JOINED.fullmatch(source.lower, one.end, other.start):
                first, last = one.dates[0][0], other.dates[0][0]
                if first.month <= last.month and not (first.year and last.year):
                    dates += [date._replace(year=first.year or last.year) for date in (first, last)]
        rest = blank(source.lower, [(mention.start, mention.end) for mention in found])
        dates += [Date(*map(int, parts)) for parts in COMPACT.findall(rest)]
        for one, other in _NO_YEAR.findall(rest) if "/" in rest or source.is_continental else []:
            dates += [Date(0, int(one), int(other)), Date(0, int(other), int(one))]
        self.rest = rest
        self.yearless = {Date(0, d.month, day) for d in dates if not d.year for day in (d.day, 0)}
        self.dates = {
            Date(year, date.month, day)
            for date in dates
            for year, day in product((date.year, 0), (date.day, 0))
        }


def _bare_years(source: Text) -> set[int]:
    return {small_number(year) for year in _BARE_YEAR.findall(source.read(_Calendar).rest)}


def _dates_stand(dates: list[list[Date]], source: Text) -> bool:
    calendar = source.read(_Calendar)
    return all(
        any(
            date in calendar.dates
            or (
                date._replace(year=0) in calendar.yearless and date.year in source.read(_bare_years)
            )
            for date in readings
        )
        for readings in dates
    )


def _weekdays(text: Text) -> Iterator[tuple[int, int, int]]:
    if not text.words.isdisjoint(_WEEKDAYS):
        for name in _WEEKDAY.finditer(text.lower):
            yield *name.span(), _WEEKDAYS[name[0]]
    if text.has_han:
        for name in _CHINESE_WEEKDAY.finditer(text.plain):
            yield *name.span(), _CHINESE_WEEKDAYS[name[1]]


def _source_weekdays(source: Text) -> set[int]:
    short = {_SHORT_WEEKDAYS[name] for name in _SHORT_WEEKDAY.findall(source.plain)}
    return short | {weekday for _, _, weekday in _weekdays(source)}


def _weekday_stands(weekday: int, source: Text) -> bool:
    return weekday in source.read(_source_weekdays)
