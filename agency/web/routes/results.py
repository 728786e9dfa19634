"""A job's results: in pages, as they end, and as files."""

import asyncio
import os
import time
import zipfile
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import orjson
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import iterate_in_threadpool, run_in_threadpool
from fastapi.responses import FileResponse, StreamingResponse
from pydantic import BaseModel, Field

from agency.errors import AgencyError
from agency.jobs.endings import PAGE
from agency.jobs.output import lines
from agency.jobs.output.destination import LISTING
from agency.jobs.output.export import Export
from agency.jobs.output.lines import Json, Line
from agency.jobs.polling import pause_after
from agency.jobs.system import System
from agency.store.jobs import Job
from agency.web.access import Backend, NamedJob, Viewer, signed_in

JSON_LINES = "application/x-ndjson"

router = APIRouter(prefix="/api/jobs/{job_id}", tags=["results"])


class Page(BaseModel):
    results: list[Line[Json]]
    next: int | None = Field(description="Give it as `after` for the next page.")


@router.get("/results", response_model_exclude_unset=True)
def results(
    _: Viewer,
    job: NamedJob,
    system: Backend,
    after: Annotated[int, Query(ge=-1, lt=2**31)] = -1,
    limit: Annotated[int, Query(ge=1, le=10 * PAGE)] = PAGE,
) -> Page:
    """In the inputs' order, pending ones too."""
    found, onward = system.do(lines.page, job, after, limit)
    return Page.model_validate({"results": found, "next": onward})


@router.get("/stream", response_class=Response, responses={200: {"content": {JSON_LINES: {}}}})
def stream(_: Viewer, job: NamedJob, system: Backend, request: Request) -> Response:
    """A line of JSON for each input as it ends, until the job finishes, pauses or is cancelled."""

    async def body() -> AsyncIterator[bytes]:
        began = time.monotonic()
        async for found in iterate_in_threadpool(lines.as_they_end(system, job)):
            if await request.is_disconnected() or not await run_in_threadpool(signed_in, request):
                return
            yield _encoded(found)
            await asyncio.sleep(0 if found else pause_after(began))

    return StreamingResponse(body(), headers={"X-Accel-Buffering": "no"}, media_type=JSON_LINES)


def _scratch() -> Iterator[Path]:
    """It lasts until the response has been sent."""
    with TemporaryDirectory(prefix="agency-download-") as folder:
        yield Path(folder)


@router.get("/download", response_class=FileResponse)
def download(
    _: Viewer,
    job: NamedJob,
    system: Backend,
    scratch: Annotated[Path, Depends(_scratch)],
    format: Literal["zip", "jsonl", "csv", "xlsx"] = "zip",
) -> Response:
    """The results as they stand. The zip holds all that `agency export` writes."""
    if format in ("csv", "xlsx") and not job.setup.team.output:
        raise AgencyError(f"{job.setup.team.name} fills in no table. Download the zip instead.")
    out = scratch / job.id
    out.mkdir()
    if format != "jsonl":
        Export(system, job, out).everything()
    if format in ("jsonl", "zip"):  # An export would cite tools' results by this scratch folder.
        _write_listing(system, job, out / LISTING)
    file = _zipped(out) if format == "zip" else out / f"results.{format}"
    kind = JSON_LINES if format == "jsonl" else None
    return FileResponse(file, filename=f"{job.id}.{format}", media_type=kind)


def _write_listing(system: System, job: Job, path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(map(_encoded, lines.in_order(system, job)))


def _zipped(folder: Path) -> Path:
    path = folder.with_name("results.zip")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in filter(Path.is_file, folder.rglob("*")):
            name = os.fsencode(file.relative_to(folder)).decode(errors="replace")
            archive.write(file, name)
    return path


def _encoded(found: list[Json]) -> bytes:
    return b"".join(orjson.dumps(line) + b"\n" for line in found)
