"""What the flow writes beside cards: messages, decisions and blackboard entries."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from agency.flow.cards import State
from agency.teams.parts import MessageType

Scope = Literal["project", "card", "private"]


class Message(BaseModel, frozen=True):
    card: int
    step: str
    type: MessageType
    sender: str
    receiver: str
    content: dict[str, Any]
    meta: dict[str, int]


@dataclass(frozen=True, slots=True)
class Decision:
    card: int
    before: State
    after: State
    reason: str


@dataclass(frozen=True, slots=True)
class Entry:
    """A blackboard entry on a card: for every role on it, or private to its author."""

    card: int
    scope: Scope
    author: str
    value: str
