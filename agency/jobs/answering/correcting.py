"""Keep a human's answer for later jobs, and correct a result that is done."""

from collections.abc import Sequence
from typing import Literal

from sqlalchemy import Connection

from agency.engine.corrections.shapes import Shape, item_of, shape_of
from agency.flow import answers, proposals
from agency.flow.cards import Card, State
from agency.flow.change import Change
from agency.flow.corrections import Correction, Verdict
from agency.flow.notes import Note
from agency.jobs.answering.settling import Settle
from agency.store import history
from agency.store.jobs import Job
from agency.store.reruns import carryovers, corrections
from agency.teams.parts import Kind

Given = answers.Answer | Settle
_VERDICTS: dict[type, Verdict] = {
    answers.Approve: "approve",
    answers.Edit: "edit",
    answers.Reject: "reject",
}


def is_open(card: Card) -> bool:
    """Whether the card holds a finished result that a human may still correct."""
    return card.final and card.state == State.DONE and not card.work


def takes(db: Connection, job: Job, card: Card, given: Given) -> bool:
    """A done result may be edited, and sent back if it holds an earlier job's correction."""
    if is_open(card) and isinstance(given, answers.Reject):
        notices = carryovers.of_inputs(db, job.id, [card.input_id])
        return any(each.carried for each in notices.values())
    return is_open(card) and isinstance(given, answers.Edit)


def edit_done(change: Change, card: Card, given: answers.Edit) -> None:
    card = change.edit(card)
    card.result = Note(
        given.points, "A human wrote it.", gaps=card.result.gaps if card.result else []
    )
    change.decide(card, State.DONE, "A human edited it.")


def keep(
    db: Connection, job: Job, change: Change, card: Card, own: Sequence[Card], given: Given, by: str
) -> None:
    """`change` holds the answer, and `card` and `own` are from before it."""
    if not corrections.apply_to(job):
        return
    undone = (State.REOPENED, State.FAILED)
    if discarded := [each.id for each in change.changed if each.state in undone]:
        corrections.forget(db, job.id, discarded)
    final = next(each for each in own if each.final)
    if correction := correction_of(job, change, card, final, given, by, _was_sent_back(db, card)):
        corrections.add(db, job, card, final, correction)
        carryovers.overrule(db, job.id, card.input_id, set(map(item_of, correction.parts)))


def correction_of(
    job: Job, change: Change, card: Card, final: Card, given: Given, by: str, was_sent_back: bool
) -> Correction | None:
    """None for an answer that only skips work, or has it tried again."""
    if not (verdict := given.verdict if isinstance(given, Settle) else _VERDICTS.get(type(given))):
        return None
    after = next(each for each in change.changed if each.id == card.id)
    shape, of_result = shape_of(change.team, card), shape_of(change.team, final)
    before = card.result and card.result.doubted(card.comments)
    reach, parts = _reach(card, shape, final, of_result), []
    if isinstance(given, answers.Reject) and card.kind != Kind.PLANNER:
        # To send back a done result only withdraws its corrections.
        note, shape = None if is_open(card) else before or Note([], ""), of_result
    elif proposals.is_waiting(card) and verdict == "approve":
        note = card.result
    elif after.state in (State.PASSED, State.DONE, State.WAITING_HUMAN):
        note = after.result
        parts = list(shape.meanings) if note and was_sent_back else shape.corrected(before, note)
    else:
        return None
    return Correction(
        job=job.id,
        by=by,
        verdict=verdict,
        goal=job.setup.goal,
        step=card.step,
        spans=(card.first_span, card.end_span),
        final=card.final,
        reason=card.reason,
        is_whole=not isinstance(given, Settle),
        note=note,
        meanings=shape.meanings,
        parts=parts,
        reach=reach,
    )


def _was_sent_back(db: Connection, card: Card) -> bool:
    """If so, a later job comes to the first draft, and all of this one is the human's doing."""
    earlier = history.answers(db, card.input_id)
    return any((a.card, a.verdict, a.item) == (card.id, "reject", None) for a in earlier)


def _reach(
    card: Card, shape: Shape, final: Card, of_result: Shape
) -> Literal["result", "share", "step"]:
    if shape.meanings != of_result.meanings:
        return "step"
    same_text = (card.first_span, card.end_span) == (final.first_span, final.end_span)
    return "result" if card.final or (shape.root and same_text) else "share"
