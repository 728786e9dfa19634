"""Brings a value into line with its schema where only one meaning is possible."""

import re
from typing import Any

from agency.models.schemas import Schema, resolve, types_of

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(?P<fraction>\.[0-9]{1,17})?")
_BOOLEANS = {"true": True, "false": False}
_PYTHON_TYPES = {
    "object": dict,
    "array": list,
    "string": str,
    "boolean": bool,
    "integer": int,
    "number": float,
    "null": type(None),
}


def lists_every_key(node: Schema) -> bool:
    """Whether a key that the schema does not name is unwanted."""
    return (
        bool(node.get("properties"))
        and node.get("additionalProperties", False) is False
        and {"patternProperties", "allOf", "anyOf", "oneOf", "if", "$ref"}.isdisjoint(node)
    )


def conform(value: Any, node: Any, root: Schema) -> Any:
    """Drops unknown keys, and mends letter case and quoted numbers. It adds nothing."""
    options = _options(node, root)
    if isinstance(value, dict | list):
        # Which of several shapes was meant is not ours to guess.
        shapes = [option for option in options if _may_hold(option, value)]
        if len(shapes) != 1:
            return value
        if isinstance(value, dict):
            return _object(value, shapes[0], root)
        if "prefixItems" in shapes[0]:
            return value
        return [conform(item, shapes[0].get("items"), root) for item in value]
    if isinstance(value, str) and not any(_may_hold(option, value) for option in options):
        return _from_string(value, options)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value) if any("integer" in types_of(option) for option in options) else value
    return value


def _options(node: Any, root: Schema, followed: tuple[str, ...] = ()) -> list[Schema]:
    """The alternatives that a schema stands for, with references followed."""
    if not isinstance(node, dict):
        return [{}]
    if "properties" in node:
        return [node]
    if (reference := node.get("$ref")) and reference not in followed:
        return _options(resolve(root, reference), root, (*followed, reference))
    if parts := node.get("anyOf") or node.get("oneOf"):
        return [option for part in parts for option in _options(part, root, followed)]
    return [node]


def _may_hold(option: Schema, value: Any) -> bool:
    if allowed := _literals(option):
        return value in allowed
    kinds = types_of(option)
    return not kinds or any(type(value) is _PYTHON_TYPES[kind] for kind in kinds)


def _literals(option: Schema) -> list[Any]:
    return [option["const"]] if "const" in option else option.get("enum", [])


def _object(value: dict[str, Any], node: Schema, root: Schema) -> dict[str, Any]:
    fields, required = node.get("properties", {}), node.get("required", ())
    kept = {}
    for name, item in value.items():
        if name in fields:
            # Strict mode makes a model write null for an optional field that it leaves out.
            left_out = item is None and name not in required
            if not left_out or any(_may_hold(o, None) for o in _options(fields[name], root)):
                kept[name] = conform(item, fields[name], root)
        elif name in required or not lists_every_key(node):
            kept[name] = conform(item, node.get("additionalProperties"), root)
    return kept


def _from_string(value: str, options: list[Schema]) -> Any:
    word = value.strip().casefold()
    literals = [literal for option in options for literal in _literals(option)]
    if len(alike := [literal for literal in literals if str(literal).casefold() == word]) == 1:
        return alike[0]
    kinds = {kind for option in options for kind in types_of(option)}
    if kinds & {"integer", "number"} and (number := _NUMBER.fullmatch(word)):
        if not number["fraction"]:
            return int(word)
        return int(float(word)) if float(word).is_integer() else float(word)
    if "boolean" in kinds and word in _BOOLEANS:
        return _BOOLEANS[word]
    return None if "null" in kinds and word == "null" else value
