"""One input's result, with its output parsed into the user's model."""

import json
from typing import Any, Generic

from pydantic import BaseModel, ValidationError

from agency.jobs.output.lines import Json, Line, Output
from agency.teams.pointers import inside


class Result(Line[Output], Generic[Output]):
    """A line of `results.jsonl`."""

    raw: Json | None
    """The output before it was parsed. A missing or withheld value is None in it."""
    misfits: list[str]
    """Why `raw` does not fit the model, in which case `output` is None."""


def parsed(line: Json, model: type[BaseModel] | None) -> Result[Any]:
    raw = line["output"]
    output, misfits = _fitted(raw, line.get("fields") or {}, model) if model and raw else (raw, [])
    return Result.model_validate(line | {"output": output, "raw": raw, "misfits": misfits})


def _fitted(
    raw: Json, fields: dict[str, Json], model: type[BaseModel]
) -> tuple[BaseModel | None, list[str]]:
    """A default stands in for what the document lacks, but never for a value that is in doubt."""
    record = json.loads(json.dumps(raw))
    for may_default in (True, False):
        try:
            return model.model_validate_json(json.dumps(record)), []
        except ValidationError as error:
            problems = error.errors()
        misfits = []
        for problem in problems:
            pointer = ""
            for step in problem["loc"]:
                pointer = inside(pointer, step)
            status = fields.get(pointer, {}).get("status")
            is_null = problem["input"] is None or problem["type"] == "missing"
            misfits.append(f"{pointer or '/'}: {status if status and is_null else problem['msg']}")
            if may_default and is_null and status == "not_found":
                _drop(record, problem["loc"])
    return None, misfits


def _drop(record: Any, place: tuple[int | str, ...]) -> None:
    for step in place[:-1]:
        record = record[step]
    record.pop(place[-1], None)
