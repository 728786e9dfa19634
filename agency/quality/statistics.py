"""Rates with their intervals, and telling a real drop from noise."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, product
from math import comb, hypot, sqrt
from statistics import fmean, variance
from typing import NamedTuple

from pydantic import computed_field

from agency.jobs.intervals import Range, Z, share

FALSE_ALARMS = 0.02
NEGLIGIBLE = 1e-15

Odds = dict[int, float]


@dataclass(frozen=True)
class Rate:
    hits: int
    count: int
    worth: float | None = None
    """How many independent results they amount to, where they come in related groups."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def value(self) -> float | None:
        return self.hits / self.count if self.count else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def interval(self) -> Range:
        if not self.count:
            return 0, 1
        worth = round(self.worth or self.count)
        return share(self.hits * worth / self.count, worth)  # type: ignore[arg-type]

    def __str__(self) -> str:
        if not self.count:
            return "no data"
        low, high = self.interval
        return f"{self.value:.0%} ({self.hits:,} of {self.count:,}; {low:.0%} to {high:.0%})"


def clustered(groups: Sequence[Sequence[bool]]) -> Rate:
    """Results in a group, such as one document's fields, tend to be right or wrong together."""
    hits, size = sum(map(sum, groups)), sum(map(len, groups))
    rate = hits / (size or 1)
    scatter = sum((sum(group) - rate * len(group)) ** 2 for group in groups)
    worth = hits * (size - hits) / scatter if scatter > NEGLIGIBLE else 0
    return Rate(hits, size, min(max(worth, len(groups)), size))


def difference(one: Rate, other: Rate) -> tuple[float, Range]:
    """The other less the one, with Newcombe's interval."""
    a, b = one.value or 0, other.value or 0
    (low_a, high_a), (low_b, high_b) = one.interval, other.interval
    return b - a, (b - a - hypot(b - low_b, high_a - a), b - a + hypot(high_b - b, a - low_a))


class Pair(NamedTuple):
    """One case: the hits of each repeat on either side, each out of `chances`."""

    before: Sequence[int]
    after: Sequence[int]
    chances: int = 1


@dataclass(frozen=True)
class Shift:
    """How a rate moved over the same cases."""

    before: float
    after: float
    interval: Range
    """Of after less before, at 95%."""
    p: float
    """The chance of a drop this large if nothing had changed."""
    least_p: float
    """The smallest `p` that any order of these same results could give."""


def shift(pairs: Sequence[Pair]) -> Shift:
    """An exact permutation test, in which results change sides only within their own case.

    So a case's difficulty cancels out, and checks that fail together count as one event.
    """
    chances = sum(pair.chances for pair in pairs)
    before = sum(fmean(pair.before) for pair in pairs) / chances
    after = sum(fmean(pair.after) for pair in pairs) / chances
    noise = sum(variance([*b, *a]) * (1 / len(b) + 1 / len(a)) for b, a, _ in pairs)
    margin = Z * sqrt(noise) / chances
    totals: Odds = {0: 1}
    for b, a, _ in pairs:
        totals = _added(totals, _sums(tuple(sorted([*b, *a])), len(a)))
    seen = sum(sum(pair.after) for pair in pairs)
    p = min(sum(odds for total, odds in totals.items() if total <= seen), 1)
    interval = max(after - before - margin, -1), min(after - before + margin, 1)
    return Shift(before, after, interval, p, totals[min(totals)])


def real_drops(shifts: Mapping[Hashable, Shift]) -> list[Hashable]:
    """Those that stand out, with FALSE_ALARMS shared among them all.

    By Tarone's rule, a rate that varied too little ever to stand out takes no share.
    """
    for shares in count(1):
        if sum(each.least_p <= FALSE_ALARMS / shares for each in shifts.values()) <= shares:
            break
    return [name for name, each in shifts.items() if each.p <= FALSE_ALARMS / shares]


@lru_cache(4096)
def _sums(values: tuple[int, ...], drawn: int) -> Odds:
    """Of so many of the values, drawn without replacement."""
    ways = Counter({(0, 0): 1})
    for value in values:
        ways += Counter({(n + 1, total + value): each for (n, total), each in ways.items()})
    draws = comb(len(values), drawn)
    return {total: each / draws for (n, total), each in ways.items() if n == drawn}


def _added(one: Odds, other: Odds) -> Odds:
    totals = defaultdict[int, float](float)
    for (a, odds_a), (b, odds_b) in product(one.items(), other.items()):
        totals[a + b] += odds_a * odds_b
    return {total: odds for total, odds in totals.items() if odds > NEGLIGIBLE}
