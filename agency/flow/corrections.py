"""A human's answer in the form that outlasts its job, and a result that a human has changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from agency.flow import reviewing
from agency.flow.cards import Card
from agency.flow.change import Change, clear_setbacks
from agency.flow.notes import Note

Verdict = Literal["approve", "edit", "reject"]
Meanings = dict[str, list[str]]
"""By part of a result, what its values mean. A part is a section, a field or a whole list."""


@dataclass(frozen=True, kw_only=True)
class Correction:
    job: str
    by: str
    verdict: Verdict
    goal: str
    """The job's."""
    step: str
    spans: tuple[int, int]
    final: bool
    reason: str | None
    """Why the card waited."""
    is_whole: bool
    """Whether the answer was to the whole card, and not to one point or field."""
    note: Note | None
    """The card's result, as the answer left it, or as it was sent back."""
    meanings: Meanings
    parts: list[str]
    """Those that the answer changed. With none, it only approved what it was shown."""
    reach: Literal["result", "share", "step"]
    """Whether the note speaks for the whole result, is merged into it, or has another form."""

    @property
    def sends_back(self) -> bool:
        return self.is_whole and self.verdict == "reject"

    def withdraws(self, earlier: "Correction") -> bool:
        """To send a card back is to give up on what was settled on it, and on the result."""
        same_work = (self.step, self.spans) == (earlier.step, earlier.spans)
        return self.sends_back and (self.final or same_work or earlier.reach == "result")

    def is_of(self, card: Card) -> bool:
        """Whether the card of a later job does the same work as the one that was answered."""
        if self.final or card.final:
            return self.final == card.final
        return (self.step, self.spans) == (card.step, (card.first_span, card.end_span))


def restate(change: Change, card: Card, note: Note, doubts: Sequence[str], reason: str) -> None:
    """The card goes on waiting while anything stands against the note, or its gate is shut."""
    clear_setbacks(card := change.edit(card))
    card.result = note
    if standing := dict.fromkeys([*doubts, *note.objections]):
        card.code, card.reason = "unconfirmed", " ".join(standing)
    reviewing.accept(change, card, reason)
