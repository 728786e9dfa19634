"""Expected values that no result could have. A case with one would fail in every run, unnoticed."""

import re
from collections.abc import Iterator
from typing import Any

from agency.quality.regress.cases import Expected
from agency.quality.regress.judging import is_null, same, shown
from agency.teams.field_tree import Field, Sort, field_tree
from agency.teams.mistakes import unknown

_ISO_DATE = re.compile(r"\s*\d{4}-(?:0[1-9]|1[0-2])-[0-3]\d\s*")


def unattainable(expected: Expected, output: dict[str, Any]) -> Iterator[str]:
    """Each with its fix."""
    for name in expected.nulls:
        if not is_null(expected.values.get(name)) or name in expected.answers:
            yield f"nulls: a value is expected for {name} too; remove one of the two"
    yield from _faults(field_tree(output), expected.values, "values")


def _faults(field: Field, value: Any, at: str) -> Iterator[str]:
    if field.fields and isinstance(value, dict):
        for name, inner in value.items():
            if name in field.fields:
                yield from _faults(field.fields[name], inner, f"{at}.{name}")
            else:
                yield f"{at}: {unknown('field', name, field.fields)}"
    elif field.item and isinstance(value, list):
        for item in value:
            yield from _faults(field.item, item, at)
    elif not is_null(value) and (form := _form_needed(field, value)):
        yield f"{at}: no result can be {shown(value)}; write {form}"


def _form_needed(field: Field, value: Any) -> str | None:
    match field.sort:
        case Sort.OBJECT:
            fits, form = False, "a table, with keys of its own"
        case Sort.LIST:
            fits, form = False, "a list, in square brackets"
        case Sort.NUMBER | Sort.INTEGER:
            fits, form = type(value) in (int, float), "a number such as 1250.5, with no quotes"
        case Sort.BOOLEAN:
            fits, form = isinstance(value, bool), "true or false, with no quotes"
        case Sort.DATE:
            fits, form = bool(_ISO_DATE.fullmatch(str(value))), "a date such as 2026-05-31"
        case Sort.CHOICE:
            fits = any(same(choice, value) for choice in field.choices)
            form = f"one of {', '.join(map(shown, field.choices))}"
        case _:
            fits, form = isinstance(value, str), "text, in quotes"
    return None if fits else form
