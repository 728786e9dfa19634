"""Reads the file and the variables, and says in which of them a mistake is."""

import json
import os
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agency.errors import AgencyError
from agency.settings.hand_written import mend_toml, read_text
from agency.settings.section import tidied
from agency.settings.values import FILE, Settings, variable

_JSON = ("price", "models", "roles", "tools")
_SET_FOR = {"model_url": ("api_key",), "model": ("price", "context_tokens")}
"""What the file says of its own endpoint or model does not hold for one that a variable names."""


def load_settings(environment: Mapping[str, str] = os.environ, file: Path = FILE) -> Settings:
    saved, given = _from_file(file), _from_environment(environment)
    for subject, facts in _SET_FOR.items():
        if subject in saved and given.get(subject, saved[subject]) != saved[subject]:
            saved = {key: value for key, value in saved.items() if key not in facts}
    context = {"folder": file.parent, "from_file": saved.keys() - given.keys()}
    try:
        return Settings.model_validate(saved | given, context=context)
    except ValidationError as error:
        raise AgencyError(_explain(error, given, file)) from None


def _from_file(file: Path) -> dict[str, Any]:
    if not file.is_file():
        return {}
    try:
        return tidied(tomllib.loads(mend_toml(read_text(file))))
    except tomllib.TOMLDecodeError as error:
        raise AgencyError(
            f"{file} is not valid TOML: {error}. Give each key once, with any text in quotes, "
            'as in model = "name".'
        ) from None
    except ValueError as error:
        raise AgencyError(f"{file}: {error}") from None


def _from_environment(environment: Mapping[str, str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key in Settings.model_fields:
        if text := environment.get(variable(key), "").strip():
            try:
                values[key] = json.loads(text) if key in _JSON else text
            except ValueError as error:
                raise AgencyError(f"{variable(key)} is not valid JSON: {error}") from None
    return values


def _explain(error: ValidationError, given: Mapping[str, Any], file: Path) -> str:
    lines = []
    for problem in error.errors():
        place = ".".join(map(str, problem["loc"]))
        key = place.partition(".")[0]
        origin = variable(key) if key in given else file
        source = origin if place in given else place and f"{place} in {origin}"
        cause = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            cause = f"no such setting. {_instead_of(place)}"
        lines.append(f"{source}: {cause}" if source else cause)
    return "\n".join(lines)


def _instead_of(place: str) -> str:
    *tables, key = place.split(".")
    if tables:
        misplaced = key in Settings.model_fields
        return "Move it above the first [table]." if misplaced else "Check its spelling."
    near = get_close_matches(key, Settings.model_fields, n=1)
    return f"Did you mean {near[0]}?" if near else "Check its spelling."
