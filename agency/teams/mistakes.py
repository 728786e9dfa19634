"""A mistake in a team file, told with its line and its fix."""

import tomllib
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel, ValidationError

from agency.errors import AgencyError
from agency.teams.team import Team

Place = tuple[str | int, ...]

MOST_TOLD = 10
_CAUSES = {
    "missing": "this key is missing; add it",
    "string_pattern_mismatch": "start a name with a letter, and use no spaces",
    "list_type": 'write a list, such as ["a", "b"]',
    "string_type": "write text, in quotes",
    "model_type": "write a table, with keys of its own",
    "dict_type": "write a table, with keys of its own",
}


class Mistake(NamedTuple):
    place: Place
    """The keys that lead to it."""
    fix: str


def unknown(what: str, name: str, known: Collection[str]) -> str:
    if close := get_close_matches(name.lower(), known, n=1):
        return f"there is no {what} {name!r}; write {close[0]!r}"
    choices = f"use one of {', '.join(known)}" if known else "remove it"
    return f"there is no {what} {name!r}; {choices}"


def from_validation(error: ValidationError) -> Iterator[Mistake]:
    for problem in error.errors():
        place = tuple(key for key in problem["loc"] if key != "[key]")
        if problem["type"] == "extra_forbidden":
            yield Mistake(place, _unknown_key(place))
        else:
            message = problem["msg"].removeprefix("Value error, ").replace("Input should", "must")
            yield Mistake(place, _CAUSES.get(problem["type"], message))


def refusal(file: Path, text: str, mistakes: Sequence[Mistake]) -> AgencyError:
    return AgencyError(
        "\n".join(
            f"{file}, line {_line_of(text, place)}: "
            + ": ".join(filter(None, (".".join(str(k) for k in place if isinstance(k, str)), fix)))
            + "."
            for place, fix in mistakes[:MOST_TOLD]
        )
    )


def _unknown_key(place: Place) -> str:
    key = str(place[-1])
    if key in _keys_beside((key,)):  # In TOML, a key belongs to the last table above it.
        return f"there is no key {key!r} here; if it is the team's, move it above the first [table]"
    return unknown("key", key, _keys_beside(place))


def _keys_beside(place: Place) -> list[str]:
    model: type[BaseModel] = Team
    for key in place[:-1]:
        if field := model.model_fields.get(str(key)):
            kinds = (field.annotation, *get_args(field.annotation))
            model = next((kind for kind in kinds if hasattr(kind, "model_fields")), model)  # type: ignore[assignment]
    return list(model.model_json_schema()["properties"])


def _line_of(text: str, place: Place) -> int:
    """The first line by which the file holds the place, or as much of it as it ever does."""
    lines = text.split("\n")
    wanted = _depth(tomllib.loads(text), place)
    for count in range(1, len(lines)):
        # The line may stand inside a list or a string that has not ended yet.
        for ending in ("", "\n]", '\n"""', "\n'''"):
            with suppress(tomllib.TOMLDecodeError):
                if _depth(tomllib.loads("\n".join([*lines[:count], ending])), place) == wanted:
                    return count
                break
    return len(lines)


def _depth(values: Any, place: Place) -> int:
    for depth, key in enumerate(place):
        try:
            values = values[key]
        except (LookupError, TypeError):
            return depth
    return len(place)
