"""Submission: commit the list of inputs, then stream their bytes into Postgres."""

import os
import secrets
from collections import Counter
from collections.abc import Callable, Container, Iterator
from contextlib import nullcontext
from datetime import date
from pathlib import Path

from sqlalchemy import Connection

from agency.documents import Unreadable, load_file
from agency.flow.budget import Ceilings
from agency.jobs.output.destination import (
    check_no_input_is_overwritten,
    check_outside_repository,
    holds_inputs,
)
from agency.jobs.paging import pages
from agency.jobs.submitting import library
from agency.jobs.submitting.identity import document_id
from agency.jobs.submitting.listing import Listing
from agency.jobs.submitting.order import Order
from agency.jobs.submitting.rows import load_row
from agency.jobs.submitting.setup import freeze
from agency.jobs.submitting.uploads import Copy, whereabouts
from agency.jobs.system import System
from agency.store import admission, commit, documents, inputs, jobs, project
from agency.store.cards import Ready
from agency.store.inputs import Input
from agency.store.jobs import Folders, Job
from agency.store.quality import versions
from agency.store.setup import Setup

BATCH_FILES = 256
BATCH_BYTES = 16 * 2**20


def new_name(prefix: str = "job") -> str:
    """Long enough never to recur, for `create` takes a known id as a repeat of that job."""
    return f"{prefix}-{date.today():%y%m%d}-{secrets.token_hex(5)}"


def create(
    system: System,
    order: Order,
    ceilings: Ceilings,
    out: Path | None = None,
    *,
    job_id: str | None = None,
    part_of: str | None = None,
) -> Job:
    """Record the job, for `send` to start. If there is one with that id, it is left as it is."""
    kept = system.do(project.for_team, order.team.name)
    setup = freeze(order, system.settings, ceilings, kept, part_of)
    job = Job(job_id or new_name(), setup)
    listed = Listing.of(order.inputs)
    root = Path(os.path.commonpath(listed.folders))
    folders = Folders(root, (out or order.results(system.settings) / job.id).absolute())
    check_outside_repository(setup.team, folders)
    _check_inputs_are_safe(folders, listed, Listing.of(order.files))

    def record(db: Connection) -> None:
        if not jobs.exists(db, job.id):  # A commit whose answer was lost is tried again.
            if not part_of:
                versions.keep(db, order.team)
            if setup.repository and order.snapshot:
                documents.add(db, {setup.repository: order.snapshot})
            jobs.create(db, job, folders, len(order.inputs))
            inputs.add(db, job.id, listed.pages(), order.goes_to_canary)
            library.add(db, job.id, order.library)

    system.do(record)
    return job


def _check_inputs_are_safe(folders: Folders, listed: Listing, read: Listing) -> None:
    """Most jobs write to a folder that holds no input, and then no path need be looked at."""
    if holds_inputs(folders.out, map(Path, listed.folders | read.folders)):
        check_no_input_is_overwritten(folders, *([f.path for f in each] for each in (listed, read)))


def send(
    system: System, job: Job, only: Container[int] | None = None, copy: Copy | None = None
) -> Iterator[None]:
    """Send the files that the database lacks, or those at `only` these positions.

    Work starts with the first batch. It yields after each, so that the caller can show progress.
    `copy` is of uploaded files that are unpacked already.
    """
    with nullcontext(copy.located) if copy else whereabouts(system, job.id) as located:
        if job.setup.tools:  # First, so that no search sees only a part of it.
            yield from library.send(system, job.id, located)
        for unsent in pages(system, job.id, BATCH_FILES, "unsent"):
            wanted = [each for each in unsent if only is None or each.position in only]
            while wanted:
                system.dispatch(_send_some(system, job, wanted, located))
                yield


def send_all(system: System, job: Job, copy: Copy | None = None) -> None:
    for _ in send(system, job, copy=copy):
        pass


def content_of(setup: Setup, name: str, path: Path) -> bytes:
    """Raises Unreadable."""
    if setup.team.works_on == "goal":
        return name.encode()
    return load_row(path) if setup.rows else load_file(path)


def _send_some(
    system: System, job: Job, wanted: list[Input], located: Callable[[Path], Path]
) -> list[Ready]:
    """Takes what it sends off the front of `wanted`."""
    contents: dict[str, bytes] = {}
    attached: dict[int, str] = {}
    errors: dict[int, object] = {}
    size = 0
    while wanted and size < BATCH_BYTES:
        each = wanted.pop(0)
        try:
            content = content_of(job.setup, each.name, located(each.path))
        except Unreadable as error:
            errors[each.id] = {"code": error.code, "message": error.message}
        else:
            attached[each.id] = document_id(Path(job.setup.read_as(each.name)), content)
            contents[attached[each.id]] = content
            size += len(content)

    def record(db: Connection) -> list[Ready]:
        documents.add(db, contents)
        failed = inputs.attach(db, attached, errors)
        ready = admission.admit(db, job)
        return ready + commit.count(db, job, Counter(failed=failed)) if failed else ready

    return system.do(record)
