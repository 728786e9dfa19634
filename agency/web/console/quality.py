"""The charts of a team's quality, and its versions side by side."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, time, timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from agency.quality import metrics
from agency.quality.metrics import Filter, Row
from agency.quality.watch.pass_rate import HIGH, LOW
from agency.store.quality import regressions, versions
from agency.web.access import Backend, Viewer
from agency.web.console import wording
from agency.web.console.charts import Frame, Reading
from agency.web.console.rendering import render

router = APIRouter()

Figure = Callable[[Row], float | None]


@router.get("/quality")
def quality(
    request: Request,
    account: Viewer,
    system: Backend,
    team: str | None = None,
    days: Annotated[int, Query(ge=1, le=3660)] = 30,
) -> HTMLResponse:
    today = datetime.now(UTC).date()
    first = datetime.combine(today - timedelta(days - 1), time(), UTC)
    frame = Frame(first, first + timedelta(days))
    busiest = sorted(metrics.series(system, period="all"), key=lambda row: -row.calls)
    teams = dict.fromkeys([*(str(row.team) for row in busiest), *system.do(versions.teams)])
    team = team or next(iter(teams), "")
    only = Filter(team=team, since=first.date())
    whole, by_role = (metrics.series(system, only, by) for by in (("team",), ("role",)))
    runs = [run for run in system.do(regressions.history, team) if run.at >= first]

    def one(figure: Figure) -> dict[str, Sequence[Reading]]:
        return {"": _daily(whole, figure)}

    def each_role(figure: Figure) -> dict[str, Sequence[Reading]]:
        roles = sorted({row.role for row in by_role if row.role})
        return {role: _daily([r for r in by_role if r.role == role], figure) for role in roles}

    charts = [
        frame.chart("Success", "Inputs that ended as done", one(lambda row: row.success_rate)),
        frame.chart("Rework", "Cards that were sent back", one(lambda row: row.rework_rate)),
        frame.chart(
            "Rounds",
            "Drafts that a card took",
            one(lambda row: row.rounds_per_card),
            "{:.2f}".format,
        ),
        frame.chart(
            "Tokens by role",
            "Used each day",
            each_role(lambda row: row.tokens or None),
            wording.number,
        ),
        frame.chart(
            "Reviewer pass rate",
            "Staying outside the dashes raises an alert",
            each_role(lambda row: row.pass_rate),
            bounds=(LOW, HIGH),
        ),
        frame.chart(
            "Regressions",
            "Runs of agency regress. A red dot is a real drop",
            {
                "success": [(run.at, run.success) for run in runs],
                "correctness": [(run.at, run.correctness) for run in runs],
            },
            alarming=(run.at for run in runs if run.verdict == "regression"),
        ),
    ]
    return render(
        request,
        account,
        "quality.html",
        team=team,
        teams=teams,
        days=days,
        ends=(first, today),
        charts=charts,
        versions=metrics.series(system, only, ("version",), "all"),
        runs=runs[::-1][:10],
    )


def _daily(rows: Sequence[Row], figure: Figure) -> list[Reading]:
    return [(datetime.combine(row.start, time(12), UTC), figure(row)) for row in rows if row.start]
