"""Estimate, submit, list and control jobs."""

from typing import Annotated

from fastapi import APIRouter, Header, Query, Response

from agency.jobs import control, status
from agency.jobs.status import Status
from agency.jobs.submitting.asking import Limits
from agency.jobs.submitting.estimate import Estimate
from agency.store import course
from agency.store.web import uploads as stored
from agency.web import submitting
from agency.web.access import Backend, NamedJob, Operator, Viewer
from agency.web.refusal import Refusal
from agency.web.submitting import Asked, refuse_software, send_uploaded

router = APIRouter(prefix="/api", tags=["jobs"])


@router.post("/estimate")
def estimate(_: Operator, asked: Asked, system: Backend) -> Estimate:
    """The calls, tokens and cost of a job, without rework. It calls no model."""
    return submitting.estimate(system, asked)


@router.post("/jobs", status_code=201, responses={200: {"model": Status}})
def submit(
    account: Operator,
    asked: Asked,
    system: Backend,
    response: Response,
    key: Annotated[str | None, Header(alias="Idempotency-Key", max_length=200)] = None,
) -> Status:
    """A repeat with the same key answers 200 with the first job, and another request 409."""
    job_id, is_new = submitting.start(system, asked, account.name, key or None)
    response.status_code = 201 if is_new else 200
    response.headers["Location"] = f"/api/jobs/{job_id}"
    return system.do(status.status, job_id)


@router.get("/jobs")
def list_jobs(
    _: Viewer, system: Backend, limit: Annotated[int, Query(ge=1, le=1000)] = 20
) -> list[Status]:
    """The newest first."""
    return system.do(status.recent, limit)


@router.get("/jobs/{job_id}")
def job_status(_: Viewer, job: NamedJob, system: Backend) -> Status:
    return system.do(status.status, job.id)


@router.post("/jobs/{job_id}/pause")
def pause(account: Operator, job: NamedJob, system: Backend) -> Status:
    """Calls in flight are finished and kept."""
    control.pause(system, job.id, why=f"{account.name} paused it.")
    return system.do(status.status, job.id)


@router.post("/jobs/{job_id}/resume")
def resume(_: Operator, job: NamedJob, system: Backend, limits: Limits | None = None) -> Status:
    """Ceilings that are not given stay as they were."""
    refuse_software(job.setup.team)
    # A job from the command line keeps the model that its own user chose for its documents.
    endpoints = system.settings.endpoints if system.do(stored.of_job, job.id) else {}
    send_uploaded(system, control.resume(system, job, limits.ceilings if limits else {}, endpoints))
    return system.do(status.status, job.id)


@router.post("/jobs/{job_id}/cancel")
def cancel(_: Operator, job: NamedJob, system: Backend) -> Status:
    """Finished results are kept."""
    control.cancel(system, job.id)
    return system.do(status.status, job.id)


@router.post("/jobs/{job_id}/retry")
def retry(_: Operator, job: NamedJob, system: Backend) -> Status:
    """Try the failed inputs again."""
    refuse_software(job.setup.team)
    if not system.do(stored.of_job, job.id) and system.do(course.has_failed_unplanned, job.id):
        message = f"Its files must be read again, so run this where they are: agency retry {job.id}"
        raise Refusal(409, "files_elsewhere", message)
    control.retry(system, job)
    send_uploaded(system, job)
    return system.do(status.status, job.id)
