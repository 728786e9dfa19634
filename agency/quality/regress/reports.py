"""A run's report: its measurement beside the baseline's, and the verdict."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel

from agency.quality.regress.measurement import (
    CORRECTNESS,
    SUCCESS,
    Figures,
    Measurement,
    Trial,
    figures,
)
from agency.quality.statistics import Pair, Shift, real_drops, shift
from agency.store.quality.regressions import Verdict

COLLAPSE_CASES = 3
"""So many cases that all go from always right to never are a drop, even with no repeats."""
MOST_NAMED = 4


class Side(BaseModel, frozen=True):
    right: int
    repeats: int
    example: Trial


class Changed(BaseModel, frozen=True):
    case: str
    direction: Literal["worse", "better"]
    lost: list[str]
    """The measures on which it fell."""
    before: Side
    after: Side


class Report(BaseModel, frozen=True):
    run: str
    team: str
    version: str
    verdict: Verdict
    summary: str
    """One sentence, with no document text."""
    detail: str | None = None
    """Why it could not run, in the provider's words."""
    figures: Figures | None = None
    """Over the cases that it shares with the baseline, or else over all."""
    baseline: Figures | None = None
    baseline_run: str | None = None
    shifts: dict[str, Shift] = {}
    dropped: list[str] = []
    changed: list[Changed] = []
    unpaired: list[str] = []
    """Cases that are new, or have been edited since the baseline."""
    differences: list[str] = []
    measurement: Measurement | None = None


def report_on(now: Measurement, baseline: Measurement | None) -> Report:
    known: dict[str, Any] = {"run": now.run, "team": now.team, "version": now.version}
    known["measurement"] = now
    paired = [
        id for id, case in now.cases.items() if baseline and baseline.has(id, case.fingerprint)
    ]
    known["figures"] = own = figures(now, paired or list(now.cases))
    scored = f"success {own.success:.0%}"
    scored += "" if own.correctness is None else f", correctness {own.correctness:.0%}"
    if not (baseline and paired):
        lack = "shares no unchanged case with its baseline" if baseline else "has no baseline"
        return Report(**known, verdict="no_baseline", summary=f"{now.team} {lack} ({scored}).")

    by_case = {id: pairs_of(baseline.cases[id].trials, now.cases[id].trials) for id in paired}
    shifts, dropped = weigh(by_case)
    falls = (f"{n} from {shifts[n].before:.0%} to {shifts[n].after:.0%}" for n in dropped)
    summary = f"{now.team} shows no drop beyond noise on {len(paired)} case(s): {scored}."
    if dropped:
        summary = f"{now.team} got worse: {', '.join(list(falls)[:MOST_NAMED])}."
    return Report(
        **known,
        verdict="regression" if dropped else "passed",
        summary=summary,
        baseline=figures(baseline, paired),
        baseline_run=baseline.run,
        shifts=shifts,
        dropped=dropped,
        changed=sorted(_changed(baseline, now, by_case), key=lambda c: c.direction != "worse"),
        unpaired=[id for id in now.cases if id not in by_case],
        differences=list(_differences(baseline, now, paired)),
    )


def pairs_of(before: Sequence[Trial], after: Sequence[Trial]) -> dict[str, Pair]:
    old, new = ([trial.scores() for trial in side] for side in (before, after))
    return {
        name: Pair([each[name][0] for each in old], [each[name][0] for each in new], chances)
        for name, (_, chances) in new[0].items()
        if all(name in each for each in old)
    }


def weigh(by_case: dict[str, dict[str, Pair]]) -> tuple[dict[str, Shift], list[str]]:
    """How each measure moved, and those whose drop is real."""
    by_measure = defaultdict[str, dict[str, Pair]](dict)
    for id, pairs in by_case.items():
        for name, pair in pairs.items():
            by_measure[name][id] = pair
    shifts = {name: shift(list(pairs.values())) for name, pairs in by_measure.items()}
    # Measures that varied as one, such as correctness and the only field at fault, are one test.
    patterns = {name: _pattern(pairs) for name, pairs in by_measure.items()}
    real = real_drops({patterns[name]: each for name, each in shifts.items()})

    def collapsed(name: str) -> bool:
        enough = name in (SUCCESS, CORRECTNESS) and len(by_measure[name]) >= COLLAPSE_CASES
        return enough and (shifts[name].before, shifts[name].after) == (1, 0)

    return shifts, [name for name in shifts if patterns[name] in real or collapsed(name)]


def _pattern(pairs: dict[str, Pair]) -> Hashable:
    """Where a measure stood above its case's lowest, whatever its scale."""
    rises = {
        (id, place): hits - min(*pair.before, *pair.after)
        for id, pair in pairs.items()
        for place, hits in enumerate([*pair.before, *pair.after])
    }
    highest = max(rises.values())
    return frozenset((key, rise / highest) for key, rise in rises.items() if rise)


def _changed(
    baseline: Measurement, now: Measurement, by_case: dict[str, dict[str, Pair]]
) -> Iterator[Changed]:
    for id, pairs in by_case.items():
        moves = {name: fmean(pair.after) - fmean(pair.before) for name, pair in pairs.items()}
        if any(moves.values()):
            lost = [name for name, move in moves.items() if move < 0]
            yield Changed(
                case=id,
                direction="worse" if lost else "better",
                lost=lost,
                before=_side(baseline.cases[id].trials, best=bool(lost)),
                after=_side(now.cases[id].trials, best=not lost),
            )


def _side(trials: Sequence[Trial], best: bool) -> Side:
    """The example is the repeat that shows the change."""
    ranked = sorted(trials, key=lambda trial: sum(hits for hits, _ in trial.scores().values()))
    right = sum(trial.is_right for trial in trials)
    return Side(right=right, repeats=len(trials), example=ranked[-1 if best else 0])


def _differences(baseline: Measurement, now: Measurement, paired: list[str]) -> Iterator[str]:
    if baseline.team != now.team:
        yield f"The baseline is that of the team {baseline.team}."
    if baseline.version != now.version:
        yield f"The team's version was {baseline.version}, and is {now.version}."
    for role, models in now.models.items():
        if (before := baseline.models.get(role, models)) != models:
            yield f"The model of {role} was {' and '.join(before)}, and is {' and '.join(models)}."
    if ids := [id for id in paired if baseline.cases[id].schema_id != now.cases[id].schema_id]:
        yield f"The schema has changed for {len(ids)} case(s), such as {ids[0]}."
    if gone := [id for id in baseline.cases if id not in now.cases]:
        yield f"Cases that have been removed: {', '.join(gone)}."
