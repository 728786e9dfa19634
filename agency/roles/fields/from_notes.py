"""Fill in fields from the passages that other roles' points cite."""

from dataclasses import replace
from itertools import accumulate
from typing import Any

from agency.documents import Document
from agency.documents.document import Span
from agency.flow import plans
from agency.flow.notes import Cite, Note, Point, in_order
from agency.flow.outcomes import Outcome, Split
from agency.roles.background import earlier_results
from agency.roles.brief import Ask, Brief, why
from agency.roles.fields import filling, record, verdicts
from agency.roles.fields.asking import fields_form
from agency.roles.fields.reading import Reading
from agency.roles.fields.worker import LEAST_ROOM, no_room
from agency.roles.source import Source, numbered
from agency.teams.field_tree import Field


def prepare(brief: Brief, root: Field, parts: Note) -> Ask | Outcome:
    source, wanted = brief.source, filling.everything(root)
    form = fields_form(brief.role, filling.named(wanted))
    room = brief.cast.room(brief.card).less(form.tokens)
    if room.prompt < LEAST_ROOM:
        return no_room()
    sound = [point for _, point in parts.confirmed()]
    sizes = [
        sum(map(source.size_of, {c for p in sound if need.id in p.origins for c in p.spans}))
        for need in brief.needs
    ]
    if len(sizes) > 1 and sum(sizes) > room.first_draft:
        return Split(plans.pack(range(len(sizes)), sizes, room.first_draft))
    cites = in_order(cite for point in sound for cite in point.spans)
    own = [cite for cite in cites if isinstance(cite, int)]

    def conclude(reply: dict[str, Any]) -> Outcome:
        if len(own) == len(cites):
            points = filling.points_of(root, wanted, reply, Reading(source, own))
        else:
            reading = Reading(_as_one_text(source, cites), range(len(cites)))
            points = [_restored(p, cites) for p in filling.points_of(root, wanted, reply, reading)]
        note = verdicts.note(root, points, why(reply), brief.card.final)
        return verdicts.outcome(brief, replace(note, gaps=parts.gaps))

    return Ask(
        [
            "Text:",
            own,
            numbered(source.quotes(cites[len(own) :]), len(own) + 1),
            earlier_results(brief, room.first_draft - sum(sizes)),
            f"{brief.assignment()}\nWrite summaries in {brief.language}.",
            verdicts.rework(brief, cites),
            brief.correction(),
        ],
        conclude,
        form,
    )


def _as_one_text(source: Source, cites: list[Cite]) -> Source:
    texts = [source.document.quote(c) if isinstance(c, int) else c.text for c in cites]
    starts = accumulate((len(text) + 3 for text in texts), initial=0)
    spans = [Span(at, at + len(text), None) for at, text in zip(starts, texts, strict=False)]
    unsure = [index for index, cite in enumerate(cites) if source.is_unsure(cite)]
    return Source(Document("\n¶\n".join(texts), spans, source.document.language, unsure=unsure))


def _restored(point: Point, cites: list[Cite]) -> Point:
    """With its rivals' spans among its own, since a rival can hold only the input's."""
    found = record.candidates(point)
    spans = in_order(cites[index] for each in found for index in each["spans"])
    rivals: list[dict[str, Any]] = [each | {"spans": []} for each in found[1:]]
    return replace(point, spans=spans, details=record.details(point) | {"rivals": rivals})
