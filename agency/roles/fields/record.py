"""Values as points, and points as the record that a schema describes."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Any
from unicodedata import normalize

import orjson

from agency.flow.notes import Cite, Passage, Point, in_order
from agency.teams.field_tree import Field
from agency.teams.pointers import inside, steps

Tree = Point | dict[str, "Tree"] | list["Tree"] | None
"""A record with a point at each leaf. What has no point is left out."""


class Status(StrEnum):
    FOUND = "found"
    NOT_FOUND = "not_found"
    UNCONFIRMED = "unconfirmed"
    AMBIGUOUS = "ambiguous"
    CONFLICT = "conflict"
    UNSURE = "unsure_scan"
    APPROVED = "approved"
    EDITED = "edited"


def value_point(pointer: str, value: Any, spans: Sequence[Cite], original: str = "") -> Point:
    text = value if isinstance(value, str) else shown(value)
    return Point(pointer, text, list(spans), details={"value": value, "original": original})


def details(point: Point) -> dict[str, Any]:
    return point.details or {}


def value_of(point: Point) -> Any:
    return details(point)["value"]


def is_value(point: Point) -> bool:
    return point.section.startswith("/")


def belongs(root: Field, point: Point) -> bool:
    """Whether the point is a value for one of these fields, and not another schema's."""
    try:
        return is_value(point) and root.at(point.section).is_leaf
    except KeyError:
        return False


def marked(point: Point, **marks: bool) -> Point:
    return replace(point, details=details(point) | marks)


def is_carried(point: Point) -> bool:
    """Whether an earlier card answers for it, so that it needs no second review."""
    return is_value(point) and bool(details(point).get("carried"))


def flagged(point: Point, flag: Status, doubt: str) -> Point:
    return replace(point, doubt=doubt, details=details(point) | {"flag": flag.value})


def in_conflict(points: Sequence[Point]) -> Point:
    """The first point, with the values of the others as its rivals."""
    rivals: dict[Any, dict[str, Any]] = {}
    for point in points:
        for each in candidates(point):
            rivals.setdefault(identity(each["value"]), each)
    first = replace(points[0], details=details(points[0]) | {"rivals": [*rivals.values()][1:]})
    # A rival can hold only the input's spans, so its passages stay with the point.
    first = replace(first, spans=in_order([*first.spans, *passages(points)]))
    values = ", ".join(shown(each["value"]) for each in rivals.values())
    return flagged(first, Status.CONFLICT, f"The document gives different values: {values}.")


def passages(points: Sequence[Point]) -> list[Passage]:
    return [cite for point in points for cite in point.spans if isinstance(cite, Passage)]


def candidates(point: Point) -> list[dict[str, Any]]:
    own = {key: details(point)[key] for key in ("value", "original")} | {"spans": point.own_spans}
    return [own, *(details(point).get("rivals", ()) if point.doubt else ())]


def status(point: Point) -> Status:
    flag = details(point).get("flag")
    if flag == Status.EDITED or (flag and point.doubt):
        return Status(flag)
    if point.doubt:
        return Status.UNCONFIRMED
    return Status.APPROVED if flag else Status.FOUND


def identity(value: Any) -> Any:
    """Equal for values that differ only in case, width, spaces or a last full stop."""
    if not isinstance(value, str):
        return value
    return re.sub(r"\s+|[.。]$", "", normalize("NFKC", value).casefold())


def shown(value: Any) -> str:
    return orjson.dumps(value).decode()


def label(pointer: str) -> str:
    return "/".join(steps(pointer))


def line(point: Point, about: str = "") -> str:
    """A value as another role reads it."""
    value, original = value_of(point), details(point)["original"]
    written = f", written as {shown(original)}" * bool(original and original != point.text)
    return f"{label(point.section)}{f' ({about})' * bool(about)} = {shown(value)}{written}"


def grown(root: Field, points: Sequence[Point]) -> Tree:
    """Gaps in a list's numbering are closed."""
    nested: dict[str, Any] = {}
    for point in points:
        *way, last = steps(point.section)
        node = nested
        for step in way:
            node = node.setdefault(step, {})
        node[last] = point

    def shaped(field: Field, node: Any) -> Tree:
        if isinstance(node, Point):
            return node
        if field.item:
            return [shaped(field.item, node[index]) for index in sorted(node, key=int)]
        return {key: shaped(each, node[key]) for key, each in field.fields.items() if key in node}

    return shaped(root, nested)


def flattened(tree: Tree, pointer: str = "") -> Iterator[Point]:
    if isinstance(tree, Point):
        yield tree if tree.section == pointer else replace(tree, section=pointer)
    elif tree:
        for step, branch in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from flattened(branch, inside(pointer, step))


def mapped(tree: Tree, change: Callable[[Point], Point]) -> Tree:
    if isinstance(tree, dict):
        return {name: mapped(branch, change) for name, branch in tree.items()}
    if isinstance(tree, list):
        return [mapped(branch, change) for branch in tree]
    return tree and change(tree)


def holes(field: Field, tree: Tree, pointer: str = "") -> Iterator[str]:
    """The pointers of the largest parts of the record that have no point."""
    if tree is None:
        yield pointer
    elif isinstance(tree, dict):
        for name, each in field.fields.items():
            yield from holes(each, tree.get(name), inside(pointer, name))
    elif isinstance(tree, list) and field.item:
        for index, branch in enumerate(tree):
            yield from holes(field.item, branch, inside(pointer, index))
