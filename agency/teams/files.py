"""A team's folder, and the files in it."""

import hashlib
import json
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from jinja2 import TemplateSyntaxError

from agency.errors import AgencyError
from agency.settings.hand_written import mend_toml, read_text
from agency.teams.fields import schema_text
from agency.teams.templates import FILLED_BY_CODE, Items, fill, placeholders

BUILT_IN = Path(__file__).parent / "builtin"
TEAM_FILE = "team.toml"
TEMPLATE = "template.md"
REPLY_FIELDS = frozenset({"why", "contradictions", "needs", "publish", "card_note", "private_note"})

Files = dict[str, str]
"""The texts that make a team, by their paths in its folder."""


def built_in() -> list[str]:
    return sorted(path.parent.name for path in BUILT_IN.glob(f"*/{TEAM_FILE}"))


def find(name: str) -> Path:
    if name in built_in():
        return BUILT_IN / name
    folder = Path(name).parent if Path(name).name == TEAM_FILE else Path(name)
    if (folder / TEAM_FILE).is_file():
        return folder
    for misnamed in folder.glob("[Tt][Ee][Aa][Mm].[Tt][Oo][Mm][Ll]*"):  # Notepad adds ".txt".
        raise AgencyError(f"{folder} has no {TEAM_FILE}. Rename {misnamed.name} to that.")
    raise AgencyError(
        f"There is no team {name!r}. Name a built-in team ({', '.join(built_in())}) "
        f"or a folder that holds a {TEAM_FILE}."
    )


def read(folder: Path) -> Files:
    found = {TEAM_FILE: mend_toml(text(folder / TEAM_FILE))}
    templates = (*folder.glob(TEMPLATE), *folder.glob("template.*.md"))
    found |= {path.name: text(path) for path in templates}
    for key, name in _named_in(found[TEAM_FILE]):
        with suppress(OSError):  # The name is too long for a file's.
            if (folder / name).is_file():
                found[name] = (schema_text if key == "schema" else text)(folder / name)
    return found


def version_of(files: Files) -> str:
    return hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()[:10]


def _named_in(team_file: str) -> Iterator[tuple[str, str]]:
    """Each role's keys that name files. Mistakes are left for the loader to tell."""
    with suppress(tomllib.TOMLDecodeError, AttributeError):
        for role in tomllib.loads(team_file).get("roles", {}).values():
            for key in ("prompt", "other_prompts", "template", "schema"):
                names = role[key] if isinstance(role.get(key), list) else [role.get(key)]
                yield from ((key, name) for name in names if isinstance(name, str))


def copy(name: str, folder: Path) -> None:
    if folder.exists():
        raise AgencyError(f"{folder} exists already. Choose another name.")
    if str(folder) in built_in():
        raise AgencyError(f"{folder} is the name of a built-in team. Choose another.")
    try:
        shutil.copytree(find(name), folder, copy_function=shutil.copyfile)
    except OSError as error:
        raise AgencyError(
            f"Cannot create {folder}: {error.strerror or error}. Name another folder."
        ) from None


def sections_in(templates: dict[Path, str]) -> list[str]:
    """The sections of the first template, which its translations must share."""
    (original, first), *others = ((path, _sections_of(path, templates[path])) for path in templates)
    for path, sections in others:
        if set(sections) != set(first):
            raise AgencyError(f"{path} must have the same placeholders as {original.name}.")
    return first


def _sections_of(template: Path, content: str) -> list[str]:
    try:
        used = placeholders(content)
    except TemplateSyntaxError as error:
        raise AgencyError(
            f"{template}, line {error.lineno}: {error.message} "
            "(a placeholder looks like {{ key_points }})"
        ) from None
    # A fault must show now, and not when the results have been paid for.
    fill(content, dict.fromkeys(used, Items.bullets(["text"])), str(template))
    names = [name for name in used if name not in FILLED_BY_CODE]
    if taken := REPLY_FIELDS.intersection(names):
        raise AgencyError(f"{template}: the name {min(taken)!r} is reserved. Choose another.")
    if not names:
        raise AgencyError(
            f"{template} has nothing to fill. Add a section, such as {{{{ points }}}}."
        )
    return names


def text(path: Path) -> str:
    if "\0" in (content := read_text(path)):  # Postgres cannot store it.
        raise AgencyError(f"{path} holds a NUL character. Save it as plain text, in UTF-8.")
    return content
