"""A note of typed values as users get it: the record, and what is known of each field."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from agency.flow.notes import Note, Point
from agency.roles.fields import record, verdicts
from agency.roles.fields.record import Status, Tree
from agency.teams.field_tree import Field
from agency.teams.pointers import inside


@dataclass(frozen=True)
class Leaf:
    pointer: str
    field: Field
    point: Point | None

    @property
    def status(self) -> Status:
        return record.status(self.point) if self.point else Status.NOT_FOUND

    @property
    def value(self) -> Any:
        return record.value_of(self.point) if self.point and not self.point.doubt else None

    @property
    def candidates(self) -> list[dict[str, Any]]:
        return record.candidates(self.point) if self.point and self.point.doubt else []

    def as_json(self) -> dict[str, Any]:
        original = record.details(self.point)["original"] if self.point else None
        known = {"status": self.status.value, "original": original or None}
        if self.point and self.point.doubt:
            known |= {"candidates": [each["value"] for each in self.candidates]}
            known |= {"reason": self.point.doubt}
        return known


class Extracted:
    def __init__(self, root: Field, note: Note) -> None:
        self._root = root
        self.leaves: list[Leaf] = []
        own = [point for point in note.points if record.belongs(root, point)]
        # Not even a human's approval lets a value through that breaks the schema or has no source.
        fit = verdicts.within_schema(root, own)
        self.warnings = [verdicts.objection(p) for p in fit if p.doubt]
        self.output = self._value(root, record.grown(root, fit), "")

    def delivered(self) -> list[tuple[str, Point]]:
        given = (leaf for leaf in self.leaves if leaf.value is not None)
        return [(leaf.pointer, leaf.point) for leaf in given if leaf.point]

    def statuses(self) -> dict[str, dict[str, Any]]:
        return {leaf.pointer: leaf.as_json() for leaf in self.leaves}

    def columns(self) -> list[list[Leaf]]:
        """The leaves under each of the schema's own leaves: several, for a field in a list."""
        by_field = defaultdict(list)
        for leaf in self.leaves:
            for _, field in leaf.field.leaves():
                by_field[id(field)].append(leaf)
        return [by_field[id(field)] for _, field in self._root.leaves()]

    def _value(self, field: Field, tree: Tree, pointer: str) -> Any:
        if field.item:
            # Items that are withheld whole come last, so that the list can end before them.
            items = sorted(tree, key=_is_withheld) if isinstance(tree, list) else []
            values = [self._value(field.item, t, inside(pointer, n)) for n, t in enumerate(items)]
            if not items:
                self.leaves.append(Leaf(pointer, field, None))
            kept = [v for v, item in zip(values, items, strict=True) if not _is_withheld(item)]
            return kept or (None if field.nullable or field.schema.get("minItems") else [])
        if field.fields:
            branches = tree if isinstance(tree, dict) else {}
            filled = {
                name: self._value(each, branches.get(name), inside(pointer, name))
                for name, each in field.fields.items()
            }
            return None if field.nullable and _is_withheld(tree) else filled
        self.leaves.append(Leaf(pointer, field, tree if isinstance(tree, Point) else None))
        return self.leaves[-1].value


def _is_withheld(tree: Tree) -> bool:
    return all(p.doubt or record.value_of(p) is None for p in record.flattened(tree))
