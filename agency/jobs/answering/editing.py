"""A card's result in the form that a human edits, and the way back from it."""

import json
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from sqlalchemy import Connection

from agency.documents import Document
from agency.engine.corrections.shapes import root_of
from agency.errors import AgencyError
from agency.flow import answers
from agency.flow.cards import Card
from agency.flow.notes import Cite, Passage, Point, in_order
from agency.jobs.answering import field_editing
from agency.jobs.system import System
from agency.roles.edits import extent
from agency.roles.fields import record
from agency.roles.sections import OLD
from agency.store import cards, documents, history, jobs
from agency.teams.field_tree import Field as FieldTree
from agency.teams.parts import Kind, Section
from agency.teams.team import Team
from agency.text import storable

VERSION = "@version"
_FIXES = {"too_short": "cite at least one span", "string_pattern_mismatch": "write some text"}


class _Edited(BaseModel):
    model_config = ConfigDict(extra="allow")

    text: str = Field(pattern=r"\S")
    cites: list[int] = Field(min_length=1)


@dataclass(frozen=True)
class Desk:
    """A card with all that a human may cite for it, numbered from 1: the input's spans first."""

    card: Card
    team: Team
    document: Document | None
    cites: list[Cite]

    def number(self, cite: Cite) -> int:
        own = len(self.document.spans) if self.document else 0
        return 1 + (cite if isinstance(cite, int) else self.cites.index(cite, own))

    def numbers(self, point: Point) -> list[int]:
        return list(map(self.number, point.spans))

    def cited(self, text: str, numbers: list[int]) -> list[Cite]:
        if not all(1 <= number <= len(self.cites) for number in numbers):
            raise AgencyError(f"{text!r} must cite spans from 1 to {len(self.cites)}.")
        return in_order(self.cites[number - 1] for number in numbers)

    def quote(self, number: int) -> str:
        cite = self.cites[number - 1]
        assert self.document
        return self.document.quote(cite) if isinstance(cite, int) else cite.text

    @property
    def points(self) -> list[Point]:
        """With the comments that stand against them. Fields are numbered as the record has them."""
        card = self.card
        points = card.result.doubted(card.comments).points if card.result else []
        if not (root := self.root):
            return points
        own = [point for point in points if record.belongs(root, point)]
        others = [point for point in points if not record.belongs(root, point)]
        return [*record.flattened(record.grown(root, own)), *others]

    @property
    def sections(self) -> dict[str, Section]:
        return self.team.sections_of(self.card.role) or self.team.sections

    @property
    def root(self) -> FieldTree | None:
        return root_of(self.team, self.card)


def diff(system: System, card_id: int) -> str | None:
    """Of a card that holds code."""
    work = system.do(desk_of, card_id).card.work
    return work.patch if work else None


def draft(system: System, card_id: int) -> tuple[dict[str, Any], dict[int, str]]:
    """The card's result in the form that `edited` reads, and the spans that go with it."""
    desk = system.do(desk_of, card_id)
    form, spans = draft_of(desk)
    return form | {VERSION: desk.card.version}, spans


def draft_of(desk: Desk) -> tuple[dict[str, Any], dict[int, str]]:
    card, points = desk.card, desk.points
    shown = {number for point in points for number in desk.numbers(point)}
    if desk.document and not (card.needs and shown):
        shown.update(range(card.first_span + 1, card.end_span + 1))
        shown.update(range(len(desk.document.spans) + 1, len(desk.cites) + 1))
    if desk.root:  # A value that is missing may stand anywhere in the card's text.
        shown.update(range(card.first_span + 1, card.end_span + 1))
        quotes = {number: desk.quote(number) for number in sorted(shown)}
        return field_editing.draft(desk, desk.root, points), quotes
    form: dict[str, list[Any]] = {name: [] for name in desk.sections}
    for p in points:
        form.setdefault(p.section, []).append(
            {"text": p.text, **(p.details or {}), "cites": desk.numbers(p)}
            | ({"doubt": p.doubt} if p.doubt else {})
        )
    return form, {number: desk.quote(number) for number in sorted(shown)}


def edited(system: System, card_id: int, content: bytes) -> tuple[answers.Edit, dict[int, int]]:
    """With the card's version, if the form says which one it was made from."""
    try:
        form = json.loads(content)
    except ValueError as error:
        raise AgencyError(
            f"The edit is not valid JSON: {error}. Start from what `agency inbox show` prints."
        ) from None
    version = form.pop(VERSION, None) if isinstance(form, dict) else None
    seen = {card_id: version} if isinstance(version, int) else {}
    return edit_from(system.do(desk_of, card_id), form), seen


def edit_from(desk: Desk, form: object) -> answers.Edit:
    if desk.card.work or desk.card.kind == Kind.PLANNER:
        return answers.Edit([])  # The flow refuses it, and says what to do instead.
    if desk.root:
        return answers.Edit(field_editing.edited(desk, desk.root, form))
    points = points_from(desk, form)
    for name in desk.sections:
        check_least(desk, name, points)
    return answers.Edit(points)


def points_from(desk: Desk, form: object) -> list[Point]:
    """`form` has a list of items for some of the sections."""
    try:
        items = TypeAdapter(dict[str, list[_Edited]]).validate_python(form)
    except ValidationError as error:
        problem = error.errors()[0]
        place = "/".join(map(str, problem["loc"]))
        fix = _FIXES.get(problem["type"], problem["msg"])
        raise AgencyError(f"The edit is not valid at /{place}: {fix}.") from None
    known = desk.team.sections
    if unknown := items.keys() - known.keys():
        raise AgencyError(f"There is no section {min(unknown)!r}. Use {', '.join(known)}.")
    return [_point(desk, name, item) for name in known for item in items.get(name, [])]


def check_least(desk: Desk, name: str, points: list[Point]) -> None:
    least = desk.sections[name].least if name in desk.sections else 0
    if sum(point.section == name for point in points) < least:
        raise AgencyError(f"The section {name!r} needs {least} or more items.")


def _point(desk: Desk, name: str, item: _Edited) -> Point:
    section, given = desk.team.sections[name], item.model_extra or {}
    details = {}
    for key, choices in ({OLD: ""} if section.style == "edits" else section.details).items():
        value = given.get(key)
        if not isinstance(value, str) or (isinstance(choices, list) and value not in choices):
            wanted = " or ".join(choices) if isinstance(choices, list) else "some text"
            raise AgencyError(f"{item.text!r} needs {key!r}: {wanted}.")
        details[key] = storable(value)
    text = " ".join(storable(item.text).split())
    point = Point(name, text, desk.cited(text, item.cites), details=details or None)
    if section.style == "edits" and desk.document:
        # An edit names the span that it changes first.
        point = replace(point, spans=[desk.cites[number - 1] for number in item.cites])
        if not extent(desk.document, point):
            raise AgencyError(f"{details[OLD]!r} must stand once in span {item.cites[0]}.")
    return point


def desk_of(db: Connection, card_id: int) -> Desk:
    place = history.place(db, card_id)
    [card] = cards.load(db, [card_id])
    document = documents.read(db, place.document)
    notes = [each.result for each in (card, *cards.load(db, card.needs)) if each.result]
    passages = [passage for run in card.runs for passage in run.passages]
    passages += [
        c for note in notes for p in note.points for c in p.spans if isinstance(c, Passage)
    ]
    cites = [*range(len(document.spans) if document else 0), *in_order(passages)]
    return Desk(card, jobs.load(db, place.job).arm(place.canary).setup.team, document, cites)
