"""The list of jobs, and a job's inputs."""

from typing import Literal

from fastapi import APIRouter, BackgroundTasks, Request, Response
from sqlalchemy import Connection

from agency.jobs.status import Status, status
from agency.store import ledger, overview
from agency.store.inputs import Input
from agency.store.web import boards, browsing
from agency.web.access import Backend, Viewer
from agency.web.console import table
from agency.web.console.paging import Paged
from agency.web.console.progress import OfJob
from agency.web.console.rendering import render

router = APIRouter()

JOBS = 20


@router.get("/")
def jobs_page(
    request: Request,
    account: Viewer,
    system: Backend,
    state: Literal["", "running", "paused", "finished", "cancelled"] = "",
    before: str = "",
) -> Response:
    def load(db: Connection) -> tuple[list[Status], bool]:
        ids = browsing.job_ids(db, state, before, JOBS + 1)
        return [status(db, each) for each in ids[:JOBS]], len(ids) > JOBS

    listed, more = system.do(load)
    return render(
        request, account, "jobs.html", listed=listed, more=more, state=state, before=before
    )


@router.get("/jobs/{job_id}")
def job_page(
    request: Request,
    account: Viewer,
    system: Backend,
    progress: OfJob,
    paging: Paged,
    later: BackgroundTasks,
) -> Response:
    job = progress.job
    shown = {"progress": progress, "paging": paging}
    if job.setup.team.output:
        found = table.load(system, job, paging, request.query_params, later)
        return render(request, account, "table.html", table=found, **shown)
    listed, more = system.do(paging.inputs, job.id)
    return render(
        request,
        account,
        "inputs.html",
        listed=listed,
        more=more,
        totals=system.do(ledger.totals, [each.id for each in listed]),
        troubles=system.do(_troubles, listed),
        overview=system.do(overview.latest, job.id),
        **shown,
    )


def _troubles(db: Connection, listed: list[Input]) -> dict[int, str]:
    """By input, the first thing that went wrong."""
    unwell = [each.id for each in listed if each.status in ("gated", "needs_human", "failed")]
    told = {
        tile.input_id: tile.reason for tile in reversed(boards.tiles(db, unwell)) if tile.reason
    }
    return told | {each.id: each.error["message"] for each in listed if each.error}
