"""One change to an input's cards, with its logs, to be saved in a single transaction."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from agency.flow.cards import SUPERSEDED, Card, State
from agency.flow.records import Decision, Entry, Message
from agency.flow.software.work import KIND_OF
from agency.teams.parts import TOPICS, Kind, MessageType
from agency.teams.team import Team


@dataclass(slots=True)
class Change:
    team: Team
    ids: Iterator[int] = field(default_factory=lambda: iter(()))
    """Unused card ids."""
    changed: list[Card] = field(default_factory=list)
    created: list[Card] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)

    def edit(self, card: Card) -> Card:
        """The card's next version, for the caller to fill in."""
        card = copy(card)
        card.version += 1
        self.changed.append(card)
        return card

    def create(self, role: str, **fields: Any) -> Card:
        duty = self.team.role(role)
        fields.setdefault("goal", duty.goal)
        card = Card(
            id=next(self.ids),
            role=role,
            turn=role,
            kind=duty.kind,
            criteria=duty.criteria,
            time_limit=self.team.limits.deadline_hours * 3600,
            **fields,
        )
        self.created.append(card)
        return card

    def decide(self, card: Card, state: State, reason: str, wait: float | None = None) -> None:
        self.decisions.append(Decision(card.id, card.state, state, reason))
        card.move(state)
        card.wait = wait

    def reopen(self, card: Card, reason: str) -> None:
        """Give the card back to its author, who starts once its dependencies have ended."""
        self.hand_back(card)
        self.decide(card, State.REOPENED, reason, wait=None if card.needs else 0)

    def supersede(self, card: Card, reason: str) -> None:
        """End a card that the goal has left behind. The new version voids any turn in flight."""
        clear_setbacks(card := self.edit(card))
        card.code, card.reason = SUPERSEDED, reason
        self.decide(card, State.FAILED, reason)

    def hand_back(self, card: Card) -> None:
        if card.work:
            self.hand_to(card, self.team.crew[KIND_OF[card.work.stage]])
        else:
            self.hand_to(card, card.planner or card.role)

    def hand_to(self, card: Card, role: str) -> None:
        card.turn, card.kind = role, self.team.role(role).kind

    def publish(self, card: Card, type: MessageType, kind: Kind, **content: Any) -> None:
        """Send a message to each role that subscribes to its topic."""
        sender = self.team.crew[kind]
        for receiver in self.team.receivers(sender, type):
            self.send(card, type, sender, receiver, topic=TOPICS[type], **content)

    def send(
        self, card: Card, type: MessageType, sender: str, receiver: str, **content: Any
    ) -> None:
        self.messages.append(
            Message(
                card=card.id,
                step=card.step,
                type=type,
                sender=sender,
                receiver=receiver,
                content=content,
                meta={"round": card.round, "version": card.version},
            )
        )


def clear_setbacks(card: Card) -> None:
    card.bad_replies = card.errors = card.waits = card.crashes = 0
    card.complaint = card.code = card.reason = None
    card.starved = False
