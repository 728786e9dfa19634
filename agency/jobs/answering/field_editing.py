"""A card's typed values in the form that a human edits, and the way back from it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import TYPE_CHECKING, Any, NoReturn

from agency.errors import AgencyError
from agency.flow.notes import Point
from agency.roles.fields import record
from agency.roles.fields.evidence import Evidence
from agency.roles.fields.record import Status, Tree
from agency.teams.field_tree import Field, Sort
from agency.teams.pointers import inside
from agency.text import storable

if TYPE_CHECKING:
    from agency.jobs.answering.editing import Desk

_LEAF = 'write {"value": ..., "cites": [SPAN]}, or null'


def draft(desk: "Desk", root: Field, points: Sequence[Point]) -> dict[str, Any]:
    def of(field: Field, tree: Tree) -> Any:
        if field.item:
            return [of(field.item, item) for item in (tree if isinstance(tree, list) else [])]
        if field.fields:
            branches = tree if isinstance(tree, dict) else {}
            return {name: of(each, branches.get(name)) for name, each in field.fields.items()}
        if not isinstance(tree, Point) or record.value_of(tree) is None:
            return None
        leaf = {"value": record.value_of(tree), "cites": desk.numbers(tree)}
        rivals = [
            {"value": each["value"], "cites": [span + 1 for span in each["spans"]]}
            for each in record.candidates(tree)[1:]
        ]
        return leaf | {key: x for key, x in (("doubt", tree.doubt), ("rivals", rivals)) if x}

    return dict(of(root, record.grown(root, [p for p in points if record.belongs(root, p)])))


def edited(desk: "Desk", root: Field, form: Any) -> list[Point]:
    before = {point.section: point for point in desk.points}

    def points(field: Field, given: Any, pointer: str) -> Iterator[Point]:
        if field.item:
            if not isinstance(given or [], list):
                _refuse(pointer, "write a list")
            if given and (misfit := field.misfit(given)):
                _refuse(pointer, misfit)
            for index, item in enumerate(filter(None, given or [])):
                yield from points(field.item, item, inside(pointer, index))
        elif field.fields:
            if not isinstance(given or {}, dict) or set(given or ()) - field.fields.keys():
                _refuse(pointer, f"write an object with the fields {', '.join(field.fields)}")
            for name, each in field.fields.items():
                yield from points(each, (given or {}).get(name), inside(pointer, name))
        elif not (given is None or (isinstance(given, dict) and "value" in given)):
            _refuse(pointer, _LEAF)
        elif given and given["value"] is not None:
            yield value_from(desk, field, given, pointer, before.get(pointer))
        elif pointer in before and (empty := emptied(root, pointer)):
            yield empty

    if not isinstance(form, dict):
        _refuse("", "write an object, as `agency inbox show` prints it")
    return list(points(root, form, ""))


def emptied(root: Field, pointer: str) -> Point | None:
    """What marks a field as left empty on purpose, so that no search fills it. Lists need none."""
    in_a_list = any(each.item for each in root.path(pointer))
    return None if in_a_list else _by_a_human(record.value_point(pointer, None, []))


def value_from(desk: "Desk", field: Field, given: Any, pointer: str, before: Point | None) -> Point:
    value, numbers = given["value"], given.get("cites")
    if numbers == []:
        _refuse(pointer, "cite at least one span")
    if not (isinstance(numbers, list) and all(type(n) is int for n in numbers)):
        _refuse(pointer, _LEAF)
    if isinstance(value, str):
        value = storable(value)
    elif isinstance(value, int | float) and not abs(value) < 2**63:
        _refuse(pointer, "the number is too large")
    if misfit := field.misfit(value):
        _refuse(pointer, misfit)
    try:
        if field.sort in (Sort.DATE, Sort.MOMENT):
            value = (date if field.sort == Sort.DATE else datetime).fromisoformat(value).isoformat()
    except ValueError:
        _refuse(pointer, "write the date as YYYY-MM-DD")
    point = record.value_point(pointer, value, desk.cited(record.label(pointer), numbers))
    if before and not before.doubt and (before.text, before.spans) == (point.text, point.spans):
        return before
    if field.is_literal and desk.document:
        found = Evidence(desk.document, []).locate(field, value, point.own_spans).finding
        point = record.value_point(pointer, value, point.spans, found.original)
    return _by_a_human(point)


def _by_a_human(point: Point) -> Point:
    return replace(point, details=record.details(point) | {"flag": Status.EDITED.value})


def _refuse(pointer: str, fix: str) -> NoReturn:
    raise AgencyError(f"The edit is not valid at {pointer or '/'}: {fix}.")
