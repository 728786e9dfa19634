"""A team's regression cases, from the cases.toml in its folder."""

import hashlib
import tomllib
from collections.abc import Iterator
from datetime import date, time
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from pydantic import BaseModel, Field, JsonValue, ValidationError, field_validator

from agency.documents import Unreadable, load_file
from agency.errors import AgencyError
from agency.settings.hand_written import mend_toml
from agency.teams import files
from agency.teams.fields import load_schema, schema_of_fields
from agency.teams.mistakes import MOST_TOLD, from_validation, unknown

CASES = "cases.toml"
DEFAULTS = ("goal", "fields", "schema")

Table = dict[str, Any]


class Expected(BaseModel, frozen=True, allow_inf_nan=False):
    status: Literal["done", "needs_human"] = "done"
    values: dict[str, JsonValue] = {}
    answers: dict[str, list[str]] = {}
    """Fields whose value must share half of its words with one of these."""
    nulls: list[str] = []
    mentions: list[str | list[str]] = []
    omits: list[str] = []
    cites: list[str] = []
    tests: str | None = None

    @field_validator("mentions", "omits", "cites")
    @classmethod
    def _say_something(cls, phrases: list[str | list[str]]) -> list[str | list[str]]:
        for each in phrases:
            if not each or not all(map(str.strip, [each] if isinstance(each, str) else each)):
                raise ValueError("one of the phrases is empty; remove it")
        return phrases


class Written(Expected, frozen=True):
    """A case as the file has it."""

    id: str = Field(max_length=100)
    about: str = ""
    text: str | None = None
    file: str | None = None
    goal: str | None = None
    fields: list[str] = []
    schema_file: str | None = Field(None, alias="schema")
    documents: dict[str, str] = {}
    shelf: str | None = None


class Case(BaseModel, frozen=True):
    """With its files read in."""

    id: str
    name: str
    """Of the input's file, whose suffix says how to read it."""
    content: bytes | None
    goal: str | None
    output: Table | None
    documents: dict[str, str]
    expected: Expected

    @property
    def fingerprint(self) -> str:
        """Of what is given and expected. A reworded schema is a change to measure, so it is out."""
        asked = self.model_dump_json(exclude={"content", "output"}, exclude_defaults=True)
        digest = hashlib.sha256(self.content or b"")
        digest.update(asked.encode())
        return digest.hexdigest()[:12]


def load_cases(folder: Path) -> list[Case]:
    if not (folder / CASES).is_file():
        raise AgencyError(f"{folder} has no {CASES}. `agency regress add` makes the first case.")
    return read_cases(folder / CASES)


def read_cases(file: Path) -> list[Case]:
    return parse_cases(files.text(file), file)


def read_top(text: str, file: Path) -> Table:
    try:
        top: Table = _with_dates_as_text(tomllib.loads(mend_toml(text)))
    except tomllib.TOMLDecodeError as error:
        raise AgencyError(f"{file}: {error}. Check the quotes, commas and brackets.") from None
    if strange := next(_unknown_keys(top, [*DEFAULTS, "shelves", "cases"]), None):
        raise AgencyError(f"{file}: {strange}.")
    return top


def parse_cases(text: str, file: Path) -> list[Case]:
    top = read_top(text, file)
    tables = top.get("cases")
    if not (tables and isinstance(tables, list) and all(isinstance(t, dict) for t in tables)):
        raise AgencyError(f"{file} has no cases. Start each with a line [[cases]].")
    cases: dict[str, Case] = {}
    mistakes = []
    for number, table in enumerate(tables, 1):
        try:
            case = _case(table, top, file.parent)
            if cases.setdefault(case.id.casefold(), case) is not case:
                raise AgencyError("an earlier case has this id; rename one")
        except (AgencyError, Unreadable) as error:
            fix = f"{table['file']}: {error}" if isinstance(error, Unreadable) else str(error)
            mistakes.append(f"{file}, case {table.get('id') or number}: {fix.rstrip('.')}.")
    if mistakes:
        raise AgencyError("\n".join(mistakes[:MOST_TOLD]))
    return list(cases.values())


def _case(table: Table, top: Table, folder: Path) -> Case:
    written = _validated(table, top)
    if written.text is not None and written.file:
        raise AgencyError("give either text or file")
    output = output_of(written.fields, written.schema_file, folder)
    content = None if written.text is None else written.text.encode()
    case = Case(
        id=written.id,
        name=written.id + (Path(written.file).suffix if written.file else ".md"),
        content=load_file(_inside(folder, written.file)) if written.file else content,
        goal=written.goal,
        output=output,
        documents=written.documents,
        expected=Expected(**{key: getattr(written, key) for key in Expected.model_fields}),
    )
    if output:
        check_fields(case.expected, output)
    return case


def output_of(fields: list[str], schema_file: str | None, folder: Path) -> Table | None:
    if fields and schema_file:
        raise AgencyError("give either fields or schema")
    if schema_file:
        return load_schema(_inside(folder, schema_file))
    return schema_of_fields(fields) if fields else None


def check_fields(expected: Expected, output: Table | None) -> None:
    known = output["properties"] if output else {}
    for name in (*expected.values, *expected.answers, *expected.nulls):
        if name not in known:
            raise AgencyError(unknown("field", name, known))


def _validated(table: Table, top: Table) -> Written:
    if strange := next(_unknown_keys(table, list(Written.model_json_schema()["properties"])), None):
        raise AgencyError(strange)
    inherited = ("goal",) if table.keys() & {"fields", "schema"} else DEFAULTS
    table = {key: top[key] for key in inherited if key in top} | table
    if "shelf" in table:
        shelves = top["shelves"] if isinstance(top.get("shelves"), dict) else {}
        if "documents" in table:
            raise AgencyError("give either documents or shelf")
        if str(table["shelf"]) not in shelves:
            raise AgencyError(unknown("shelf", str(table["shelf"]), shelves))
        table["documents"] = shelves[str(table["shelf"])]
    try:
        written = Written.model_validate(table)
    except ValidationError as error:
        place, fix = next(from_validation(error))
        raise AgencyError(f"{place[0]}: {fix}") from None
    if not written.id.replace("-", "").replace("_", "").isalnum():
        raise AgencyError("id: use only letters, digits, - and _")
    for name in map(PurePosixPath, written.documents):
        if name.is_absolute() or ".." in name.parts or not name.name or "\0" in str(name):
            raise AgencyError(f'documents: "{name}" must be a plain name, such as "notes/a.md"')
    return written


def _unknown_keys(table: Table, known: list[str]) -> Iterator[str]:
    return (unknown("key", key, known) for key in table if key not in known)


def _inside(folder: Path, name: str) -> Path:
    """Someone else's cases must not send your files to a model."""
    if not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise AgencyError(f"{name} lies outside {folder}; copy it there")
    return folder / name


def _with_dates_as_text(value: Any) -> Any:
    match value:
        case date() | time():
            return value.isoformat()
        case dict():
            return {key: _with_dates_as_text(each) for key, each in value.items()}
        case list():
            return list(map(_with_dates_as_text, value))
    return value
