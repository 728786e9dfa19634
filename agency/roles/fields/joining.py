"""Join the records of a document's parts, with no model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from agency.flow.notes import MOST_SPANS, Note, Point, in_order
from agency.roles.fields import record, verdicts
from agency.roles.fields.items import same_items
from agency.roles.fields.record import Status, Tree, identity
from agency.teams.field_tree import Field, Sort, field_tree
from agency.teams.pointers import inside
from agency.teams.team import Team


@dataclass
class Joined:
    points: list[Point] = field(default_factory=list)
    open: dict[str, list[Point]] = field(default_factory=dict)
    """By pointer, the summaries and choices that have yet to become one."""


def join(root: Field, points: Sequence[Point]) -> Joined:
    """Each point's origin is the card of its part."""
    parts: dict[int, list[Point]] = {}
    for point in points:
        parts.setdefault(point.origins[0], []).append(record.marked(point, carried=True))
    joined = Joined()
    tree = _join(root, [record.grown(root, part) for part in parts.values()], "", joined.open)
    joined.points = list(record.flattened(tree))
    return joined


def without_a_model(team: Team, note: Note) -> Note:
    """Of the parts' values, summaries are put one after another, and different choices conflict."""
    for schema in filter(None, (team.output, *(role.output for role in team.roles.values()))):
        root = field_tree(schema)
        own = [point for point in note.points if record.belongs(root, point) and point.origins]
        if not own:
            continue
        joined = join(root, own)
        points = [
            replace(_settled(root, joined.open.get(point.section, [point])), origins=[])
            for point in joined.points
        ]
        others = [p for p in note.points if not (record.belongs(root, p) and p.origins)]
        whole = verdicts.note(root, points, note.why, is_whole=False)
        objections = note.objections + whole.objections
        note = replace(note, points=others + whole.points, objections=objections)
    return note


def _settled(root: Field, points: list[Point]) -> Point:
    pointer = points[0].section
    if len(points) == 1:
        return points[0]
    if root.at(pointer).sort != Sort.SUMMARY:
        return record.marked(record.in_conflict(points), carried=False)
    spans = in_order(span for point in points for span in point.spans)
    return record.value_point(pointer, " ".join(point.text for point in points), spans)


def _join(field: Field, trees: list[Any], pointer: str, open: dict[str, list[Point]]) -> Tree:
    if len(trees) == 1:
        return cast(Tree, trees[0])
    if field.item:
        return [
            _join(field.item, same, inside(pointer, index), open)
            for index, same in enumerate(same_items(trees))
        ]
    if field.fields:
        return {
            name: _join(each, branches, inside(pointer, name), open)
            for name, each in field.fields.items()
            if (branches := [tree[name] for tree in trees if name in tree])
        }
    # A human's word goes first, and a value that was rejected gives way to any other.
    points = (
        [p for p in trees if record.status(p) == Status.EDITED and record.value_of(p) is not None]
        or [p for p in trees if p.spans and record.status(p) != Status.UNCONFIRMED]
        or trees[:1]
    )
    by_value: dict[Any, list[Point]] = {}
    for point in points:
        by_value.setdefault(identity(record.value_of(point)), []).append(point)
    distinct = [_one(same) for same in by_value.values()]
    if len(distinct) == 1:
        return distinct[0]
    if field.is_literal or any(record.status(p) == Status.CONFLICT for p in distinct):
        return record.marked(record.in_conflict(distinct), carried=False)
    sound = [point for point in distinct if not point.doubt] or distinct[:1]
    if len(sound) > 1:
        open[pointer] = [replace(point, section=pointer) for point in sound]
    return sound[0]


def _one(same: list[Point]) -> Point:
    """One point for an equal value. A plain mention vouches for a doubtful one."""
    if conflicts := [point for point in same if record.status(point) == Status.CONFLICT]:
        return record.in_conflict(conflicts)
    best, *others = [point for point in same if not point.doubt] or same[:1]
    spans = set(best.spans)
    for other in others:
        if len(spans | set(other.spans)) <= MOST_SPANS:
            spans.update(other.spans)
    return replace(best, spans=in_order(spans))
