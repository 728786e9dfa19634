"""What a run measured. A baseline is one of these, kept."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from agency.errors import AgencyError
from agency.quality.regress.judging import FIELD, Check
from agency.store.quality.trials import Work
from agency.teams import files

SUCCESS, CORRECTNESS = "success", "correctness"


class Trial(BaseModel, frozen=True):
    """One repeat of one case."""

    status: str
    succeeded: bool
    """Whether that is the status which the case expects."""
    checks: list[Check]
    output: str = ""
    """Or why there is none."""
    card: str | None = None
    work: Work = Work()
    tokens: dict[str, int] = {}
    """By role."""
    cost: float | None = None

    @property
    def is_right(self) -> bool:
        return self.succeeded and all(check.passed for check in self.checks)

    def scores(self) -> dict[str, tuple[int, int]]:
        """Hits and chances, by measure."""
        scores = {SUCCESS: (int(self.succeeded), 1)}
        if self.checks:
            scores[CORRECTNESS] = sum(check.passed for check in self.checks), len(self.checks)
        return scores | {
            c.name: (int(c.passed), 1) for c in self.checks if c.name.startswith(FIELD)
        }


class Tried(BaseModel, frozen=True):
    fingerprint: str
    schema_id: str
    trials: list[Trial] = Field(min_length=1)


class Measurement(BaseModel, frozen=True):
    run: str
    team: str
    version: str
    at: datetime
    models: dict[str, list[str]]
    """By role, those that answered."""
    schemas: dict[str, dict[str, Any]]
    cases: dict[str, Tried]

    def has(self, id: str, fingerprint: str) -> bool:
        """Whether it tried this case, with the same input and checks."""
        return id in self.cases and self.cases[id].fingerprint == fingerprint

    def trials(self, ids: Sequence[str]) -> Iterator[Trial]:
        return (trial for id in ids for trial in self.cases[id].trials)


class Figures(BaseModel, frozen=True):
    """Rates run from 0 to 1. Tokens and cost are for one pass over the cases."""

    cases: int
    repeats: int
    success: float
    correctness: float | None
    fields: dict[str, float]
    rework_rate: float
    rounds_per_card: float
    hand_offs_per_card: float
    tokens: int
    tokens_by_role: dict[str, int]
    cost: float | None


def figures(measured: Measurement, ids: Sequence[str]) -> Figures:
    trials = list(measured.trials(ids))
    repeats = len(trials) / len(ids)
    scores = defaultdict(list)
    tokens = Counter[str]()
    for trial in trials:
        tokens.update(trial.tokens)
        for name, score in trial.scores().items():
            scores[name].append(score)
    rates = {
        name: sum(hits for hits, _ in each) / sum(chances for _, chances in each)
        for name, each in scores.items()
    }
    work = Work._make(map(sum, zip(*(trial.work for trial in trials), strict=True)))
    cards, costs = work.cards or 1, [trial.cost for trial in trials]
    return Figures(
        cases=len(ids),
        repeats=round(repeats),
        success=rates.pop(SUCCESS),
        correctness=rates.pop(CORRECTNESS, None),
        fields={name.removeprefix(FIELD): rate for name, rate in rates.items()},
        rework_rate=work.reworked / cards,
        rounds_per_card=work.rounds / cards,
        hand_offs_per_card=work.hand_offs / cards,
        tokens=round(tokens.total() / repeats),
        tokens_by_role={role: round(count / repeats) for role, count in sorted(tokens.items())},
        cost=(cost := total_cost(costs)) and cost / repeats,
    )


def total_cost(costs: Sequence[float | None]) -> float | None:
    """Unknown if any is."""
    return None if None in costs else sum(filter(None, costs))


def read_baseline(file: Path) -> Measurement:
    try:
        return Measurement.model_validate_json(files.text(file))
    except ValidationError:
        raise AgencyError(
            f"{file} is not a baseline. Name a new file, with --set-baseline."
        ) from None
