"""A tool as a job freezes it and a role sees it."""

from typing import Any

from pydantic import BaseModel

SEARCH = "search"


class ToolSpec(BaseModel, frozen=True):
    description: str
    arguments: dict[str, Any]
    """The JSON Schema of an object."""
    only_reads: bool
    """Whether it is safe to repeat after a crash."""
