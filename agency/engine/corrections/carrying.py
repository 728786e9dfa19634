"""Answer an input's cards as people answered them before, once none of them can run.

The roles work first, and on their own results, so that a rerun sends the same prompts as before.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection

from agency.engine.corrections.choosing import Choice, Taken
from agency.engine.corrections.notices import named, notices
from agency.engine.corrections.shapes import item_of
from agency.flow import answers, proposals
from agency.flow.cards import GATE, Card, State, dependants
from agency.flow.change import Change, clear_setbacks
from agency.flow.corrections import restate
from agency.flow.notes import Note, Passage
from agency.roles.fields import record
from agency.store import cards
from agency.store.jobs import Job
from agency.store.reruns import carryovers, corrections
from agency.store.reruns.corrections import Found
from agency.teams.parts import USER, Kind, MessageType


class _Amendment(NamedTuple):
    card: Card
    note: Note | None
    approval: Found | None
    changed: dict[str, Found]
    """By part."""


def carry_over(db: Connection, job: Job, idle: Collection[int]) -> Change | None:
    """The inputs must be locked."""
    if not (corrections.apply_to(job) and corrections.came_before(db, job.id)):
        return None
    if not (found := corrections.find(db, job, idle)):
        return None
    change, told = Change(job.setup.team, cards.ids_on_demand(db)), {}
    boards: dict[int, list[Card]] = {input_id: [] for input_id in found}
    for card in cards.of_inputs(db, found):
        boards[card.input_id].append(card)
    for input_id, own in boards.items():
        seen = {passage for card in own for run in card.runs for passage in run.passages}

        def still_stands(passage: Passage, seen: set[Passage] = seen) -> bool:
            return passage in seen or corrections.is_in_library(db, job.id, passage)

        choice = Choice(change.team, job.setup.goal, own, found[input_id], still_stands)
        told[input_id] = notices(choice, amend(change, choice))
    carryovers.write(db, job.id, told)
    return change if change.changed else None


def amend(change: Change, choice: Choice) -> dict[int, dict[str, Taken]]:
    """Returns what each card takes from corrections. A second go changes nothing."""
    own = choice.cards
    taken = {card.id: choice.taken(card) for card in own if _holds_a_result(card)}
    due = [a for card in own if (a := _amendment(choice, card, taken.get(card.id, {})))]
    causes = [a.card for a in due if a.changed.keys() - set(choice.settled(a.card))]
    again = {card.id: card for card in dependants(causes, own) if card.code != "skipped"}
    for card in again.values():
        answers.start_over(change, card, "A human's correction changed what it depends on.")
    for each in due:
        if each.card.id not in again:
            _answer(change, each, own)
    if _replaces_the_note(choice):
        answered = {card.id for card in change.changed}
        for card in own:
            if card.code == "unconfirmed" and not card.final and card.id not in answered:
                clear_setbacks(card := change.edit(card))
                change.decide(card, State.PASSED, "A human's result takes the place of this one.")
    return taken


def _holds_a_result(card: Card) -> bool:
    at_rest = card.state in (State.PASSED, State.DONE, State.WAITING_HUMAN)
    return at_rest and card.kind != Kind.PLANNER


def _amendment(choice: Choice, card: Card, taken: Mapping[str, Taken]) -> _Amendment | None:
    has_passed_its_gate = card.gate and card.state == State.PASSED
    if has_passed_its_gate or card.state not in (State.PASSED, State.WAITING_HUMAN):
        return None
    shape, note = choice.shapes[card.id], card.result
    if taken:
        note = shape.replaced(card, {part: each.points for part, each in taken.items()})
        if not shape.root and taken.keys() == shape.meanings.keys():
            note = replace(next(iter(taken.values())).note, points=note.points)
    approval = choice.approval(card, note) if taken or card.needs_human else None
    if card.needs_human and not (approval or card.final):
        approval = choice.approval(card, card.result)
    # The work of a card that stopped is not reviewed, so only a human's word on all of it will do.
    if card.state == State.WAITING_HUMAN and card.code != GATE and not (approval and note):
        return None
    note = note.approved() if note and approval else note
    changed = {
        part: source
        for part in shape.differing(card.result, note)
        if (source := taken[part].source if part in taken else approval)
    }
    if not (changed or (approval and card.needs_human)):
        return None
    return _Amendment(card, note, approval, changed)


def _answer(change: Change, amendment: _Amendment, own: Sequence[Card]) -> None:
    card, note, approval, changed = amendment
    first = len(change.messages)
    if approval:
        others = own if proposals.is_waiting(card) else []
        answers.answer(change, replace(card, result=note), answers.Approve(), others)
    else:
        assert note
        # A field's doubt is among the objections of the card that answers for it.
        doubts = [p.doubt for p in note.points if p.doubt and not record.is_value(p)]
        restate(change, card, note, doubts, "A human's correction was carried over.")
    change.messages[first:] = [each for each in change.messages[first:] if each.sender != USER]
    signed = {(source, item_of(part)): None for part, source in changed.items()}
    if approval and approval not in changed.values():
        signed[approval, ""] = None
    for source, key in signed:
        answer = source.answer
        change.send(
            card,
            MessageType.REVIEW,
            USER,
            card.role,
            verdict=answer.verdict,
            item=f"{named(answer, key)} in {answer.job}",
            by=answer.by,
            job=answer.job,
            seen=card.version,
        )


def _replaces_the_note(choice: Choice) -> bool:
    """Whether a human has accepted a whole note, so that no doubt on its sources matters."""
    shape, sources = choice.shapes[choice.final.id], [t.source for t in choice.result.values()]
    is_whole = not shape.root and len(sources) == len(shape.meanings) > 0
    return is_whole and all(
        not each.is_own and (each.is_done or (each.answer.final and each.answer.is_whole))
        for each in sources
    )
