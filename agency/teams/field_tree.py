"""A plain schema as a tree of fields, each of a kind that says how its value is checked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Any

import orjson

from agency.teams.field_schema import SUMMARY, Schema
from agency.teams.pointers import steps

_NAMED_A_SUMMARY = re.compile(
    r"(?:^| )(?:summary|summaries|gist|synopsis|overview|tl ?dr|takeaways?|key points|résumé"
    r"|zusammenfassung|resumen)(?:$| (?:of|in|text|en|zh)\b)|(?:摘要|总结|概要|概述|简介|要点)$"
)
_DESCRIBED_AS_A_SUMMARY = re.compile(
    r"^(?:(?!(?:in|from|under|of) )\w+ ){0,4}(?:summary|gist|synopsis)(?:$| of | in )"
    r"|\bsummari[sz]e\b|\bin your own words\b|\bin (?:one|two|three|a|a few) sentences?\b"
    r"|概括|一句话|(?:摘要|总结|概述)$"
)
_ANNOTATIONS = {"type", "title", "description", "examples", "properties", "items", "format"}


class Sort(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    INTEGER = "integer"
    DATE = "date"
    MOMENT = "date-time"
    BOOLEAN = "boolean"
    CHOICE = "choice"
    SUMMARY = "summary"
    OBJECT = "object"
    LIST = "array"


@dataclass(frozen=True)
class Field:
    name: str
    sort: Sort
    description: str
    schema: Schema
    fields: dict[str, "Field"] = field(default_factory=dict)
    item: "Field | None" = None

    @property
    def nullable(self) -> bool:
        return isinstance(self.schema["type"], list)

    @property
    def is_leaf(self) -> bool:
        return not (self.fields or self.item)

    @property
    def is_literal(self) -> bool:
        """Whether code can look for the value in the text. The reviewer judges the others."""
        return self.is_leaf and self.sort not in (Sort.BOOLEAN, Sort.CHOICE, Sort.SUMMARY)

    @property
    def choices(self) -> list[Any]:
        return [choice for choice in self.schema.get("enum", ()) if choice is not None]

    def path(self, pointer: str) -> list["Field"]:
        """The fields on the way down to the one at a JSON Pointer. Raises KeyError."""
        found = [self]
        for step in steps(pointer):
            item = found[-1].item
            found.append(item if item and step.isdecimal() else found[-1].fields[step])
        return found[1:]

    def at(self, pointer: str) -> "Field":
        return [self, *self.path(pointer)][-1]

    def leaves(self, name: str = "") -> Iterator[tuple[str, "Field"]]:
        """Each leaf with a name for people, such as `items[].price`."""
        if self.item:
            yield from self.item.leaves(name if self.item.is_leaf else f"{name}[]")
        for key, each in self.fields.items():
            yield from each.leaves(f"{name}.{key}" if name else key)
        if self.is_leaf:
            yield name, self

    def misfit(self, value: Any) -> str | None:
        """Which of this field's own constraints the value breaks, if any."""
        error = next(self._validator.iter_errors(value), None)
        return error and str(error.message)[-200:]

    @cached_property
    def _validator(self) -> Any:
        import jsonschema_rs

        rules = {key: rule for key, rule in self.schema.items() if key not in _ANNOTATIONS}
        rules.pop("additionalProperties", None)
        rules.pop("required", None)
        return jsonschema_rs.Draft202012Validator(rules | {"type": self.schema["type"]})


def field_tree(schema: Schema) -> Field:
    """The tree of a schema that `plain_schema` gave."""
    return _tree(orjson.dumps(schema))


@lru_cache(maxsize=64)
def _tree(schema: bytes) -> Field:
    return _field("", orjson.loads(schema))


def _field(name: str, schema: Schema, of_list: Schema | None = None) -> Field:
    kind = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
    title = schema.get("title", "")
    # Pydantic's titles only repeat the name.
    description = schema.get("description") or (title if _words(title) != _words(name) else "")
    description = " ".join(description.split())
    if kind == "object":
        fields = {key: _field(key, each) for key, each in schema["properties"].items()}
        return Field(name, Sort.OBJECT, description, schema, fields)
    if kind == "array":
        item = _field(name, schema["items"], schema)
        return Field(name, Sort.LIST, description, schema, item=item)
    return Field(name, _sort(name, kind, (of_list or {}) | schema), description, schema)


def _sort(name: str, kind: str, schema: Schema) -> Sort:
    if "enum" in schema:
        return Sort.CHOICE
    if kind != "string":
        return Sort(kind)
    if schema.get("format") in (Sort.DATE, Sort.MOMENT):
        return Sort(schema["format"])
    seems_one = schema.keys().isdisjoint({"format", "pattern"}) and (
        _NAMED_A_SUMMARY.search(_words(name))
        or _DESCRIBED_AS_A_SUMMARY.search(_words(schema.get("description", "")))
    )
    return Sort.SUMMARY if schema.get(SUMMARY, seems_one) else Sort.TEXT


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", text))).lower()
