"""What waits for a human, and the human's answers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from sqlalchemy import Connection

from agency.documents import Document
from agency.errors import AgencyError
from agency.flow import answers
from agency.flow.cards import Card
from agency.flow.change import Change
from agency.flow.notes import Point
from agency.jobs.system import System
from agency.models.text import storable
from agency.store import cards, commit, documents, history, inputs, jobs
from agency.store.cards import Ready
from agency.store.history import Place


@dataclass(frozen=True)
class Item:
    place: Place
    card: Card


class _Edited(BaseModel):
    text: str = Field(pattern=r"\S")
    cites: list[int] = Field(min_length=1)


def items(system: System, job_id: str | None) -> list[Item]:
    def load(db: Connection) -> list[Item]:
        places = history.waiting_for_human(db, job_id)
        found = {card.id: card for card in cards.load(db, [place.card for place in places])}
        return [Item(place, found[place.card]) for place in places]

    return system.do(load)


def draft(system: System, card_id: int) -> tuple[dict[str, Any], dict[int, str]]:
    """The card's result in the form that `edited` reads, and the spans that go with it."""
    card, sections, document = system.do(_with_context, card_id)
    points = card.result.doubted(card.comments).points if card.result else []
    cited = sorted({span for point in points for span in point.spans})
    shown = cited if card.needs and cited else range(card.first_span, card.end_span)
    form = {
        name: [
            {"text": p.text, "cites": [span + 1 for span in p.spans]}
            | ({"doubt": p.doubt} if p.doubt else {})
            for p in points
            if p.section == name
        ]
        for name in sections
    }
    return form, {span + 1: document.quote(span) for span in shown} if document else {}


def edited(system: System, card_id: int, content: bytes) -> answers.Edit:
    _, sections, document = system.do(_with_context, card_id)
    try:
        form = TypeAdapter(dict[str, list[_Edited]]).validate_python(json.loads(content))
    except ValidationError as error:
        problem = error.errors()[0]
        place = "/".join(map(str, problem["loc"]))
        raise AgencyError(f"The edit is not valid at /{place}: {problem['msg']}.") from None
    except ValueError as error:
        raise AgencyError(f"The edit is not valid JSON: {error}.") from None
    if unknown := form.keys() - sections.keys():
        raise AgencyError(f"There is no section {min(unknown)!r}. Use {', '.join(sections)}.")
    count = len(document.spans) if document else 0
    points = []
    for name, least in sections.items():
        if len(form.get(name, [])) < least:
            raise AgencyError(f"The section {name!r} needs {least} or more items.")
        for item in form.get(name, []):
            if not all(1 <= number <= count for number in item.cites):
                raise AgencyError(f"{item.text!r} must cite spans from 1 to {count}.")
            spans = sorted({number - 1 for number in item.cites})
            points.append(Point(name, " ".join(storable(item.text).split()), spans))
    return answers.Edit(points)


def answer(system: System, card_ids: Sequence[int], given: answers.Answer) -> list[Place]:
    """Returns the cards that were answered: those that still waited for a human."""
    places = [system.do(history.place, card_id) for card_id in dict.fromkeys(card_ids)]
    for card in system.do(cards.load, card_ids):  # Before any is answered.
        if card.needs_human and (reason := answers.refusal(card, given)):
            raise AgencyError(reason)
    answered = []
    # An input's answers share a transaction, so that its merge runs again only once.
    for _, same_input in groupby(sorted(places, key=_input), _input):
        taken, ready = system.do(_answer, list(same_input), given)
        system.dispatch(ready)
        answered += taken
    return answered


def _input(place: Place) -> int:
    return place.input_id


def _answer(
    db: Connection, places: list[Place], given: answers.Answer
) -> tuple[list[Place], list[Ready]]:
    job, input_id = jobs.load(db, places[0].job), places[0].input_id
    if jobs.summary(db, job.id).state == "cancelled":
        raise AgencyError(f"{job.id} was cancelled, so its cards take no answers.")
    cards.lock(db, [card.id for card in cards.of_inputs(db, [input_id])])
    taken, ready = [], []
    for place in places:
        own = cards.of_inputs(db, [input_id])
        card = next(card for card in own if card.id == place.card)
        if card.needs_human:
            change = Change(job.setup.team)
            answers.answer(change, card, given, own)
            jobs.tally(db, job.id, inputs.reopen(db, [input_id]))
            ready += commit.apply(db, job, change)
            taken.append(place)
    return taken, ready


def _with_context(db: Connection, card_id: int) -> tuple[Card, dict[str, int], Document | None]:
    """The card, the least number of items in each section, and the document."""
    place = history.place(db, card_id)
    [card] = cards.load(db, [card_id])
    sections = jobs.load(db, place.job).setup.team.sections
    least = {name: section.least for name, section in sections.items()}
    return card, least, documents.read(db, place.document)
