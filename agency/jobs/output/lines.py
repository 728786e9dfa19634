"""The lines of `results.jsonl` for programs: in the inputs' order, or as they end."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection

from agency.jobs.endings import PAGE, Endings
from agency.jobs.output import results
from agency.jobs.system import System
from agency.store import inputs, summaries
from agency.store.inputs import Input
from agency.store.jobs import Job

Json = dict[str, Any]
Output = TypeVar("Output")


class Cause(BaseModel, frozen=True):
    code: str
    message: str


class Citation(BaseModel, frozen=True):
    """`quote` is characters `start` to `end` of the source's text. `at` points into the output."""

    at: str
    source: str
    page: int | None
    start: int
    end: int
    quote: str


class Line(BaseModel, Generic[Output]):
    model_config = ConfigDict(frozen=True, extra="allow", use_attribute_docstrings=True)

    input: str
    status: Literal["done", "needs_human", "failed", "cancelled", "pending"]
    output: Output | None
    warnings: list[str]
    error: Cause | None
    rounds: int
    tokens: int
    citations: list[Citation]
    card: str | None
    version: str | None
    fields: dict[str, Json] | None = None
    """For a team that extracts: each value's status, by JSON Pointer."""


def page(db: Connection, job: Job, after: int, most: int) -> tuple[list[Json], int | None]:
    """The lines from after a position, and the position to go on from if there are more."""
    listed = inputs.page(db, job.id, after, most + 1)
    return _lines(db, job, listed[:most]), listed[most - 1].position if listed[most:] else None


def in_order(system: System, job: Job) -> Iterator[list[Json]]:
    after: int | None = -1
    while after is not None:
        found, after = system.do(page, job, after, PAGE)
        yield found


def as_they_end(system: System, job: Job) -> Iterator[list[Json]]:
    """Until the job stops. After an empty list, the caller should pause."""
    endings, given = Endings(system, job.id), set[int]()
    while True:
        summary = system.do(summaries.summary, job.id)  # First, so that no result comes later.
        for ended in endings.news():
            given.update(each.id for each in ended)
            yield system.do(_lines, job, ended)
        if not summary.is_working:
            break
        yield []
    if len(given) < summary.ended:  # An end was committed long after later ones.
        for ended in Endings(system, job.id).news():
            if missed := [each for each in ended if each.id not in given]:
                yield system.do(_lines, job, missed)


def has_stopped(system: System, job_id: str) -> bool:
    return not system.do(summaries.summary, job_id).is_working


def _lines(db: Connection, job: Job, listed: Sequence[Input]) -> list[Json]:
    return [
        result.as_json(job.arm(result.input.canary).setup.team, Path())
        for result in results.load(db, job, listed)
    ]
