"""What a schedule runs, when, and within which budget."""

import os
from copy import copy
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import Connection

from agency.errors import AgencyError
from agency.flow.budget import Ceiling, Ceilings, month_ceiling
from agency.jobs.submitting.submission import Submission
from agency.jobs.system import System
from agency.schedules.pinning import Pinned
from agency.schedules.rules import Missed, Overlap
from agency.schedules.times import Timing
from agency.store.scheduling import schedules
from agency.teams.team import Team


class Plan(BaseModel, frozen=True):
    timing: Timing
    asked: Submission
    """With absolute paths. Each run's results go to a new folder in its `out`."""
    models: Pinned
    reads: list[Path] = []
    """The files and folders that it names, or in which its globs begin."""
    regression: bool = False
    repeats: int | None = None
    new_only: bool = False
    overlap: Overlap = Overlap.SKIP
    missed: Missed = Missed.ONCE

    @property
    def budget(self) -> Ceiling:
        return self.asked.ceilings["job"]

    @property
    def budget_in_words(self) -> str:
        tokens, cost = self.budget.tokens, self.budget.cost
        return " and ".join(
            each for each in (tokens and f"{tokens:,} tokens", cost and f"${cost:g}") if each
        )

    @property
    def what(self) -> str:
        if self.regression:
            return f"the regression of {self.asked.team}"
        subject = ", ".join(self.asked.inputs) or repr(self.asked.goal)
        return f"{self.asked.team} on {'what is new in ' * self.new_only}{subject}"

    def ceilings(self, system: System, budget: Ceiling) -> Ceilings:
        """The month's ceiling is today's, or else the one that stood when this was added."""
        return self.asked.ceilings | month_ceiling(system.settings) | {"job": budget}

    def system_for(self, teams: list[Team], system: System) -> System:
        """On the same connections, with the schedule's models."""
        self.models.check(teams, Pinned.of(system.settings))
        pinned = copy(system)
        pinned.settings = self.models.applied_to(system.settings)
        return pinned

    def missing(self, team_too: bool = False) -> list[Path]:
        """The inputs and folders that this machine lacks. A released team needs no folder."""
        asked = self.asked
        named = [*self.reads, asked.template, asked.out]
        named += [Path(asked.team)] * (team_too and Path(asked.team).is_absolute())
        # Unlike Path.exists, it does not raise for a folder that may not be entered.
        return [path for path in named if path and not os.path.exists(path)]  # noqa: PTH110

    def check_folders(self) -> None:
        if missing := self.missing():
            raise not_here(missing[0])


def plan_of(db: Connection, name: str) -> Plan:
    return Plan.model_validate(schedules.lock(db, name).plan)


def not_here(path: Path) -> AgencyError:
    return AgencyError(f"{path} is missing on the machine that runs beat. Create or mount it.")
