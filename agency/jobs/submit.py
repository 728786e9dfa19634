"""Submission: commit the list of inputs, then stream their bytes into Postgres."""

import hashlib
import os
import secrets
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from datetime import date
from functools import cache
from importlib.metadata import version
from pathlib import Path

from sqlalchemy import Connection

from agency.documents import Unreadable, load_file
from agency.jobs.export import check_no_input_is_overwritten
from agency.jobs.files import RESULTS, File
from agency.jobs.setup import project_entries
from agency.jobs.system import System
from agency.store import documents, inputs, jobs
from agency.store.cards import Ready
from agency.store.inputs import Input
from agency.store.jobs import Folders, Job, Setup

BATCH_FILES = 256
BATCH_BYTES = 16 * 2**20


def create(
    system: System, setup: Setup, files: Sequence[File], goal: str | None, out: Path | None
) -> Job:
    job = Job(f"job-{date.today():%y%m%d}-{secrets.token_hex(3)}", setup)
    root = Path(os.path.commonpath({file.path.parent for file in files}))
    folders = Folders(root, (out or RESULTS / job.id).absolute())
    check_no_input_is_overwritten(folders, [file.path for file in files])

    def record(db: Connection) -> None:
        if not jobs.exists(db, job.id):  # A commit whose answer was lost is tried again.
            jobs.create(db, job, folders, len(files), project_entries(setup.team, goal))
            inputs.add(db, job.id, files)

    system.do(record)
    return job


def send(system: System, job: Job, only: Container[int] | None = None) -> Iterator[None]:
    """Send the files that the database lacks, or those at `only` these positions.

    Work starts with the first batch. It yields after each, so that the caller can show progress.
    """
    after = -1
    while unsent := system.do(inputs.page, job.id, after, BATCH_FILES, "unsent"):
        after = unsent[-1].position
        wanted = [each for each in unsent if only is None or each.position in only]
        while wanted:
            system.dispatch(_send_some(system, job, wanted))
            yield


def _send_some(system: System, job: Job, wanted: list[Input]) -> list[Ready]:
    """Takes what it sends off the front of `wanted`."""
    contents: dict[str, bytes] = {}
    attached: dict[int, str] = {}
    errors: dict[int, object] = {}
    size = 0
    while wanted and size < BATCH_BYTES:
        each = wanted.pop(0)
        try:
            content = load_file(each.path)
        except Unreadable as error:
            errors[each.id] = {"code": error.code, "message": error.message}
        else:
            attached[each.id] = document_id = _document_id(each.path, content)
            contents[document_id] = content
            size += len(content)

    def record(db: Connection) -> list[Ready]:
        documents.add(db, contents)
        failed = inputs.attach(db, attached, errors)
        ready = inputs.admit(db, job)
        if failed:
            jobs.tally(db, job.id, Counter(failed=failed))
        return ready

    return system.do(record)


def _document_id(path: Path, content: bytes) -> str:
    digest = hashlib.sha256(_release() + os.fsencode(path.suffix.lower()) + b"\0")
    digest.update(content)
    return digest.hexdigest()[:40]


@cache
def _release() -> bytes:
    """Another release may read the same bytes differently, and quotes must match `agency read`."""
    return version("agency-teams").encode()
