"""The figures of a comparison. An answer is one field, or a whole case that checks no field."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from agency.jobs.intervals import Range
from agency.quality.regress.cases import Expected
from agency.quality.regress.judging import FIELD, NO_RESULT, Check
from agency.quality.regress.measurement import Trial, total_cost
from agency.quality.statistics import Rate, clustered, difference

PUBLISHED = {"completion": 0.27, "format_compliance": 0.25, "tokens": 0.45}
"""For this design on multi-step work: the gains as rates, and the extra tokens as a share."""
TARGET_SHARE = 4
"""The team should deliver one wrong answer as done for this many of the single agent's."""


class Attempt(BaseModel, frozen=True):
    trial: Trial
    fits: bool
    """Whether there is a result, in the form that was asked for."""
    replies: int
    bad_replies: int


class Duel(BaseModel, frozen=True):
    case: str
    expected: Expected
    single: Attempt
    team: Attempt


@dataclass(frozen=True)
class Arm:
    rates: dict[str, Rate]
    tokens: int
    tokens_per_right_answer: int | None
    tokens_per_right_answer_interval: tuple[int, int] | None
    """From that of the right answers."""
    cost: float | None
    values: dict[str, int]
    """How the fields came out."""


class Comparison(BaseModel, frozen=True):
    run: str
    team_name: str
    version: str
    stopped: str | None
    """Why not every case was tried."""
    left_out: list[str]
    single: Arm | None = None
    team: Arm | None = None
    differences: dict[str, tuple[float, Range]] = {}
    """The team's rate less the single agent's, with its interval."""
    more_tokens: float | None = None
    target_met: bool | None = None
    """None if the single agent gave no wrong answer."""
    published: dict[str, float] = PUBLISHED
    cases: list[Duel]


def with_figures(found: Comparison) -> Comparison:
    if not found.cases:
        return found
    single, team = _arm([d.single for d in found.cases]), _arm([d.team for d in found.cases])
    figures = {
        "single": single,
        "team": team,
        "differences": {n: difference(single.rates[n], team.rates[n]) for n in team.rates},
        "more_tokens": team.tokens / single.tokens - 1 if single.tokens else None,
        "target_met": _meets_target(single, team),
    }
    return found.model_copy(update=figures)


def _meets_target(single: Arm, team: Arm) -> bool | None:
    """Only what is done counts as right here, so that flagging everything cannot meet it."""
    right, wrong = (team.rates[name].hits for name in ("right_as_done", "wrong_as_done"))
    to_beat = single.rates["wrong_as_done"].hits
    if right < max(single.rates["right_as_done"].hits, 1) or wrong * TARGET_SHARE > to_beat:
        return False
    return True if to_beat else None


def _arm(attempts: Sequence[Attempt]) -> Arm:
    trials = [attempt.trial for attempt in attempts]

    def of_answers(counts: Callable[[bool, bool], bool]) -> Rate:
        return clustered(
            [[counts(right, t.status == "done") for right in _answers(t)] for t in trials]
        )

    rates = {
        "completion": clustered([[t.status == "done" or t.succeeded] for t in trials]),
        "format_compliance": clustered([[attempt.fits] for attempt in attempts]),
        "well_formed_replies": clustered(
            [[n >= each.bad_replies for n in range(each.replies)] for each in attempts]
        ),
        "right": of_answers(lambda right, done: right),
        "right_as_done": of_answers(lambda right, done: right and done),
        "wrong_as_done": of_answers(lambda right, done: done and not right),
    }
    tokens, right = sum(sum(trial.tokens.values()) for trial in trials), rates["right"]
    low, high = (right.count * end for end in right.interval)
    costs = [trial.cost for trial in trials]
    return Arm(
        rates=rates,
        tokens=tokens,
        tokens_per_right_answer=round(tokens / right.hits) if right.hits else None,
        tokens_per_right_answer_interval=(
            (round(tokens / high), round(tokens / low)) if right.hits else None
        ),
        cost=total_cost(costs),
        values=Counter(
            _outcome(t, c) for t in trials for c in t.checks if c.name.startswith(FIELD)
        ),
    )


def _answers(trial: Trial) -> list[bool]:
    fields = [c.passed and not c.withheld for c in trial.checks if c.name.startswith(FIELD)]
    others = [check.passed for check in trial.checks if not check.name.startswith(FIELD)]
    return fields + [all(others)] * bool(others) or [trial.succeeded]


def _outcome(trial: Trial, check: Check) -> str:
    if check.got == NO_RESULT:
        return "no_result"
    if check.withheld:
        return "withheld"
    if check.passed:
        return "true_nulls" if check.null else "right"
    fault = "false_nulls" if check.null else "wrong"
    return f"{fault}_as_done" if trial.status == "done" else f"{fault}_flagged"
