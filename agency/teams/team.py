"""A team as a job freezes it, with its prompts and templates read in."""

from functools import cached_property
from typing import Any, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from agency.teams.limits import Limits
from agency.teams.parts import (
    BUILDERS,
    Kind,
    MessageType,
    Name,
    Part,
    Role,
    Route,
    Section,
    Step,
)
from agency.teams.release import Release
from agency.teams.watch import Watch
from agency.teams.workspace import Workspace

OPENER, JOIN, DRAFT = "opener", "join", "draft"
CODE_ROLES = {
    OPENER: Role(kind=Kind.PLANNER, goal="Lay out the team's steps.", prompt=""),
    JOIN: Role(kind=Kind.AGGREGATOR, goal="Put the results together.", prompt=""),
    DRAFT: Role(kind=Kind.WORKER, goal="Stand in for a worker.", prompt=""),
}
"""Roles that every team has, and that call no model."""


class Team(Part):
    """An Agency team."""

    name: SkipJsonSchema[str] = ""
    version: SkipJsonSchema[str] = ""
    files: SkipJsonSchema[dict[str, str]] = Field({}, exclude=True, repr=False)
    """What it was built from. They are stored once, under the version, and not with each job."""
    description: str = ""
    works_on: Literal["documents", "goal"] = "documents"
    """Whether each file is an input, or --goal is the one input and tools reach the files."""
    searches: Literal["all", "references"] = "all"
    """Whether search and read reach the inputs as well as the --reference files."""
    divide: Literal["text", "sections", "goals"] = "text"
    """Whether a plan's steps share out the text, or sections cut by code, or each read it all."""
    overview: str | None = None
    """The goal of one more result, written across the results of all inputs."""
    gate: bool = False
    """Whether each input's final result waits for a human's approval."""
    roles: dict[Name, Role]
    steps: list[Step] = []
    """A fixed flow, whose last step is the result. With none, the planner plans each input."""
    routes: list[Route] = []
    sections: dict[Name, Section] = {}
    limits: Limits = Limits()
    workspace: Workspace = Workspace()
    release: Release = Release()
    watch: Watch = Watch()
    blackboard: dict[str, str] = {}
    """Project entries, such as a glossary."""
    tried: SkipJsonSchema[Kind | None] = None
    """In `team try`: the kind of the role that works alone."""
    templates: SkipJsonSchema[dict[str, str]] = {}
    """By the document's language; the one under "" serves all others."""

    def role(self, name: str) -> Role:
        return self.roles.get(name) or CODE_ROLES[name]

    @cached_property
    def builds_software(self) -> bool:
        return any(role.kind in BUILDERS for role in self.roles.values())

    @cached_property
    def crew(self) -> dict[Kind, str]:
        """A team that builds software has one role of each kind."""
        return {role.kind: name for name, role in reversed(self.roles.items())}

    @cached_property
    def first_role(self) -> str:
        if self.builds_software:
            return self.crew[Kind.PRODUCT]
        if self.steps:
            return OPENER
        return next(name for name, role in self.roles.items() if role.kind == Kind.PLANNER)

    @cached_property
    def output(self) -> dict[str, Any] | None:
        """The schema of the team's results, where they are fields and not a note."""
        if not self.steps:
            return self.role(self.merger_of(self.first_role)).output
        steps, last = {step.id: step for step in self.steps}, self.steps[-1]
        while last.role == JOIN:
            last = steps[last.needs[-1]]
        planned = self.role(last.role).kind == Kind.PLANNER
        return self.role(self.merger_of(last.role) if planned else last.role).output

    @cached_property
    def tools(self) -> set[str]:
        listed = [role.tools + role.spare_tools for role in self.roles.values()]
        return set().union(*listed, *(step.tools or () for step in self.steps))

    @property
    def shares_out_text(self) -> bool:
        return self.divide != "goals" and self.works_on == "documents"

    def may_use_tools(self, name: str) -> bool:
        role = self.role(name)
        in_a_step = any(step.tools for step in self.steps if step.role == name)
        return bool(role.tools or role.spare_tools or in_a_step)

    def receivers(self, sender: str, type: MessageType) -> list[str]:
        return self._subscribers.get((sender, type), [])

    def workers_of(self, planner: str) -> list[str]:
        return self.receivers(planner, MessageType.ACTION)

    def reviewer_of(self, sender: str) -> str | None:
        """Of an author's work. For a reviewer that only screens, the one that follows it."""
        return self._receiver_of_kind(sender, MessageType.RESULT, Kind.REVIEWER)

    def planner_over(self, reviewer: str) -> str | None:
        """The planner that gets this reviewer's reviews, and so stays in the loop."""
        return self._receiver_of_kind(reviewer, MessageType.REVIEW, Kind.PLANNER)

    def in_the_loop(self, planner: str) -> bool:
        return planner in map(self.planner_over, self.roles)

    def merger_of(self, name: str) -> str:
        """Who merges the parts into which this role's work is divided."""
        role = self.role(name)
        if role.merged_by or role.kind == Kind.AGGREGATOR:
            return role.merged_by or name
        planners = [name, *(each for each in self.roles if name in self.workers_of(each))]
        return next((r for each in planners for r in self.receivers(each, MessageType.PLAN)), JOIN)

    def sections_of(self, role: str) -> dict[str, Section]:
        return {name: self.sections[name] for name in self.role(role).sections}

    def _receiver_of_kind(self, sender: str, type: MessageType, kind: Kind) -> str | None:
        known = (name for name in self.receivers(sender, type) if name in self.roles)
        return next((name for name in known if self.roles[name].kind == kind), None)

    @cached_property
    def _subscribers(self) -> dict[tuple[str, MessageType], list[str]]:
        table: dict[tuple[str, MessageType], list[str]] = {}
        for route in self.routes:
            table.setdefault((route.sender, route.carries), []).append(route.receiver)
        return table

    def revised(self, **changes: Any) -> "Team":
        """A copy that has forgotten what was worked out from the original."""
        return Team(**{name: getattr(self, name) for name in Team.model_fields} | changes)
