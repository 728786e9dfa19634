"""The moves that any stage can make with its card: go on, wait, publish, or have it fixed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from agency.flow.cards import Card, State, card_name
from agency.flow.change import Change
from agency.flow.notes import Note
from agency.flow.software.assigning import hand_out
from agency.flow.software.work import KIND_OF, Defect, Stage, Work
from agency.teams.parts import Kind, MessageType


@dataclass
class Move:
    """`card` is the version that `change` will save, and `board` holds its input's cards."""

    change: Change
    card: Card
    board: Sequence[Card] = ()

    @property
    def work(self) -> Work:
        return self.card.building

    def update(self, **facts: Any) -> None:
        self.card.work = replace(self.work, **facts)

    def go(self, stage: Stage, reason: str, state: State | None = None) -> None:
        card = self.card
        self.update(stage=stage)
        self.change.hand_back(card)
        if self.work.purpose != "plan" and KIND_OF[stage] != Kind.DEVELOPER:
            card.result, state = Note([], reason), state or State.IN_REVIEW
        self.change.decide(card, state or card.state, reason, wait=0)

    def wait(self, others: list[int], stage: Stage, state: State, reason: str) -> None:
        self.card.needs = [*self.card.needs, *others]
        self.go(stage, f"{reason} It waits for {', '.join(map(card_name, others))}.", state)
        self.card.wait = None

    def publish(self, type: MessageType, sender: Kind, **content: Any) -> None:
        self.change.publish(self.card, type, sender, fingerprint=self.work.fingerprint, **content)

    def file(self, defects: list[Defect]) -> list[Defect]:
        """Keep the defects on the card, and return those that interrupt."""
        self.update(found=[], defects=list(dict.fromkeys([*self.work.defects, *defects])))
        return [defect for defect in defects if defect.interrupts]


def interrupt(move: Move, defects: list[Defect], state: State) -> None:
    """Have a fix card deal with the defects, while this one waits."""
    move.update(fixes=move.work.fixes + 1)
    work = replace(move.work, purpose="fix", stage=Stage.SURVEY, owner=move.card.id, found=defects)
    fresh = replace(work, defects=[], notes=[], wishes=[], patch="", sources="")
    fix = hand_out(move.change, move.card, fresh, needs=[])
    move.wait([fix.id], Stage.ADOPT, state, " ".join(f"{d.severity}: {d.text}" for d in defects))
