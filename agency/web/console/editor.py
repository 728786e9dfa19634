"""A waiting card as the inbox shows it: each point or field, with the boxes that edit it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from agency.flow.notes import Point
from agency.jobs.answering import settling
from agency.jobs.answering.editing import Desk
from agency.roles.fields import record
from agency.roles.sections import OLD
from agency.teams.field_tree import Field
from agency.teams.parts import Section
from agency.teams.pointers import inside
from agency.web.console.claims import Citing, Claim

Steps = tuple[str | int, ...]


class Box(NamedTuple):
    key: str
    sort: str
    value: Any
    choices: list[Any]


@dataclass(frozen=True)
class Item:
    at: str
    steps: Steps
    """The pointer again, with a list's indexes as numbers."""
    claim: Claim
    boxes: list[Box]
    is_spare: bool
    """Whether it is only room for one more item of a list."""


def items(desk: Desk, address: str) -> dict[str, list[Item]]:
    """By section. Citations carry the numbers by which an edit cites."""
    citing = Citing(address, desk.document, desk.number)
    points = settling.addressed(desk)
    if desk.root:
        return {"fields": list(_fields(citing, points, desk.root, "", (), False))}
    names = dict.fromkeys([*desk.sections, *(point.section for point in points.values())])
    return {
        name: list(_points(citing, desk, name, [p for p in points.values() if p.section == name]))
        for name in names
    }


def _points(citing: Citing, desk: Desk, name: str, own: list[Point]) -> Iterator[Item]:
    section = desk.team.sections.get(name) or Section(description=name)
    details = {OLD: ""} if section.style == "edits" else section.details
    spares = max(section.least - len(own), 1 if len(own) < section.most else 0)
    for index, point in enumerate([*own, *[None] * spares]):
        given = (point.details or {}) | {"text": point.text} if point else {}
        boxes = [
            Box(key, "text", given.get(key), choices if isinstance(choices, list) else [])
            for key, choices in ({"text": ""} | details).items()
        ]
        claim = citing.point(point, section) if point else Claim(None)
        yield Item(inside(inside("", name), index), (name, index), claim, boxes, not point)


def _fields(
    citing: Citing, points: dict[str, Point], field: Field, at: str, steps: Steps, is_spare: bool
) -> Iterator[Item]:
    if field.item:
        taken = {
            key.removeprefix(f"{at}/").split("/")[0] for key in points if key.startswith(f"{at}/")
        }
        for index in range(len(taken) + 1):
            spare = is_spare or (index == len(taken) and index > 0)
            yield from _fields(
                citing, points, field.item, inside(at, index), (*steps, index), spare
            )
    for name, each in field.fields.items():
        yield from _fields(citing, points, each, inside(at, name), (*steps, name), is_spare)
    if field.is_leaf:
        point = points.get(at)
        choices = [True, False] if field.sort == "boolean" else field.choices
        box = Box("value", field.sort, record.value_of(point) if point else None, choices)
        yield Item(at, steps, citing.value(at, point), [box], is_spare)
