"""A result as the parts that are corrected one by one: its sections, or its fields and lists."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import orjson

from agency.flow.cards import Card
from agency.flow.corrections import Meanings
from agency.flow.notes import Note, Point
from agency.roles.fields import record, verdicts
from agency.teams.field_tree import Field, Sort, field_tree
from agency.teams.pointers import inside
from agency.teams.team import Team

_UNCHECKED = (Sort.DATE, Sort.MOMENT, Sort.LIST)
"""That a value is of any other sort shows when it is checked against its field."""


@dataclass(frozen=True)
class Shape:
    root: Field | None
    meanings: Meanings

    def means_the_same(self, part: str, earlier: Meanings) -> bool:
        """A list's items may have lost a field, but not gained one."""
        return part in earlier and set(self.meanings[part]) <= set(earlier[part])

    def points(self, note: Note | None, part: str) -> list[Point]:
        own = [p for p in (note.points if note else ()) if self._holds(part, p)]
        return list(record.flattened(record.grown(self.root, own))) if self.root else own

    def fits(self, points: Sequence[Point]) -> bool:
        checked = verdicts.within_schema(self.root, points) if self.root else points
        return all(new.doubt == old.doubt for new, old in zip(checked, points, strict=True))

    def differing(self, one: Note | None, other: Note | None) -> list[str]:
        def facts(note: Note | None, part: str) -> list[object]:
            return [
                (claim(p), p.doubt, record.status(p), bool(p.doubt) and record.is_carried(p))
                for p in self.points(note, part)
            ]

        return [part for part in self.meanings if facts(one, part) != facts(other, part)]

    def corrected(self, before: Note | None, after: Note | None) -> list[str]:
        """A note stands as a whole: another draft's points could contradict the human's."""
        parts = self.differing(before, after)
        return list(self.meanings) if parts and not self.root else parts

    def claims(self, note: Note) -> list[object]:
        """What the note says, doubted or not, but for fields that this shape lacks."""
        root = self.root
        values = [p for part in self.meanings for p in self.points(note, part)] if root else []
        others = [p for p in note.points if not (root and record.is_value(p))]
        others.sort(key=lambda point: point.section)
        return [claim(p) for p in values if record.value_of(p) is not None] + [*map(claim, others)]

    def replaced(self, card: Card, parts: Mapping[str, list[Point]]) -> Note:
        """The card's result with these parts in the place of its own."""
        note = card.result or Note([], "A human wrote it.")
        kept = [p for p in note.points if not any(self._holds(part, p) for part in parts)]
        points = kept + [replace(p, origins=[]) for given in parts.values() for p in given]
        if not self.root:
            return replace(note, points=points)
        too_few = tuple(f"{record.label(part)} has fewer than " for part in parts)
        note = replace(note, objections=[o for o in note.objections if not o.startswith(too_few)])
        return with_fields(self.root, card, note, note.points, points)

    def _holds(self, part: str, point: Point) -> bool:
        if not self.root:
            return point.section == part
        return f"{point.section}/".startswith(f"{part}/") and record.belongs(self.root, point)


def item_of(part: str) -> str:
    """What people correct as one: a field or a list, by its pointer; or "", a whole note."""
    return part if part.startswith("/") else ""


def claim(point: Point) -> object:
    said = record.value_of(point) if record.is_value(point) else point.details
    return point.section, point.text, point.spans, said


def root_of(team: Team, card: Card) -> Field | None:
    """Of the card's fields, if it holds fields. A join holds those of its step's role."""
    roles = [card.role, *(step.role for step in team.steps if step.id == card.step)]
    own = [team.roles[name] for name in roles if name in team.roles]
    schema = own[0].output if own else team.output
    return field_tree(schema) if schema else None


def shape_of(team: Team, card: Card) -> Shape:
    if root := root_of(team, card):
        return Shape(root, dict(_parts(root, "", ())))
    forms = {
        name: (
            each.style == "edits",
            each.located,
            {k: _choices(v) for k, v in each.details.items()},
        )
        for name, each in team.sections.items()
    }
    return Shape(None, {name: [orjson.dumps(form).decode()] for name, form in forms.items()})


def with_fields(
    root: Field, card: Card, note: Note, before: Sequence[Point], points: Sequence[Point]
) -> Note:
    """The objections that only repeat a field's doubt follow the doubts that are left."""
    of_fields = tuple(f"{record.label(point.section)} = " for point in before)
    own = [point for point in points if record.belongs(root, point)]
    others = [point for point in points if not record.belongs(root, point)]
    checked = verdicts.note(root, own, note.why, is_whole=card.final)
    kept = [each for each in note.objections if not each.startswith(of_fields)]
    objections = list(dict.fromkeys(kept + checked.objections))
    return replace(note, points=checked.points + others, objections=objections)


def _choices(detail: str | list[str]) -> list[str]:
    return sorted(detail) if isinstance(detail, list) else []


def _parts(field: Field, pointer: str, above: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    """A list is one part, since another reading may number its items differently."""
    for name, each in field.fields.items():
        if each.fields:
            yield from _parts(each, inside(pointer, name), (*above, each.description))
        else:
            yield inside(pointer, name), list(_meanings(each, above))


def _meanings(field: Field, above: tuple[str, ...]) -> Iterator[str]:
    here = (*above, field.name, field.description, field.sort if field.sort in _UNCHECKED else "")
    if field.is_leaf:
        yield orjson.dumps(here).decode()
    for each in [field.item] if field.item else field.fields.values():
        yield from _meanings(each, here)
