"""A reply's JSON Schema in the forms that servers accept."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import orjson

from agency.teams.pointers import steps

Schema = dict[str, Any]

_MAPS_OF_SCHEMAS = ("properties", "$defs", "definitions")
_LISTS_OF_SCHEMAS = ("anyOf", "oneOf", "allOf", "prefixItems")
_SINGLE_SCHEMAS = ("items", "additionalProperties")

_SHAPE = {"type", "enum", "const", "$ref", "anyOf"}
_STRICT_KEYWORDS = {*_SHAPE, *_MAPS_OF_SCHEMAS, "items", "required", "title", "description"}
_OPENAI_KEYWORDS = {*_STRICT_KEYWORDS, "minItems", "maxItems", "minimum", "maximum"}
_STRICT_FORMATS = {"date", "date-time", "time", "duration", "email", "hostname", "uuid"}
_NOT_FOR_THE_MODEL = {"$schema", "$id", "$comment", "additionalProperties"}
_BEYOND_STRICT = {"allOf", "prefixItems", "patternProperties", "if"}
_ANTHROPIC_UNIONS, _ANTHROPIC_OPTIONALS = 16, 24


class _NotStrict(Exception):
    """The schema allows replies that strict mode cannot describe."""


class WireSchema:
    """Each form is serialised once."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema

    @cached_property
    def plain(self) -> bytes:
        return orjson.dumps(self._schema)

    @cached_property
    def instruction(self) -> str:
        """For servers that cannot take the schema. Some insist on the word "json"."""
        return f"\n\nReply with one json object that fits this JSON Schema:\n{self.plain.decode()}"

    @cached_property
    def openai_strict(self) -> bytes | None:
        return self._strict(_for_openai)

    @cached_property
    def anthropic_strict(self) -> bytes | None:
        if _is_recursive(self._schema) or _is_past_anthropics_limits(self._schema):
            return None
        return self._strict(_for_anthropic)

    @cached_property
    def most_bytes(self) -> int:
        forms = (self.instruction.encode(), self.openai_strict, self.anthropic_strict)
        return max(len(form) for form in forms if form)

    def _strict(self, adapt: Callable[[Schema], Schema]) -> bytes | None:
        if "properties" not in self._schema:
            return None
        try:
            return orjson.dumps(rewrite(self._schema, adapt))
        except _NotStrict:
            return None


def rewrite(schema: Any, change: Callable[[Schema], Schema]) -> Any:
    """A copy with `change` applied to every subschema, innermost first."""
    if not isinstance(schema, dict):
        return schema
    node = dict(schema)
    for key, value in schema.items():
        if key in _MAPS_OF_SCHEMAS:
            node[key] = {name: rewrite(part, change) for name, part in value.items()}
        elif key in _LISTS_OF_SCHEMAS:
            node[key] = [rewrite(part, change) for part in value]
        elif key in _SINGLE_SCHEMAS:
            node[key] = rewrite(value, change)
    return change(node)


def resolve(root: Schema, reference: str) -> Any:
    """The subschema at a JSON Pointer, or the empty schema for any other kind of reference."""
    if reference != "#" and not reference.startswith("#/"):
        return {}
    node: Any = root
    for name in steps(reference):
        node = node[int(name)] if isinstance(node, list) else node.get(name, {})
    return node


def types_of(node: Schema) -> list[str]:
    kind = node.get("type", [])
    return [kind] if isinstance(kind, str) else kind


def _for_openai(node: Schema) -> Schema:
    if "$ref" in node:
        node = {key: node[key] for key in ("$ref", *_MAPS_OF_SCHEMAS) if key in node}
    strict = _restricted(node, _OPENAI_KEYWORDS)
    if "properties" in strict:
        required = strict.get("required", ())
        strict["properties"] = {
            name: part if name in required else _nullable(part)
            for name, part in strict["properties"].items()
        }
        strict["required"] = list(strict["properties"])
    return strict


def _nullable(node: Schema) -> Schema:
    if any("null" in types_of(option) for option in node.get("anyOf", [node])):
        return node
    return {"anyOf": [node, {"type": "null"}]}


def _for_anthropic(node: Schema) -> Schema:
    if "enum" in node:
        node = {key: value for key, value in node.items() if key != "type"}
    strict = _restricted(node, _STRICT_KEYWORDS)
    if node.get("minItems"):
        strict["minItems"] = 1
    return strict


def _restricted(node: Schema, keywords: set[str]) -> Schema:
    """Constraints that strict mode lacks move to the description; parsing still checks them."""
    node = {("anyOf" if key == "oneOf" else key): value for key, value in node.items()}
    if _is_open_ended(node):
        raise _NotStrict
    if node.get("format") in _STRICT_FORMATS:
        keywords = keywords | {"format"}
    strict = {key: value for key, value in node.items() if key in keywords}
    if rest := {k: v for k, v in node.items() if k not in keywords | _NOT_FOR_THE_MODEL}:
        strict["description"] = f"{node.get('description', '')} {orjson.dumps(rest).decode()}"
    if "properties" in strict:
        strict["additionalProperties"] = False
    return strict


def _is_open_ended(node: Schema) -> bool:
    kinds, fields = types_of(node), node.get("properties", {})
    return bool(
        _SHAPE.isdisjoint(node)
        or not _BEYOND_STRICT.isdisjoint(node)
        or node.get("additionalProperties")
        or ("object" in kinds and (not fields or "anyOf" in node))
        or ("array" in kinds and not isinstance(node.get("items"), dict))
        or any(isinstance(part, bool) for part in (*fields.values(), *node.get("anyOf", ())))
    )


def _is_past_anthropics_limits(root: Schema) -> bool:
    """A definition counts each time that it is used."""
    unions = optionals = 0

    def count(node: Schema) -> Schema:
        nonlocal unions, optionals
        unions += "anyOf" in node or "oneOf" in node or len(types_of(node)) > 1
        optionals += len(node.get("properties", {}).keys() - set(node.get("required", ())))
        if "$ref" in node and unions <= _ANTHROPIC_UNIONS:
            rewrite(resolve(root, node["$ref"]), count)
        return node

    rewrite({key: part for key, part in root.items() if key not in ("$defs", "definitions")}, count)
    return unions > _ANTHROPIC_UNIONS or optionals > _ANTHROPIC_OPTIONALS


def _is_recursive(root: Schema) -> bool:
    def references(reference: str) -> set[str]:
        found = set()

        def note(node: Schema) -> Schema:
            if "$ref" in node:
                found.add(node["$ref"])
            return node

        rewrite(resolve(root, reference), note)
        return found

    # Whatever is left after peeling off the definitions that refer to nothing is a cycle.
    graph = {reference: references(reference) for reference in references("#")}
    while leaves := [name for name, targets in graph.items() if targets.isdisjoint(graph)]:
        for name in leaves:
            del graph[name]
    return bool(graph)
