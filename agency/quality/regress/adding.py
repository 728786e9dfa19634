"""Write a new case at the end of a team's cases.toml."""

import json
import re
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit

from agency.drafts import drafted
from agency.errors import AgencyError
from agency.quality.regress import trials
from agency.quality.regress.cases import CASES, output_of, parse_cases, read_top
from agency.quality.regress.drafts import Draft, exact
from agency.quality.regress.judging import is_null
from agency.teams import files
from agency.teams.field_tree import Field, field_tree
from agency.teams.files import Files
from agency.teams.load import build_team
from agency.teams.mistakes import unknown

FOLDER = "cases"
LONGEST_ID = 40


def own_folder(team: str) -> Path:
    folder = files.find(team)
    if folder.resolve().is_relative_to(files.BUILT_IN.resolve()):
        raise AgencyError(
            f"{team} is built in, so its cases cannot change. Copy it, cases and all, and add to "
            f"the copy: agency team new my-{folder.name} --from {folder.name}"
        )
    return folder


def add(folder: Path, draft: Draft, id: str | None, values: list[str]) -> str:
    """Returns what the case expects, as it was written. A case with a fault changes nothing."""
    file = folder / CASES
    before = files.text(file) if file.exists() else ""
    top = read_top(before, file)
    id = _new_id(
        id, draft, [case.id for case in parse_cases(before, file)] if "cases" in top else [], folder
    )
    table: dict[str, Any] = {"id": id, "about": draft.about or None}
    new: dict[str, bytes] = {}
    if draft.content is not None:
        table["file"] = f"{FOLDER}/{id}{draft.suffix}"
        new[table["file"]] = draft.content
    if (draft.goal or "") != top.get("goal", ""):
        table["goal"] = draft.goal or ""
    texts = files.read(folder)
    if draft.output and draft.output != _usual_output(top, folder, texts):
        table["schema"] = f"{FOLDER}/{id}.schema.json"
        new[table["schema"]] = json.dumps(draft.output, indent=2, ensure_ascii=False).encode()
    if values:
        output = draft.output or _usual_output(top, folder, texts)
        draft.values |= dict(
            _typed(each, field_tree(output).fields if output else {}) for each in values
        )
    table |= _expectations(draft)
    entry = _as_toml(table | {"documents": draft.documents or None})

    try:
        with ExitStack() as undo:
            for name, content in new.items():
                (folder / FOLDER).mkdir(exist_ok=True)
                undo.callback((folder / name).unlink, missing_ok=True)
                (folder / name).write_bytes(content)
            case = parse_cases(f"{before}\n{entry}", file)[-1]
            with trials.naming(case):
                trials.team_for(case, folder.resolve().name, texts)
            _rewrite(file, before + "\n" * bool(before) + entry)
            undo.pop_all()
    except OSError as error:
        raise AgencyError(f"Cannot write {error.filename}: {error.strerror}.") from None
    return _as_toml(table).rstrip()


def _rewrite(file: Path, text: str) -> None:
    """Whole, since UTF-8 cannot be added to a file that was saved as UTF-16."""
    has_crlf = file.exists() and b"\r" in file.read_bytes()
    with drafted(file.resolve()) as whole:
        whole.write_text(text, "utf-8", newline="\r\n" if has_crlf else "\n")


def _new_id(given: str | None, draft: Draft, ids: list[str], folder: Path) -> str:
    taken = {id.casefold() for id in ids}
    taken |= {path.name.partition(".")[0].casefold() for path in folder.glob(f"{FOLDER}/*")}
    stem = re.sub(r"[^\w]+", "-", given or draft.name.lower())[:LONGEST_ID].strip("-") or "case"
    if given and given != stem:
        raise AgencyError(f"--id takes up to {LONGEST_ID} letters, digits, - and _. Try {stem}.")
    if given and given.casefold() in taken:
        raise AgencyError(f"{folder} has a case or a file named {given}. Choose another --id.")
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name.casefold() not in taken)


def _usual_output(top: dict[str, Any], folder: Path, texts: Files) -> dict[str, Any] | None:
    """The schema that a case gets if it names none."""
    if default := output_of(top.get("fields", []), top.get("schema"), folder):
        return default
    team = build_team(folder.name, texts, any_schema=True, read_from=folder)
    return None if trials.needs_a_schema(team) else team.output


def _typed(given: str, fields: dict[str, Field]) -> tuple[str, Any]:
    name, equals, text = given.partition("=")
    if not equals or name not in fields:
        fix = unknown("field", name, fields) if equals else "write FIELD=VALUE"
        raise AgencyError(f'--value "{given}": {fix}.')
    if text == "null":
        return name, None
    try:
        value = text if fields[name].misfit(text) is None else json.loads(text)
    except ValueError:
        value = text
    if misfit := fields[name].misfit(value):
        raise AgencyError(f'--value "{given}": {misfit}. Write it as JSON.')
    return name, exact(fields[name], value)


def _expectations(draft: Draft) -> dict[str, Any]:
    found = {
        "status": draft.status if draft.status != "done" else None,
        "values": {name: value for name, value in draft.values.items() if not is_null(value)},
        "nulls": [name for name, value in draft.values.items() if is_null(value)],
    }
    found |= {key: getattr(draft, key) for key in ("mentions", "omits", "cites", "tests")}
    return {key: value for key, value in found.items() if value}


def _as_toml(table: dict[str, Any]) -> str:
    def written(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: written(each) for key, each in value.items()}
        in_lines = isinstance(value, str) and "\n" in value and "\r" not in value
        return tomlkit.string(value, multiline=True) if in_lines and value[0] != "\n" else value

    given = {key: value for key, value in table.items() if value is not None}
    return tomlkit.dumps({"cases": [written(given)]})
