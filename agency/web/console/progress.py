"""A job as every page about it sees it: its setup, how far it has got, and what holds it up."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends
from sqlalchemy import Connection

from agency.jobs.status import Status, status
from agency.store import inputs, jobs
from agency.store.inputs import Input
from agency.store.jobs import Job
from agency.store.web import browsing
from agency.web.access import Backend, Viewer
from agency.web.refusal import Refusal


@dataclass(frozen=True)
class Progress:
    job: Job
    status: Status

    @property
    def address(self) -> str:
        return f"/jobs/{self.job.id}"

    @property
    def is_open(self) -> bool:
        return self.status.state in ("running", "paused")


def progress_of(db: Connection, job_id: str) -> Progress:
    if not (revision := browsing.revision(db, job_id)):
        raise Refusal(404, "not_found", f"There is no job {job_id}. It may have been deleted.")
    return Progress(jobs.at_revision(db, job_id, revision), status(db, job_id))


def _job(job_id: str, _: Viewer, system: Backend) -> Progress:
    return system.do(progress_of, job_id)


def _input(job_id: str, position: int, _: Viewer, system: Backend) -> Input:
    if not (found := system.do(inputs.at, job_id, [position])):
        raise Refusal(
            404, "not_found", f"{job_id} has no input {position}. Choose one on its page."
        )
    return found[0]


OfJob = Annotated[Progress, Depends(_job)]
OfInput = Annotated[Input, Depends(_input)]
