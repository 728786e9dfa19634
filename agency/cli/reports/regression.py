"""A regression run's report."""

from collections.abc import Iterator
from typing import Any

from agency.cli.reports.parts import table
from agency.jobs.intervals import Range
from agency.jobs.progress import dollars
from agency.quality.regress.judging import FIELD
from agency.quality.regress.measurement import CORRECTNESS, SUCCESS, Figures, Tried
from agency.quality.regress.reports import Report
from agency.quality.regress.wording import change_lines


def as_json(report: Report) -> dict[str, Any]:
    return report.model_dump(mode="json", exclude={"measurement"}) | _cases(report)


def _cases(report: Report) -> dict[str, Any]:
    if not (measured := report.measurement):
        return {"models": {}, "cases": []}
    cases = [
        {
            "case": id,
            "right": sum(trial.is_right for trial in case.trials),
            "repeats": len(case.trials),
            "failed": _failed(case),
        }
        for id, case in measured.cases.items()
    ]
    return {"models": measured.models, "cases": cases}


def _failed(case: Tried) -> list[str]:
    statuses = [f"status {trial.status}" for trial in case.trials if not trial.succeeded]
    checks = [check.name for trial in case.trials for check in trial.checks if not check.passed]
    return list(dict.fromkeys(statuses + checks))


def lines(report: Report) -> Iterator[str]:
    if report.figures:
        now, before = _cells(report.figures), _cells(report.baseline) if report.baseline else {}
        rows = [["", "baseline" * bool(before), "now", "change (95% interval)" * bool(before)]]
        rows += [
            [name, before.get(name, ""), now.get(name, ""), _change(report, name)]
            for name in now | before
        ]
        yield from (*table(rows), "")
    yield from report.differences
    if report.unpaired:
        yield f"New or edited since the baseline, so not compared: {', '.join(report.unpaired)}."
    for change in report.changed:
        yield from change_lines(change)
    for id, case in report.measurement.cases.items() if report.measurement else ():
        if (id in report.unpaired or not report.baseline) and (failed := _failed(case)):
            yield f"{id} falls short: {'; '.join(failed)}"
    yield from filter(None, (report.summary, report.detail))


def _cells(found: Figures) -> dict[str, str]:
    rates = {SUCCESS: found.success, CORRECTNESS: found.correctness}
    rates |= {FIELD + name: rate for name, rate in found.fields.items()}
    return {
        "cases x repeats": f"{found.cases} x {found.repeats}",
        **{name: f"{rate:.0%}" for name, rate in rates.items() if rate is not None},
        "rework rate": f"{found.rework_rate:.0%}",
        "rounds per card": f"{found.rounds_per_card:.2f}",
        "hand-offs per card": f"{found.hand_offs_per_card:.2f}",
        "tokens per pass": f"{found.tokens:,}",
        **{f"  of {role}": f"{count:,}" for role, count in found.tokens_by_role.items()},
        "cost per pass": "unknown" if found.cost is None else dollars(found.cost),
    }


def _change(report: Report, name: str) -> str:
    if not (moved := report.shifts.get(name)):
        return ""
    return points(moved.after - moved.before, moved.interval) + ", a real drop" * (
        name in report.dropped
    )


def points(change: float, interval: Range) -> str:
    middle, low, high = (round(100 * each) for each in (change, *interval))
    return f"{middle:+} points ({low:+} to {high:+})"
