"""A team as a job freezes it, with its prompts and templates read in."""

from enum import StrEnum
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

AUTHOR = "author"
"""In a route: the role that wrote the result in question."""
USER = "user"
CODE = "code"
MOST_STEPS = 8

Name = Annotated[str, Field(pattern=r"^[^\W\d][\w-]*$")]


class Kind(StrEnum):
    """A role's Celery task type, and the name of its queue."""

    PLANNER = "planner"
    WORKER = "worker"
    REVIEWER = "reviewer"
    AGGREGATOR = "aggregator"


class MessageType(StrEnum):
    PLAN = "plan"
    ACTION = "action"
    RESULT = "result"
    REVIEW = "review"
    RETRY = "retry"
    DONE = "done"


# What each kind of role sends, and who may receive it.
_RECEIVERS: dict[Kind, dict[MessageType, tuple[str, ...]]] = {
    Kind.PLANNER: {MessageType.ACTION: (Kind.WORKER,), MessageType.PLAN: (Kind.AGGREGATOR,)},
    Kind.WORKER: {MessageType.RESULT: (Kind.REVIEWER, Kind.AGGREGATOR)},
    Kind.REVIEWER: {MessageType.REVIEW: (AUTHOR,)},
    Kind.AGGREGATOR: {MessageType.RESULT: (Kind.REVIEWER, USER), MessageType.DONE: (USER,)},
}


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, validate_by_name=True)


class Role(Part):
    kind: Kind
    goal: str
    prompt: str
    criteria: list[str] = []
    """The acceptance criteria of this role's cards."""
    model: str | None = None
    temperature: float = Field(0.2, ge=0, le=2)
    reply_tokens: PositiveInt = 1500
    token_budget: int | None = Field(None, ge=1024)
    """The most tokens that one call may take, reply included. Larger work is split."""
    writes: list[Literal["card", "private"]] = []
    """The blackboard scopes in which the model may leave a note with its reply."""


class Route(Part):
    sender: str = Field(alias="from")
    type: MessageType
    receiver: str = Field(alias="to")


class Section(Part):
    """A place in the template that is filled with cited points."""

    description: str
    least: NonNegativeInt = 0
    most: PositiveInt = 8
    style: Literal["list", "paragraph"] = "list"

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.least > self.most:
            raise ValueError("least is more than most")
        return self


class Limits(Part):
    rounds: PositiveInt = 3
    bad_replies: NonNegativeInt = 3
    transport_errors: NonNegativeInt = 4
    least_steps: int = Field(1, ge=1, le=MOST_STEPS)
    most_steps: int = Field(MOST_STEPS, ge=1, le=MOST_STEPS)
    card_tokens: int = Field(12_000, ge=200)
    fan_in: int = Field(10, ge=2)
    deadline_hours: float = Field(24, gt=0, le=100_000)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.least_steps > self.most_steps:
            raise ValueError("least_steps is more than most_steps")
        return self


class Team(Part):
    name: str
    description: str = ""
    divide: Literal["text", "goals"] = "text"
    """Whether a plan's steps share out the text, or each read all of it for another goal."""
    roles: dict[Name, Role]
    routes: list[Route]
    sections: dict[Name, Section]
    templates: dict[str, str]
    """By the document's language; the one under "" serves all others."""
    limits: Limits = Limits()
    blackboard: dict[str, str] = {}

    @cached_property
    def planner(self) -> str:
        return next(name for name, role in self.roles.items() if role.kind == Kind.PLANNER)

    @cached_property
    def worker(self) -> str:
        return self.route(self.planner, MessageType.ACTION)

    @cached_property
    def aggregator(self) -> str:
        return self.route(self.planner, MessageType.PLAN)

    @cached_property
    def _table(self) -> dict[tuple[str, MessageType], str]:
        return {(route.sender, route.type): route.receiver for route in self.routes}

    def route(self, sender: str, type: MessageType) -> str:
        return self._table[sender, type]

    def reviewer_of(self, author: str) -> str | None:
        receiver = self.route(author, MessageType.RESULT)
        return receiver if self._kind(receiver) == Kind.REVIEWER else None

    def _kind(self, name: str) -> str:
        return self.roles[name].kind if name in self.roles else name

    @model_validator(mode="after")
    def _every_message_has_one_receiver(self) -> Self:
        if taken := {AUTHOR, USER, CODE} & self.roles.keys():
            raise ValueError(f"a role cannot be named {taken.pop()!r}")
        if [role.kind for role in self.roles.values()].count(Kind.PLANNER) != 1:
            raise ValueError("a team needs exactly one role of kind 'planner'")
        if len(self._table) < len(self.routes):
            raise ValueError("two routes have the same 'from' and 'type'")
        for sender, type in self._table:
            if sender not in self.roles or type not in _RECEIVERS[self.roles[sender].kind]:
                raise ValueError(f"no role named {sender!r} sends '{type}' messages")
        for name, role in self.roles.items():
            for type, allowed in _RECEIVERS[role.kind].items():
                receiver = self._table.get((name, type), "")
                if (
                    receiver not in (*self.roles, AUTHOR, USER)
                    or self._kind(receiver) not in allowed
                ):
                    raise ValueError(
                        f"add a route for the '{type}' messages from {name!r}, "
                        f"to: {' or '.join(allowed)}"
                    )
        return self
