"""What was delivered for a case, held against what the case expects."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import isclose
from typing import Any
from unicodedata import normalize

from pydantic import BaseModel

from agency.checks.text import HAN
from agency.flow.software.work import Files
from agency.jobs.output.results import Result
from agency.quality.regress.cases import Expected
from agency.roles.sections import OLD
from agency.teams.pointers import steps

LEAST_OVERLAP = 0.5
FIELD = "field "
"""Starts the name of a field's check."""

NO_RESULT = "no result"

Tester = Callable[[Files, str], list[str]]
"""Runs tests on code, and names those that fail."""


@dataclass(frozen=True)
class Answer:
    text: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    withheld: frozenset[str] = frozenset()
    """Fields that are null only because their value is in doubt."""
    quotes: list[str] = field(default_factory=list)
    code: Files = field(default_factory=dict)


class Check(BaseModel, frozen=True):
    name: str
    passed: bool
    got: str = ""
    null: bool = False
    withheld: bool = False


def answer_of(result: Result) -> Answer | None:
    if not result.note:
        return None
    if record := result.extracted:
        points = [point for _, point in record.delivered()]
        withheld = frozenset(steps(leaf.pointer)[0] for leaf in record.leaves if leaf.candidates)
        quotes = [result.passage(cite).text for point in points for cite in point.spans]
        return Answer(shown(record.output), record.output or {}, withheld, quotes)
    points = [point for _, point in result.note.confirmed()]
    lines = [
        " | ".join([p.text, *(str(v) for key, v in (p.details or {}).items() if key != OLD)])
        for p in points
    ]
    quotes = [result.passage(cite).text for point in points for cite in point.spans]
    code = result.delivery.files if result.delivery else {}
    return Answer("\n".join([*lines, *filter(None, code.values())]), quotes=quotes, code=code)


def judge(expected: Expected, answer: Answer | None, run_tests: Tester) -> list[Check]:
    """With no answer every check fails, unless the case expects to be handed to a human."""
    if answer or expected.status == "needs_human":
        return list(_checks(expected, answer or Answer(), run_tests))
    names = (check.name for check in _checks(expected, Answer(), lambda *_: []))
    return [Check(name=name, passed=False, got=NO_RESULT) for name in names]


def _checks(expected: Expected, answer: Answer, run_tests: Tester) -> Iterator[Check]:
    for name in dict.fromkeys([*expected.values, *expected.answers, *expected.nulls]):
        value = answer.values.get(name)
        if name in expected.values:
            passed = same(value, expected.values[name])
        elif name in expected.answers:
            passed = value is not None and _overlaps(str(value), expected.answers[name])
        else:
            passed = is_null(value)
        null = is_null(value)
        withheld = null and name in answer.withheld
        got = "withheld" if withheld else shown(value)
        yield Check(name=FIELD + name, passed=passed, got=got, null=null, withheld=withheld)
    for each in expected.mentions:
        phrases = [each] if isinstance(each, str) else each
        found = any(stands_in(phrase, answer.text) for phrase in phrases)
        yield Check(name=f"mentions {' or '.join(map(shown, phrases))}", passed=found)
    for phrase in expected.omits:
        yield Check(name=f"omits {shown(phrase)}", passed=not stands_in(phrase, answer.text))
    for phrase in expected.cites:
        found = any(stands_in(phrase, quote) for quote in answer.quotes)
        yield Check(name=f"cites {shown(phrase)}", passed=found)
    if expected.tests:
        failures = run_tests(answer.code, expected.tests)
        yield Check(name="tests", passed=not failures, got=", ".join(failures))


def same(value: Any, expected: Any) -> bool:
    """A list may be in any order, and an object may have more fields than are expected."""
    match expected:
        case bool():
            return value is expected
        case int() | float():
            return type(value) in (int, float) and isclose(value, expected, rel_tol=1e-14)
        case dict() if expected:
            return isinstance(value, dict) and all(
                same(value.get(k), expected[k]) for k in expected
            )
        case list() if expected:
            fits = isinstance(value, list) and len(value) == len(expected)
            return fits and _pair_off(value, expected)
        case str():
            return isinstance(value, str) and _squeezed(value) == _squeezed(expected)
    return is_null(value)


def _pair_off(values: list[Any], expected: list[Any]) -> bool:
    left = list(values)
    # An object with fewer fields fits more items, so it chooses later.
    for each in sorted(expected, key=lambda item: -len(item) if isinstance(item, dict) else 0):
        place = next((n for n, value in enumerate(left) if same(value, each)), None)
        if place is None:
            return False
        del left[place]
    return True


def is_null(value: Any) -> bool:
    return all(map(is_null, value.values())) if isinstance(value, dict) else value in (None, [])


def stands_in(phrase: str, text: str) -> bool:
    """Blind to case and spacing, but 40 does not stand in 140 or in 40,000."""
    letters = "".join(_folded(phrase).split())
    before = r"(?<!\d)(?<!\d[.,])" * letters[0].isdigit()
    after = r"(?![.,]0*[1-9]|,?\d)" * letters[-1].isdigit()
    return bool(re.search(before + r"\s*".join(map(re.escape, letters)) + after, _folded(text)))


def _overlaps(value: str, answers: list[str]) -> bool:
    """Whether the F1 score of its words against any answer's reaches LEAST_OVERLAP."""
    given = _words(value)
    return any(
        2 * (given & wanted).total() >= LEAST_OVERLAP * (given + wanted).total()
        for wanted in map(_words, answers)
    )


def _words(text: str) -> Counter[str]:
    """A Chinese character counts as a word. Articles do not count."""
    found = re.findall(rf"[{HAN}]|[^\W{HAN}]+", _folded(text))
    return Counter(word for word in found if word not in ("a", "an", "the"))


def _squeezed(text: str) -> str:
    return "".join(_folded(text).split()).rstrip(".。")


def _folded(text: str) -> str:
    # A full-width comma never joins digits, so it must not become one that does.
    return normalize("NFKC", text.replace("，", ", ")).casefold()


def shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
