"""The fields that a user asks for, from a JSON Schema file or from the short form."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agency.errors import AgencyError
from agency.settings.hand_written import read_text
from agency.teams.field_schema import SUMMARY, Schema, plain_schema
from agency.teams.loose_json import strict

MOST_BYTES = 1_000_000

_TYPES: dict[str, Schema] = {
    **{name: {"type": "string"} for name in ("text", "string", "str")},
    **{name: {"type": "number"} for name in ("number", "float")},
    **{name: {"type": "integer"} for name in ("integer", "int")},
    **{name: {"type": "boolean"} for name in ("boolean", "bool")},
    "date": {"type": "string", "format": "date"},
    "summary": {"type": "string", SUMMARY: True},
}
_LIST = re.compile(r"list(?:\[(.+)\])?", re.IGNORECASE)
_FORM = (
    "Write NAME[:TYPE[:DESCRIPTION]], where TYPE is text, number, integer, date, boolean, "
    "summary, list, list[TYPE] or a choice such as invoice|receipt."
)


def load_schema(path: Path) -> Schema:
    """The schema in a file, in the form that `plain_schema` gives."""
    return parse_schema(schema_text(path), path)


def schema_text(path: Path) -> str:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise AgencyError(f"{path}: {error.strerror}. Name a JSON Schema file.") from None
    if size > MOST_BYTES:
        raise AgencyError(f"{path}: it is over {MOST_BYTES:,} bytes. Keep only the fields needed.")
    return read_text(path)


def parse_schema(text: str, origin: object) -> Schema:
    if not text.strip():
        raise AgencyError(f"{origin} is empty. Write a JSON Schema in it, or use --field.")
    try:
        return plain_schema(json.loads(strict(text), object_pairs_hook=_without_repeats))
    except json.JSONDecodeError as error:
        raise AgencyError(
            f"{origin}, line {error.lineno}: this is not JSON ({error.msg}). "
            f"Correct it near column {error.colno}."
        ) from None
    except (RecursionError, ValueError):
        raise AgencyError(
            f"{origin}: a value in it is too deep or too long. Simplify it."
        ) from None
    except AgencyError as error:
        raise AgencyError(f"{origin}: {error}") from None


def schema_of_fields(specs: Sequence[str]) -> Schema:
    """The schema for fields such as `total:number:The amount due`."""
    fields: dict[str, Schema] = {}
    for spec in specs:
        name, kind, description, *_ = [part.strip() for part in re.split("[:：]", f"{spec}::")]
        if description:
            description = re.split("[:：]", spec, maxsplit=2)[2].strip()
        if not name:
            raise AgencyError(f'--field "{spec}" has no name. {_FORM}')
        if name in fields:
            raise AgencyError(f'--field "{name}" is given twice. Rename or drop one.')
        field = _of_type(kind or "text", spec)
        fields[name] = {"anyOf": [field, {"type": "null"}]}
        if description:
            fields[name]["description"] = description
    try:
        return plain_schema({"type": "object", "properties": fields, "required": list(fields)})
    except AgencyError as error:
        raise AgencyError(f"--field: {error}") from None


def _of_type(kind: str, spec: str) -> Schema:
    if listed := _LIST.fullmatch(kind):
        return {"type": "array", "items": _of_type((listed[1] or "text").strip(), spec)}
    choices = list(dict.fromkeys(filter(None, map(str.strip, re.split("[|｜]", kind)))))
    if len(choices) > 1:
        return {"type": "string", "enum": choices}
    if kind.lower() not in _TYPES:
        raise AgencyError(f'--field "{spec}": "{kind}" is not a type. {_FORM}')
    return _TYPES[kind.lower()]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise AgencyError(f'"{key}" stands twice in one object. Rename or drop one.')
        found[key] = value
    return found
