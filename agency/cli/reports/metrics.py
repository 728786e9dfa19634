"""Metrics as text: a table for each subject that has anything to show."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from agency.cli.reports.parts import table
from agency.jobs.progress import dollars
from agency.quality.metrics import Row, Window
from agency.store.quality.pass_rates import WINDOW
from agency.store.quality.regressions import Ended

Cells = dict[str, str]


def tables(
    rows: Sequence[Row],
    by: Sequence[str],
    windows: Sequence[Window],
    runs: Mapping[str, Sequence[Ended]],
) -> str:
    def labels(row: Row) -> Cells:
        return {"from": str(row.start or "")} | {name: str(getattr(row, name) or "") for name in by}

    subjects = {
        title: [labels(row) | found for row in rows if any((found := cells(row)).values())]
        for title, cells in (("Work", _work), ("Reviews", _reviews), ("Spending", _spending))
    }
    subjects[f"Pass rate over each {WINDOW} reviews, oldest first"] = list(_windows(windows))
    subjects["Regression runs"] = [_run(team, run) for team in runs for run in runs[team]]
    return "\n\n".join(f"{title}\n{_table(cells)}" for title, cells in subjects.items() if cells)


def _work(row: Row) -> Cells:
    return {
        "inputs": _count(row.inputs),
        "success": _percent(row.success_rate),
        "cards": _count(row.cards),
        "rework": _percent(row.rework_rate),
        "rounds/card": f"{row.rounds_per_card:.2f}" if row.cards else "",
        "hand-offs/card": f"{row.handoffs_per_card:.1f}" if row.cards else "",
        "audited wrong": _of(row.wrong, row.audited),
    }


def _reviews(row: Row) -> Cells:
    return {
        "reviews": _count(row.reviews),
        "passed": _percent(row.pass_rate),
        "probes caught": _of(row.caught, row.probes),
        "sceptic refuted": _of(row.refuted, row.rechecked),
    }


def _spending(row: Row) -> Cells:
    return {
        "calls": _count(row.calls),
        "tokens": _count(row.tokens),
        "cost": dollars(row.cost) if row.cost else "",
        "tokens on checks": _count(row.watch_tokens),
        "cost of checks": dollars(row.watch_cost) if row.watch_cost else "",
    }


def _windows(windows: Sequence[Window]) -> Iterator[Cells]:
    for reviewer, own in groupby(windows, lambda w: (w.team, w.version, w.role, w.model)):
        labels = dict(zip(("team", "version", "role", "model"), reviewer, strict=True))
        yield labels | {"passed": " ".join(f"{each.pass_rate:.0%}" for each in own)}


def _run(team: str, run: Ended) -> Cells:
    return {
        "at (UTC)": f"{run.at:%Y-%m-%d %H:%M}",
        "team": team,
        "version": run.version,
        "verdict": run.verdict,
        "success": _percent(run.success),
        "correct": _percent(run.correctness),
        "run": run.run,
    }


def _table(rows: Sequence[Cells]) -> str:
    """Without the columns that are empty."""
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [names, *([row[name] or "-" for name in names] for row in rows)]
    return "\n".join(f"  {line}" for line in table(lines))


def _count(count: int) -> str:
    return f"{count:,}" if count else ""


def _percent(rate: float | None) -> str:
    return "" if rate is None else f"{rate:.1%}"


def _of(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" if whole else ""
