"""The parts of a team file. The docstrings are what editors show for each key."""

from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, model_validator
from pydantic.json_schema import SkipJsonSchema, WithJsonSchema

AUTHOR = "author"
"""In a route: the role that wrote the result in question."""
USER = "user"
CODE = "code"
GOAL = "The user's goal"
"""The key under which --goal stands on the blackboard."""

Name = Annotated[str, Field(pattern=r"^[^\W\d][\w-]*$"), WithJsonSchema({"type": "string"})]


class Kind(StrEnum):
    """A role's Celery task type, and the name of its queue."""

    PLANNER = "planner"
    WORKER = "worker"
    REVIEWER = "reviewer"
    AGGREGATOR = "aggregator"
    PRODUCT = "product"
    DEVELOPER = "developer"
    TESTER = "tester"


BUILDERS = (Kind.PRODUCT, Kind.DEVELOPER, Kind.TESTER)


class MessageType(StrEnum):
    PLAN = "plan"
    ACTION = "action"
    RESULT = "result"
    REVIEW = "review"
    RETRY = "retry"
    DONE = "done"
    ASSIGNMENT = "assignment"
    DELIVERY = "delivery"
    DEFECT = "defect"
    REVIEW_COMMENT = "review_comment"
    COMPLETION = "completion"


class Topic(StrEnum):
    """Where the messages of a team that builds software are published."""

    TASK_ASSIGNED = "task.assigned"
    DELIVERY_SUBMITTED = "delivery.submitted"
    TEST_REPORTED = "test.reported"
    REVIEW_REJECTED = "review.rejected"
    REVIEW_PASSED = "review.passed"

    @property
    def carries(self) -> MessageType:
        return next(type for type, topic in TOPICS.items() if topic == self)


TOPICS = {
    MessageType.ASSIGNMENT: Topic.TASK_ASSIGNED,
    MessageType.DELIVERY: Topic.DELIVERY_SUBMITTED,
    MessageType.DEFECT: Topic.TEST_REPORTED,
    MessageType.REVIEW_COMMENT: Topic.REVIEW_REJECTED,
    MessageType.COMPLETION: Topic.REVIEW_PASSED,
}


class Part(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, validate_by_name=True, use_attribute_docstrings=True
    )


class Forbidden(Part):
    """What a role may not have. `*` in a name stands for anything."""

    tools: list[str] = []
    """Tools that neither a step nor the planner can give it."""
    blackboard: list[str] = []
    """Project entries that it never sees. "notes.ROLE" hides that role's notes on a card."""
    files: list[str] = []
    """For a developer: paths or names of files that it cannot change."""
    actions: list[str] = []
    """Sentences for its prompt. Code cannot enforce these."""

    def bars_tool(self, name: str) -> bool:
        return _is_among(name, self.tools)

    def bars_entry(self, key: str) -> bool:
        return _is_among(key, self.blackboard)


def _is_among(name: str, patterns: list[str]) -> bool:
    """A slip of letter case, or a stray space, must not lift a ban."""
    return any(fnmatchcase(name.casefold(), each.strip().casefold()) for each in patterns)


class Role(Part):
    kind: Annotated[Kind, WithJsonSchema({"type": "string", "examples": list(Kind)})]
    """Its Celery task type, or a kind that a plug-in adds."""
    goal: str
    """Its duty, in one sentence."""
    prompt: str
    """The file that holds its prompt. Code adds how to reply."""
    other_prompts: list[str] = []
    """For a reviewer: files of prompts that take turns with that one."""
    criteria: list[str] = []
    """The acceptance criteria of its cards."""
    model: str | None = None
    """A model named in agency.toml."""
    temperature: float = Field(0.2, ge=0, le=2)
    reply_tokens: PositiveInt = 1500
    """The longest reply, up to a quarter of the context."""
    token_budget: int | None = Field(None, ge=1024)
    """The most tokens that one call may take, reply included. Larger work is split."""

    sections: list[str] = []
    """The sections that it writes, if not all those of the team's template."""
    template: str | None = None
    """A template of its own, whose placeholders are its sections."""
    schema_file: str | None = Field(None, alias="schema")
    """A JSON Schema file of fields to fill in place of sections; "given" asks for --schema."""
    checks: list[str] = []
    """Checks from plug-ins, which run on each item after the built-in ones."""
    merged_by: str | None = None
    """The aggregator that merges its work when a text takes several cards."""
    gate: bool = False
    """Whether each of its results waits for a human's approval; for a planner, each plan."""

    tools: list[str] = []
    spare_tools: list[str] = []
    """Tools that the planner may give a step that has been rejected twice."""
    search_first: bool = False
    """Whether code searches for the card's goal or text before the first call."""
    forbidden: Forbidden = Forbidden()
    writes: list[Literal["card", "private"]] = []
    """The blackboard scopes in which it may leave a note with its reply."""
    may_publish: bool = False
    """Whether it may share its private notes with the other roles on the card."""
    accepts_better: bool = False
    """For a reviewer: whether it may pass a version that is only better than the last."""

    plugin: SkipJsonSchema[str | None] = None
    """The name of a plug-in's kind, which runs on the queue of `kind`."""
    output: SkipJsonSchema[dict[str, Any] | None] = None
    """The schema, read in."""


class Route(Part):
    """A subscription: the receiver gets these messages from the sender."""

    sender: str = Field(alias="from")
    type: MessageType | None = None
    topic: Topic | None = None
    """In place of a type."""
    receiver: str = Field(alias="to")

    @model_validator(mode="after")
    def _names_its_messages(self) -> Self:
        if (self.type is None) == (self.topic is None):
            raise ValueError("give either a type or a topic")
        return self

    @property
    def carries(self) -> MessageType:
        return self.topic.carries if self.topic else MessageType(str(self.type))


class Step(Part):
    id: Name
    role: str
    """A worker, an aggregator, a planner (who plans this step's parts), or "join"."""
    goal: str | None = None
    needs: list[str] = []
    """The earlier steps whose results it gets. Steps that need nothing run at once."""
    tools: list[str] | None = None
    """In place of its role's."""
    gate: bool = False
    """Whether its result waits for a human's approval."""


class Section(Part):
    """A place in the template that is filled with cited points."""

    description: str
    least: NonNegativeInt = 0
    most: PositiveInt = 8
    style: Literal["list", "paragraph", "edits"] = "list"
    """Edits are replacements in the input, from which code makes a revised text and a diff."""
    details: dict[Name, str | list[str]] = {}
    """Further fields of each item: a description, or the choices."""
    located: bool = False
    """Whether each item must cite the input itself, which gives it a location."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.least > self.most:
            raise ValueError("least is more than most")
        if taken := self.details.keys() & {"text", "cites", "old", "location", "step"}:
            raise ValueError(f"the name {min(taken)!r} is reserved; call the detail something else")
        if not all(self.details.values()):
            raise ValueError("give each detail a description or some choices")
        return self
