"""The class that every tool extends, built-in or not."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from sqlalchemy import Connection

from agency.errors import AgencyError
from agency.flow.tools import ToolSpec
from agency.settings import FILE, Settings
from agency.tools.found import Found

T = TypeVar("T")


class ToolError(AgencyError):
    """A failure that the model is told of, in words that it can act on."""


class Store(Protocol):
    def __call__(self, work: Callable[[Connection], T], /) -> Awaitable[T]: ...


@dataclass(frozen=True)
class Call:
    job_id: str
    name: str
    arguments: dict[str, Any]
    """They fit the tool's schema."""
    most_tokens: int
    store: Store
    """Runs a function on Agency's own database, in a thread, and waits out an outage."""


class Tool(ABC):
    """A worker process makes one of each, and runs many calls on it at once."""

    def __init__(self, settings: Settings) -> None:
        """Raises AgencyError if the settings lack something."""
        self.settings = settings

    @abstractmethod
    def describe(self) -> ToolSpec:
        """Called when a job is submitted."""

    @abstractmethod
    async def run(self, call: Call) -> Found:
        """Must not block the event loop. Raises ToolError."""

    async def close(self) -> None:  # noqa: B027 - most tools hold nothing
        pass


def arguments(required: dict[str, Any], optional: dict[str, Any] | None = None) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": required | (optional or {}),
        "required": list(required),
        "additionalProperties": False,
    }


def configured(section: T | None, name: str, example: str) -> T:
    if section is None:
        raise AgencyError(
            f"The tool {name} is not set up. Add this to {FILE}:\n[tools.{name}]\n{example}"
        )
    return section


TEXT = {"type": "string", "minLength": 1}
OFFSET = {"type": "integer", "minimum": 0}
