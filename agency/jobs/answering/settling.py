"""A human's answer to one point or field of a card. The card's other doubts still stand."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from agency.engine.corrections.shapes import with_fields
from agency.errors import AgencyError
from agency.flow import answers
from agency.flow.cards import GATE, Card, State, dependants
from agency.flow.change import Change
from agency.flow.corrections import Verdict, restate
from agency.flow.notes import Note, Point
from agency.jobs.answering import editing, field_editing
from agency.jobs.answering.editing import Desk
from agency.roles.fields import record, verdicts
from agency.teams.field_tree import Field
from agency.teams.parts import Kind
from agency.teams.pointers import inside

LONGEST_NAME = 60
_APPROVED = {"flag": record.Status.APPROVED.value}


@dataclass(frozen=True)
class Settle:
    verdict: Verdict
    item: str
    """What people call the point or field."""
    note: Note
    """The card's result, as the answer leaves it."""


def refusal(card: Card) -> str | None:
    """Until its review is over, a card's points that carry no doubt are not confirmed either."""
    reviewed = card.state == State.PASSED or card.code == GATE
    if card.result and reviewed and not card.work and card.kind != Kind.PLANNER:
        return None
    return f"{card.name} has no points that can be settled one by one. Answer the whole card."


def addressed(desk: Desk) -> dict[str, Point]:
    """The card's points, by their JSON Pointers into the form that a human edits."""
    points, counts = {}, Counter[str]()
    for point in desk.points:
        own = inside(inside("", point.section), counts[point.section])
        points[point.section if record.is_value(point) else own] = point
        counts[point.section] += 1
    return points


def settled(desk: Desk, at: str, verdict: Verdict, given: Any = None) -> Settle:
    """To reject is to drop the point or empty the field. `given` is the item, for an edit."""
    if reason := refusal(desk.card):
        raise AgencyError(reason)
    points: dict[str, Point | None] = dict(addressed(desk))
    old, root = points.get(at), desk.root
    if root and record.belongs(root, Point(at, "", [])) and (old or verdict == "edit"):
        points[at], item = _field(desk, root, at, old, verdict, given), record.label(at)
    elif old and not root:
        points[at] = _point(desk, old, verdict, given)
        item = f"“{old.text[:LONGEST_NAME]}{'…' * (len(old.text) > LONGEST_NAME)}”"
    else:
        raise AgencyError(f"{desk.card.name} has nothing at {at!r}.")
    kept = [point for point in points.values() if point]
    if old and verdict == "reject":
        editing.check_least(desk, old.section, kept)
    assert desk.card.result
    note = replace(desk.card.result, points=kept)
    if root:
        note = with_fields(root, desk.card, note, desk.points, kept)
    return Settle(verdict, item, note)


def _point(desk: Desk, old: Point, verdict: Verdict, given: Any) -> Point | None:
    if verdict == "edit":
        [point] = editing.points_from(desk, {old.section: [given]})
        return point
    return replace(old, doubt=None) if verdict == "approve" else None


def _field(
    desk: Desk, root: Field, at: str, old: Point | None, verdict: Verdict, given: Any
) -> Point | None:
    if old and verdict == "approve":
        point = replace(old, doubt=None, details=record.details(old) | _APPROVED)
        if fault := verdicts.fitted(root.at(at), point).doubt:
            raise AgencyError(f"{record.label(at)} cannot be approved. {fault} Edit or reject it.")
        return point
    if verdict == "edit" and not (isinstance(given, dict) and "value" in given):
        raise AgencyError('Give the field as {"value": ..., "cites": [SPAN]}.')
    if verdict == "reject" or given["value"] is None:
        return field_editing.emptied(root, at)
    return field_editing.value_from(desk, root.at(at), given, at, old)


def settle(change: Change, card: Card, given: Settle, others: Sequence[Card]) -> None:
    doubted = [point for point in given.note.points if point.doubt]
    doubts = [verdicts.objection(p) if record.is_value(p) else str(p.doubt) for p in doubted]
    restate(change, card, given.note, doubts, f"A human settled {given.item}.")
    for dependant in dependants([card], [each for each in others if each.code != "skipped"]):
        answers.start_over(change, dependant, f"{card.name}, which it depends on, has changed.")
