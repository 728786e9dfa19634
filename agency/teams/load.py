"""Read a team folder."""

import tomllib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agency.errors import AgencyError
from agency.teams import files, plugins, rules
from agency.teams.field_schema import Schema
from agency.teams.fields import parse_schema, schema_of_fields
from agency.teams.files import Files
from agency.teams.mistakes import Mistake, from_validation, refusal, unknown
from agency.teams.parts import Kind, Role, Section
from agency.teams.team import Team
from agency.teams.templates import FILLED_BY_CODE

GIVEN = "given"
"""As a role's schema: the one that the user gives with each job."""


def load_team(
    name: str, template: Path | None = None, schema: Schema | None = None, any_schema: bool = False
) -> Team:
    """Load a built-in team or a team folder. `template` and `schema` replace the team's own.

    `any_schema` is for looking at a team whose schema comes with each job.
    """
    folder = files.find(name)
    return build_team(
        folder.resolve().name, files.read(folder), template, schema, any_schema, folder
    )


def build_team(
    name: str,
    texts: Files,
    template: Path | None = None,
    schema: Schema | None = None,
    any_schema: bool = False,
    read_from: Path | None = None,
) -> Team:
    """A team from its texts alone: no path in them is opened."""
    folder = read_from or Path(name)
    file, text = folder / files.TEAM_FILE, texts[files.TEAM_FILE]
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise AgencyError(f"{file}: {error}. Check the quotes, commas and brackets.") from None
    mistakes = list(_resolve_kinds(values))
    identity = {"name": name, "version": files.version_of(texts), "files": texts}
    try:
        team = Team.model_validate(values | identity)
    except ValidationError as error:
        raise refusal(file, text, mistakes or list(from_validation(error))) from None
    if mistakes := list(_missing(team, read_from)):
        raise refusal(file, text, mistakes)
    if any_schema and any(role.schema_file == GIVEN for role in team.roles.values()):
        schema = schema_of_fields(["field"])
    team = _read_in(team, folder, template, schema)
    if mistakes := rules.mistakes(team):
        raise refusal(file, text, mistakes)
    if not (team.output or team.templates):
        raise AgencyError(f"{folder} needs a template.md, which shapes its results.")
    return team


def _resolve_kinds(values: dict[str, Any]) -> Iterator[Mistake]:
    """Put a plug-in's kind on the queue that it names."""
    roles = values.get("roles")
    for name, role in roles.items() if isinstance(roles, dict) else ():
        if isinstance(role, dict) and isinstance(kind := role.get("kind"), str):
            if kind.lower() in list(Kind):
                role["kind"] = kind.lower()
            elif kind in (added := plugins.installed(plugins.KINDS)):
                role |= {"plugin": kind, "kind": plugins.plugin(plugins.KINDS, kind).queue}
            else:
                yield Mistake(
                    ("roles", name, "kind"), unknown("kind", kind, [*map(str, Kind), *added])
                )


def _missing(team: Team, folder: Path | None) -> Iterator[Mistake]:
    for name, role in team.roles.items():
        named = [("prompt", role.prompt), ("template", role.template), ("schema", role.schema_file)]
        for key, path in named + [("other_prompts", each) for each in role.other_prompts]:
            if path is not None and path not in team.files and (key, path) != ("schema", GIVEN):
                yield Mistake(("roles", name, key), _no_such_file(path, folder))
        for check in role.checks:
            if check not in (added := plugins.installed(plugins.CHECKS)):
                yield Mistake(("roles", name, "checks"), unknown("installed check", check, added))
            else:
                plugins.plugin(plugins.CHECKS, check)  # A fault in it shows before any call.


def _no_such_file(path: str, folder: Path | None) -> str:
    suffix = Path(path).suffix.lower()
    if len(path.split()) > 1 and not suffix[1:].isalpha():
        return "put this text in a file, and give the file's path here"
    like = [each for each in folder.glob("*/*") if each.suffix.lower() == suffix] if folder else []
    return unknown("file", path, sorted("/".join(each.parts[-2:]) for each in like))


def _read_in(team: Team, folder: Path, template: Path | None, schema: Schema | None) -> Team:
    texts = team.files
    paths = {"": template} if template else {}
    if not template and files.TEMPLATE in texts:
        paths[""] = folder / files.TEMPLATE
        translated = (name for name in texts if fnmatchcase(name, "template.*.md"))
        paths |= {name.split(".")[1].lower(): folder / name for name in translated}
    contents = {path: files.text(path) if template else texts[path.name] for path in paths.values()}
    delivered = _sections(team, contents) if paths else []
    if schema and not any(role.schema_file for role in team.roles.values()):
        raise AgencyError(f"No role of {team.name} takes a schema. Use the extract team.")

    def filled(role: Role) -> Role:
        changes: dict[str, Any] = {
            "prompt": texts[role.prompt].strip(),
            "other_prompts": [texts[path].strip() for path in role.other_prompts],
        }
        if role.schema_file == GIVEN and not schema:
            raise AgencyError(f"Say what {team.name} should look for: give --schema or --field.")
        if role.schema_file:
            changes["output"] = schema or parse_schema(
                texts[role.schema_file], folder / role.schema_file
            )
        elif role.template:
            changes["sections"] = _sections(team, {folder / role.template: texts[role.template]})
        elif role.kind in (Kind.WORKER, Kind.AGGREGATOR) and not role.sections:
            changes["sections"] = delivered
        return role.model_copy(update=changes)

    roles = {name: filled(role) for name, role in team.roles.items()}
    written = [name for role in roles.values() for name in role.sections]
    placed = [name for role in roles.values() if role.template for name in role.sections]
    sections = {
        name: team.sections.get(name) or Section(description=name.replace("_", " "))
        for name in (*delivered, *placed, *(name for name in written if name in team.sections))
    }
    templates = {language: contents[path] for language, path in paths.items()}
    return team.revised(roles=roles, sections=sections, templates=templates)


def _sections(team: Team, templates: dict[Path, str]) -> list[str]:
    """A slip of letter case would make a new section, for the model to fill."""
    names = files.sections_in(templates)
    known = {name.casefold(): name for name in (*FILLED_BY_CODE, *team.sections)}
    for name in names:
        if name not in team.sections and (meant := known.get(name.casefold())):
            raise AgencyError(
                f"{next(iter(templates))}: letter case counts. Write {meant!r} for {name!r}."
            )
    return names
