"""The keyword arguments of the API, which are the options of `agency run`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from pydantic import BaseModel, ValidationError

from agency.errors import AgencyError
from agency.flow.budget import Ceilings
from agency.jobs.submitting.asking import Limits, schema_for
from agency.jobs.submitting.submission import Submission
from agency.teams.fields import load_schema

Name = str | os.PathLike[str]
Names = Name | Iterable[Name]
PlainSchema = dict[str, Any] | Name
"""A JSON Schema, or the file that holds one."""


class Maxima(TypedDict, total=False):
    max_tokens: int | None
    max_cost: float | None
    max_input_tokens: int | None
    max_input_cost: float | None
    max_card_tokens: int | None
    max_card_cost: float | None


class Options(Maxima, total=False):
    goal: str | None
    fields: Sequence[str]
    references: Names
    rows: bool
    overview: bool
    template: Name | None
    draft: bool
    fresh: bool
    batch: bool
    out: Name | None


def ceilings_of(given: Mapping[str, object]) -> Ceilings:
    try:
        return Limits.model_validate(given).ceilings
    except ValidationError as error:
        raise _explained(error) from None


def submission(
    team: Name, inputs: Names, schema: type[BaseModel] | PlainSchema | None, options: Options
) -> Submission:
    if isinstance(schema, type):
        schema = schema.model_json_schema()
    elif schema is not None and not isinstance(schema, dict):
        schema = load_schema(Path(schema))
    rest: dict[str, Any] = dict(options)
    output = schema_for(schema, _listed(rest.pop("fields", ())))
    references = _listed(rest.pop("references", ()))
    own = {
        key: rest.pop(key)
        for key in Options.__optional_keys__ - Maxima.__optional_keys__
        if key in rest
    }
    try:
        return Submission(
            team=os.fspath(team),
            inputs=_listed(inputs),
            output=output,
            references=references,
            ceilings=ceilings_of(rest),
            **own,
        )
    except ValidationError as error:
        raise _explained(error) from None


def _listed(names: Names) -> list[str]:
    if isinstance(names, str | os.PathLike):
        return [os.fspath(names)]
    return [os.fspath(name) for name in names]


def _explained(error: ValidationError) -> AgencyError:
    def cause(kind: str, message: str) -> str:
        return "no such option" if kind == "extra_forbidden" else message

    return AgencyError(
        "; ".join(f"{e['loc'][0]}: {cause(e['type'], e['msg'])}" for e in error.errors())
    )
