"""The aggregator with a schema. Code joins values; a model only makes one of several opinions."""

from dataclasses import replace
from typing import Any

from agency.checks import best_support
from agency.flow import plans
from agency.flow.notes import MOST_SPANS, Note, Point, in_order
from agency.flow.outcomes import Failed, Forwarded, Malformed, Outcome, Split
from agency.models.tokens import NUMBER_TOKENS, estimate_tokens
from agency.roles import by_code
from agency.roles.brief import Ask, Brief, RoleKind, one_line, why
from agency.roles.fields import filling, from_notes, joining, record, verdicts
from agency.roles.fields.asking import fields_form
from agency.roles.fields.reading import supported
from agency.roles.fields.record import Status, identity, value_of
from agency.roles.source import numbered
from agency.teams.field_tree import Sort, field_tree
from agency.teams.parts import USER, Kind


def prepare(brief: Brief) -> Ask | Outcome:
    root = field_tree(brief.role.output or {})
    gathered = by_code.join(brief)
    if isinstance(gathered, Failed):
        return gathered
    parts = gathered.note
    if not all(record.belongs(root, point) for point in parts.points):
        return from_notes.prepare(brief, root, parts)

    joined = joining.join(root, parts.points)
    options = joined.open
    if any(entry.author == USER for entry in brief.entries):  # It may say which value is right.
        conflicts = (p for p in joined.points if record.status(p) == Status.CONFLICT)
        options = options | {point.section: _rivals(point) for point in conflicts}

    def note(decided: dict[str, Point], reason: str) -> Note:
        points = [decided.get(point.section, point) for point in joined.points]
        is_whole = brief.spans == brief.whole_text
        return replace(verdicts.note(root, points, reason, is_whole), gaps=parts.gaps)

    if not options:
        return Forwarded(note({}, parts.why))
    lines = [point for points in options.values() for point in points]
    form = fields_form(brief.role, filling.named({at: root.at(at) for at in options}))
    room = brief.cast.room(brief.card).less(form.tokens).first_draft
    sizes = [sum(_size(p) for p in lines if need.id in p.origins) for need in brief.needs]
    groups = plans.merge_groups(sizes, room, len(sizes))
    if len(groups) > 1:
        return Split(groups)

    def conclude(reply: dict[str, Any]) -> Outcome:
        disputed = {filling.meant(each["field"], [*options]) for each in reply["contradictions"]}
        decided = {}
        for pointer, points in options.items():
            given = reply["fields"][record.label(pointer)] or {"value": None}
            if root.at(pointer).sort != Sort.SUMMARY:
                decided[pointer] = _chosen(points, None if pointer in disputed else given["value"])
            elif text := one_line(given["value"] or ""):
                decided[pointer] = _summary(brief, points, text)
            else:
                return Malformed(f'"{record.label(pointer)}" needs one summary of its lines.')
        return verdicts.outcome(brief, note(decided, why(reply)))

    return Ask(
        [
            "What the parts of the text gave, in the text's order:",
            numbered([record.line(point) for point in lines]),
            f"{brief.assignment()}\nWrite summaries in {brief.language}.",
            verdicts.rework(brief, []),
            brief.correction(),
        ],
        conclude,
        form,
        guide_first=brief.keeps_guide_first,
    )


def _size(point: Point) -> int:
    return estimate_tokens(record.line(point)) + NUMBER_TOKENS


def _rivals(point: Point) -> list[Point]:
    shared = record.passages([point])
    return [
        record.value_point(point.section, each["value"], each["spans"] + shared, each["original"])
        for each in record.candidates(point)
    ]


def _chosen(points: list[Point], value: Any) -> Point:
    """Only a value that one of the parts gave has spans to stand on."""
    same = (point for point in points if identity(value_of(point)) == identity(value))
    return next(same, None) or record.marked(record.in_conflict(points), carried=False)


def _summary(brief: Brief, points: list[Point], text: str) -> Point:
    spans = in_order(span for point in points for span in point.spans)
    kept = best_support(text, brief.source.quotes(spans), MOST_SPANS)
    point = record.value_point(points[0].section, text, [spans[index] for index in kept])
    return supported(point, brief.source)


KIND = RoleKind(Kind.AGGREGATOR, lambda team, name: None, prepare)
