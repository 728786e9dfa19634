"""What a job freezes at submission."""

import time
from datetime import datetime
from typing import Any
from zlib import crc32

from pydantic import BaseModel, Field

from agency.flow.budget import Ceilings
from agency.flow.cards import Card
from agency.flow.notes import SCEPTIC
from agency.flow.tools import ToolSpec
from agency.models.model import Model
from agency.store.quality.metrics import Key
from agency.teams.parts import GOAL, Kind
from agency.teams.team import Team

WATCH = "-watch"
"""After a job's id, it names the part that holds the job's checks."""


def with_checks(job_id: str) -> list[str]:
    """The ids of a job and of its checks, which pause, resume and go with it."""
    return [job_id, job_id + WATCH]


def prompt_name(role: str, number: int) -> str:
    return role if number == 1 else f"{role} {number}"


class Earlier(BaseModel, frozen=True):
    """The time before a change of the goal."""

    until: datetime
    boundary: int
    """Its cards have smaller ids."""
    instructions: dict[str, str]


class Setup(BaseModel, frozen=True):
    team: Team
    models: dict[str, Model]
    casting: dict[str, str]
    """The alias of each role's model."""
    instructions: dict[str, str]
    """By `prompt_name`, the system prompts, which the ledger then need not repeat."""
    schemas: dict[str, dict[str, Any]]
    """Of the replies of those roles that always give the same form."""
    tools: dict[str, ToolSpec]
    entries: list[tuple[str, int | None, str]]
    """The project entries: key, version and text."""
    rows: bool
    ceilings: Ceilings
    ceilings_given_at: float = Field(default_factory=time.time)
    repository: str | None = None
    """The stored snapshot on which a team builds software."""
    earlier: list[Earlier] = []
    part_of: str | None = None
    """The job or regression run that it serves, and whose ceiling it shares. It is not listed."""
    watching: bool = False
    """Whether its cards are checks on the work of that job."""
    fresh: bool = False
    """Whether to reuse no reply from an earlier job."""
    batch: bool = False
    """Whether its calls go through the provider's batch API."""
    canary: "Setup | None" = None
    """Of the team's next version, which takes some of the inputs."""

    @property
    def goal(self) -> str:
        return next((text for key, _, text in self.entries if key == GOAL), "")

    @property
    def goal_version(self) -> int:
        return len(self.earlier) + 1

    @property
    def reuses(self) -> bool:
        """Trials of a team take no kept reply, and leave none: they are there to test the model."""
        return not self.team.tried and (self.watching or not self.part_of)

    def instructions_at(self, time: datetime) -> dict[str, str]:
        return next((each for each in self.earlier if time < each.until), self).instructions

    def prompt_number(self, card: Card, role: str) -> int:
        """A role's prompts take turns from input to input and from step to step."""
        # A job from before prompts took turns has frozen only the first.
        if prompt_name(role, 2) not in self.instructions:
            return 1
        turn = card.input_id + crc32(f"{card.step} {card.first_span}".encode())
        return turn % (len(self.team.roles[role].other_prompts) + 1) + 1

    def prompts_of(self, role: str) -> list[str | None]:
        numbers = range(1, len(self.team.roles[role].other_prompts) + 2)
        return [self.instructions.get(prompt_name(role, number)) for number in numbers]

    def prompt_for(self, card: Card, role: str) -> str:
        """The key in `instructions`."""
        if self.watching and card.step == SCEPTIC:
            return SCEPTIC
        return prompt_name(role, self.prompt_number(card, role))

    def model_name(self, role: str) -> str:
        return self.models[self.casting[role]].name

    @property
    def key(self) -> Key:
        """Under which its inputs are counted: with the model that does the work."""
        team = self.team
        doers = (n for n, r in team.roles.items() if r.kind in (Kind.WORKER, Kind.DEVELOPER))
        return Key(team.name, team.version, "", next(map(self.model_name, doers), ""))

    def read_as(self, name: str) -> str:
        """The file name that says how to read an input's bytes."""
        return "input.txt" if self.rows or self.team.works_on == "goal" else name
