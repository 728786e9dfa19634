"""One call that fills in some of a record's fields from numbered lines."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agency.flow.notes import Point
from agency.roles.fields import record
from agency.roles.fields.reading import Reading
from agency.roles.fields.record import identity, value_of
from agency.teams.field_tree import Field, Sort
from agency.teams.pointers import inside, steps

Wanted = dict[str, Field]
"""By JSON Pointer."""


def everything(root: Field) -> Wanted:
    return {inside("", name): field for name, field in root.fields.items()}


def named(wanted: Wanted) -> dict[str, Field]:
    return {record.label(pointer): field for pointer, field in wanted.items()}


def points_of(root: Field, wanted: Wanted, reply: dict[str, Any], reading: Reading) -> list[Point]:
    found: dict[str, Point] = {}
    for pointer, field in wanted.items():
        tree = reading.tree(field, reply["fields"][record.label(pointer)])
        # A value that comes late to an item does not make it another item.
        marks = {"late": True} if item_of(root, pointer) else {}
        found |= {p.section: record.marked(p, **marks) for p in record.flattened(tree, pointer)}
    for given in reply["contradictions"]:
        at = meant(given["field"], _single(wanted)) or meant(given["field"], [*found])
        if not at or (field := root.at(at)).sort == Sort.SUMMARY:
            continue
        if rival := reading.rival(field, given):
            first = found.setdefault(at, replace(rival, section=at))
            if identity(value_of(first)) != identity(value_of(rival)):
                found[at] = record.in_conflict([first, rival])
    return list(found.values())


def meant(name: str, pointers: Sequence[str]) -> str | None:
    """The one pointer that a model means by "seller.name", "seller/name" or just "name"."""
    words = _words(name)
    spelled = {pointer: _words(" ".join(steps(pointer))) for pointer in pointers}
    exact = [pointer for pointer, own in spelled.items() if own == words]
    close = exact or [pointer for pointer, own in spelled.items() if own[-len(words) :] == words]
    return close[0] if len(close) == 1 else None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def _single(wanted: Wanted) -> list[str]:
    """The leaves that are in no list of their own."""
    pointers = []
    for pointer, field in wanted.items():
        inner = {inside(pointer, name): each for name, each in field.fields.items()}
        pointers += [pointer] if field.is_leaf else _single(inner)
    return pointers


def item_of(root: Field, pointer: str) -> str:
    """The pointer of the innermost list item that holds this one, if any does."""
    depths = [depth for depth, field in enumerate(root.path(pointer)[:-1]) if field.item]
    return "/".join(pointer.split("/")[: depths[-1] + 3]) if depths else ""
