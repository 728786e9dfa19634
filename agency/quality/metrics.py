"""Quality and spending over time. `agency metrics` and the console both read it here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from sqlalchemy import Connection

from agency.jobs.system import System
from agency.quality.watch import pass_rate
from agency.store.quality import metrics, pass_rates, regressions
from agency.store.quality.metrics import Counts, Filter
from agency.store.quality.pass_rates import Window
from agency.store.quality.regressions import Ended

__all__ = [
    "Dimension",
    "Filter",
    "Period",
    "Row",
    "Window",
    "catch_up",
    "regression_runs",
    "series",
    "windows",
]

Dimension = Literal["team", "version", "role", "model", "prompt"]
Period = Literal["day", "week", "month", "all"]
EVERYTHING = Filter()


@dataclass(frozen=True, kw_only=True)
class Row(Counts):
    """One period of one group. A rate is None where there was nothing to count."""

    start: date | None
    team: str | None
    version: str | None
    role: str | None
    model: str | None
    prompt: int | None
    """Each of these is None unless the rows are by it, and it applies."""
    inputs: int
    success_rate: float | None
    rework_rate: float | None
    rounds_per_card: float | None
    handoffs_per_card: float | None
    pass_rate: float | None
    catch_rate: float | None
    refute_rate: float | None
    error_rate: float | None
    """By audits."""


def series(
    system: System,
    only: Filter = EVERYTHING,
    by: Sequence[Dimension] = ("team",),
    period: Period = "day",
) -> list[Row]:
    """Oldest first. A period in which nothing happened has no row."""
    catch_up(system)
    return list(map(_row, system.do(metrics.sums, only, by, None if period == "all" else period)))


def windows(system: System, only: Filter = EVERYTHING, most: int = 20) -> list[Window]:
    """Each reviewer's pass rate over its latest windows of 50 reviews."""
    catch_up(system)
    return system.do(pass_rates.windows, only, most)


def regression_runs(system: System, only: Filter = EVERYTHING) -> dict[str, list[Ended]]:
    """By team, oldest first. A run is of a whole team, so none is of one role or one model."""
    if only.role or only.model:
        return {}
    return {
        team: [
            run
            for run in system.do(regressions.history, team)
            if run.version.startswith(only.version or "")
            and (only.since or date.min) <= run.at.date() <= (only.until or date.max)
        ]
        for team in ([only.team] if only.team else system.do(metrics.regressed_teams))
    }


def catch_up(system: System) -> None:
    """Add up what has happened since the last time, and raise the alerts that follow."""

    def one_page(db: Connection) -> bool:
        if counted := metrics.take(db):
            metrics.add(db, counted)
        pass_rate.follow(db, counted)
        return len(counted) >= metrics.PAGE

    while system.do(one_page):
        pass


def _row(sums: Mapping[str, Any]) -> Row:
    def rate(part: str, whole: int) -> float | None:
        return sums[part] / whole if whole else None

    inputs = sums["done"] + sums["needs_human"] + sums["failed"]
    known = {name: sums[name] or None for name in ("version", "role", "prompt")}
    known |= {"cost": None, "watch_cost": None} if sums["unpriced_calls"] else {}
    return Row(
        **{**sums, **known},
        inputs=inputs,
        success_rate=rate("done", inputs),
        rework_rate=rate("reworked", sums["cards"]),
        rounds_per_card=rate("rounds", sums["cards"]),
        handoffs_per_card=rate("handoffs", sums["cards"]),
        pass_rate=rate("passes", sums["reviews"]),
        catch_rate=rate("caught", sums["probes"]),
        refute_rate=rate("refuted", sums["rechecked"]),
        error_rate=rate("wrong", sums["audited"]),
    )
