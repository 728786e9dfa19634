"""What follows each stage of a software card. A role reports facts, and the way on is code's.

The stages up to the developer's delivery are here, and the later ones in `accepting`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from agency.flow.cards import Card, State, dependants
from agency.flow.change import Change
from agency.flow.notes import Note
from agency.flow.outcomes import Worked
from agency.flow.records import Entry
from agency.flow.software import accepting
from agency.flow.software.assigning import assign, hand_out
from agency.flow.software.move import Move
from agency.flow.software.work import Defect, Stage, Story
from agency.teams.parts import Kind, MessageType

_ENDS_A_TRIAL = (Stage.AUDIT, Stage.WRITE, Stage.DESIGN, Stage.REVIEW)


def worked(change: Change, card: Card, done: Worked, board: Sequence[Card]) -> None:
    move, stage = Move(change, card, board), card.building.stage
    if stage == Stage.GATHER and done.needs:
        _conflict(move, done)
        return
    card.work = done.work
    if change.team.tried and stage in _ENDS_A_TRIAL:
        card.result = Note([], done.why)
        change.decide(card, State.PASSED, f"The role was tried alone: {done.why}")
    else:
        _AFTER[stage](move, done)


def _specified(move: Move, done: Worked) -> None:
    if move.work.stage == Stage.SPECIFY and move.work.drafts:
        move.go(Stage.AUDIT, f"Wrote {len(move.work.drafts)} card(s): {done.why}")
    else:
        assign(move.change, move.card, move.work, move.board, done.why)


def _conflict(move: Move, done: Worked) -> None:
    story = Story("conflict", f"{done.why} Keep what each side does.")
    work = replace(
        done.work, purpose="conflict", stage=Stage.WRITE, story=story, owner=move.card.id
    )
    conflict = hand_out(move.change, move.card, work, needs=done.needs)
    conflict.wait = 0
    move.wait([conflict.id], Stage.GATHER, State.UNASSIGNED, done.why)


def _gathered(move: Move, done: Worked) -> None:
    move.go(Stage.RUN if move.card.final else Stage.SURVEY, done.why)


def _surveyed(move: Move, done: Worked) -> None:
    """Two cards may name each other at the same time, and then only the first one waits."""
    move.change.entries.append(Entry(move.card.id, "card", move.card.role, done.why))
    later = {each.id for each in dependants([move.card], move.board)}
    if awaited := [each for each in move.board if each.id in done.needs and each.id not in later]:
        story = move.work.story
        move.update(story=replace(story, needs=story.needs + [each.step for each in awaited]))
        move.wait([each.id for each in awaited], Stage.GATHER, State.UNASSIGNED, done.why)
    else:
        move.go(Stage.WRITE, f"{done.why} It will change {', '.join(move.work.declared)}.")


def _self_checked(move: Move, done: Worked) -> None:
    card, work, rounds = move.card, move.work, move.change.team.limits.rounds
    wanted = work.faults + work.wishes
    if wanted and card.round < rounds:
        card.round += 1
        move.go(Stage.WRITE, f"Round {card.round}: {' '.join(wanted)}", State.REJECTED)
        return
    move.file([Defect("suggestion", wish, card.role) for wish in work.wishes])
    move.publish(
        MessageType.DELIVERY,
        Kind.DEVELOPER,
        files=work.changed,
        note=work.notes[-1],
        self_check=work.faults or "passed",
    )
    if work.purpose == "fix":
        card.result = Note([], done.why)
        move.change.decide(card, State.PASSED, f"Delivered code {work.fingerprint}.")
    else:
        accepting.delivered(move, done)


_AFTER: dict[Stage, Callable[[Move, Worked], None]] = {
    Stage.BASELINE: lambda move, done: move.go(Stage.SPECIFY, done.why),
    Stage.SPECIFY: _specified,
    Stage.AUDIT: _specified,
    Stage.CLARIFY: accepting.clarified,
    Stage.GATHER: _gathered,
    Stage.SURVEY: _surveyed,
    Stage.WRITE: lambda move, done: move.go(Stage.SELF_CHECK, f"Wrote the code: {done.why}"),
    Stage.SELF_CHECK: _self_checked,
    Stage.ADOPT: accepting.delivered,
    Stage.DESIGN: accepting.designed,
    Stage.RUN: accepting.ran,
    Stage.TRIAGE: accepting.triaged,
    Stage.REVIEW: accepting.reviewed,
    Stage.DELIVER: accepting.reported,
}
