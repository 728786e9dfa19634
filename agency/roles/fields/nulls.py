"""The second search: how the nulls are asked for, and where its values go in the record."""

from collections.abc import Sequence
from dataclasses import replace

from agency.flow.notes import Point
from agency.roles.fields import record
from agency.roles.fields.filling import Wanted, item_of
from agency.roles.fields.items import Items
from agency.roles.fields.record import Status, Tree, value_of
from agency.teams.field_tree import Field
from agency.teams.pointers import inside, steps

MOST_BY_NAME = 30
"""Of the nulls in list items. Naming more to each part of a text would cost its size squared."""
UNPLACED = "The second search found it, but for no single item of the list."


def by_name(root: Field, known: Sequence[Point]) -> Wanted | None:
    """Each null, with a description that says where it belongs. None if they are too many."""
    holes = _holes(root, known)
    if sum(bool(item_of(root, pointer)) for pointer in holes) > MOST_BY_NAME:
        return None
    wanted = {}
    by_parent: dict[str, list[Point]] = {}
    for point in known:
        by_parent.setdefault(item_of(root, point.section), []).append(point)
    for pointer in holes:
        path = root.path(pointer)
        about = [field.description for field in reversed(path)]
        if item := item_of(root, pointer):
            siblings = ", ".join(record.shown(value_of(p)) for p in by_parent.get(item, [])[:3])
            about = [path[-1].description, f"Only for the item with {siblings}"]
        wanted[pointer] = replace(path[-1], description=". ".join(filter(None, about)))
    return wanted


def by_field(root: Field, known: Sequence[Point]) -> Wanted:
    """The outermost fields that hold a null. The request is no longer for a longer list."""
    missing: dict[str, dict[str, None]] = {}
    for pointer in _holes(root, known):
        inner = missing.setdefault(steps(pointer)[0], {})
        if item_of(root, pointer):
            inner[root.at(pointer).name] = None
    wanted = {}
    for name, inner in missing.items():
        field = root.fields[name]
        only = f"Only items for which the text gives {' or '.join(inner)}" * bool(inner)
        about = ". ".join(filter(None, (field.description, only)))
        wanted[inside("", name)] = replace(field, description=about)
    return wanted


def filled_in(root: Field, known: Sequence[Point], found: Sequence[Point]) -> list[Point]:
    """The known record, with what was found for `by_field` in the place of its nulls."""
    return list(record.flattened(_filled(record.grown(root, known), record.grown(root, found))))


def _holes(root: Field, known: Sequence[Point]) -> list[str]:
    return list(record.holes(root, record.grown(root, known)))


def _filled(known: Tree, found: Tree, in_item: bool = False) -> Tree:
    if isinstance(known, dict) and isinstance(found, dict):
        return known | {key: _filled(known.get(key), each, in_item) for key, each in found.items()}
    if isinstance(known, list) and isinstance(found, list):
        items, index = list(known), Items(known)
        for item in found:
            places = index.agreeing_with(item)
            if len(places) == 1:
                items[places[0]] = _filled(items[places[0]], item, in_item=True)
            elif not any(_filled(known[place], item) == known[place] for place in places):
                items.append(record.mapped(item, _unplaced))
        return items
    return known or record.mapped(found, lambda point: record.marked(point, late=in_item))


def _unplaced(point: Point) -> Point:
    return point if point.doubt else record.flagged(point, Status.AMBIGUOUS, UNPLACED)
