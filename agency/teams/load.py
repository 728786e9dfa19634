"""Read a team folder."""

import tomllib
from pathlib import Path
from typing import Any

from jinja2 import TemplateSyntaxError
from pydantic import ValidationError

from agency.errors import AgencyError
from agency.teams.team import Team
from agency.teams.templates import FILLED_BY_CODE, Items, fill, placeholders

BUILT_IN = Path(__file__).parent / "builtin"
TEAM_FILE = "team.toml"
REPLY_FIELDS = frozenset({"why", "contradictions", "card_note", "private_note"})
_CAUSES = {
    "extra_forbidden": "no such key; check its spelling and the table that it stands under",
    "missing": "this key is missing",
    "string_pattern_mismatch": "start a name with a letter, and use no spaces",
}


def load_team(name: str, template: Path | None = None) -> Team:
    """Load a built-in team or a team folder; `template` replaces the team's own."""
    folder = _find(name)
    file = folder / TEAM_FILE
    try:
        values = tomllib.loads(_text(file))
    except tomllib.TOMLDecodeError as error:
        raise AgencyError(f"{file}: {error}") from None

    for role in _table(values, "roles", file).values():
        if isinstance(role, dict) and isinstance(role.get("prompt"), str):
            role["prompt"] = _text(folder / role["prompt"]).strip()
    files = {"": template or folder / "template.md"}
    if not template:
        files |= {path.suffixes[0][1:]: path for path in folder.glob("template.*.md")}
    described = _table(values, "sections", file)
    values["templates"] = {language: _text(path) for language, path in files.items()}
    values["sections"] = {
        section: described.get(section, {"description": section.replace("_", " ")})
        for section in _sections(list(files.values()))
    }
    try:
        return Team.model_validate({"name": folder.resolve().name, **values})
    except ValidationError as error:
        raise AgencyError(
            "\n".join(_explain(file, problem) for problem in error.errors())
        ) from None


def _find(name: str) -> Path:
    built_in = sorted(path.parent.name for path in BUILT_IN.glob(f"*/{TEAM_FILE}"))
    if name in built_in:
        return BUILT_IN / name
    if (Path(name) / TEAM_FILE).is_file():
        return Path(name)
    raise AgencyError(
        f"There is no team {name!r}. Name a built-in team ({', '.join(built_in)}) "
        f"or a folder that holds a {TEAM_FILE}."
    )


def _table(values: dict[str, Any], key: str, file: Path) -> dict[str, Any]:
    table = values.get(key, {})
    if not isinstance(table, dict):
        raise AgencyError(f"{file}: write each of the {key} as a table, [{key}.NAME]")
    return table


def _sections(templates: list[Path]) -> list[str]:
    """The sections of the first template, which its translations must share."""
    first, *others = (_sections_of(path) for path in templates)
    for path, sections in zip(templates[1:], others, strict=True):
        if set(sections) != set(first):
            raise AgencyError(f"{path} must have the same placeholders as {templates[0].name}.")
    return first


def _sections_of(template: Path) -> list[str]:
    text = _text(template)
    try:
        used = placeholders(text)
    except TemplateSyntaxError as error:
        raise AgencyError(
            f"{template}, line {error.lineno}: {error.message} "
            "(a placeholder looks like {{ key_points }})"
        ) from None
    # A fault must show now, and not when the results have been paid for.
    fill(text, dict.fromkeys(used, Items.bullets(["text"])), str(template))
    names = [name for name in used if name not in FILLED_BY_CODE]
    if taken := REPLY_FIELDS.intersection(names):
        raise AgencyError(f"{template}: the name {min(taken)!r} is reserved. Choose another.")
    if not names:
        raise AgencyError(
            f"{template} has nothing to fill. Add a section, such as {{{{ points }}}}."
        )
    return names


def _text(path: Path) -> str:
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise AgencyError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:  # UTF-16 without its mark decodes, with a NUL in each letter.
        raise AgencyError(f"{path} is not UTF-8. Save it again with that encoding.")
    return text


def _explain(file: Path, problem: Any) -> str:
    place = ".".join(map(str, problem["loc"]))
    cause = _CAUSES.get(problem["type"]) or problem["msg"].removeprefix("Value error, ")
    return ": ".join(filter(None, (str(file), place, cause)))
