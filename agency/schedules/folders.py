"""A schedule's paths, which must mean the same to beat, and the files that are new in them."""

import glob
import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from agency.documents import Unreadable, load_file
from agency.errors import AgencyError
from agency.jobs.submitting.files import NoFiles, list_files
from agency.jobs.submitting.order import Order
from agency.jobs.submitting.rows import load_row
from agency.jobs.submitting.submission import Submission
from agency.jobs.system import System
from agency.store.scheduling import seen_files
from agency.teams import files

BATCH = 1000


def anchored(asked: Submission) -> Submission:
    """The same request, from any working folder."""
    team = asked.team
    if team not in files.built_in():
        with suppress(AgencyError):  # A released team needs no folder.
            team = str(files.find(team).absolute())
    return asked.model_copy(
        update={
            "team": team,
            "inputs": list(map(_absolute, asked.inputs)),
            "references": list(map(_absolute, asked.references)),
            "template": asked.template and asked.template.absolute(),
            "out": asked.out and asked.out.absolute(),
        }
    )


def _absolute(pattern: str) -> str:
    path, here = Path(os.path.expanduser(pattern)), Path.cwd()  # noqa: PTH111 - it never raises
    return str(here / path if os.path.lexists(path) else glob.escape(str(here)) / path)


def fixed_part(pattern: str) -> Path:
    """The path, or the folder in which a glob's wildcards begin."""
    if os.path.lexists(pattern):
        return Path(pattern)

    def plain(part: str) -> str:
        return part.replace("[*]", "*").replace("[?]", "?").replace("[[]", "[")

    parts = takewhile(lambda part: glob.escape(plain(part)) == part, Path(pattern).parts)
    return Path(*map(plain, parts))


def with_files(asked: Submission) -> Submission:
    """Less the folders and globs that are empty for now."""

    def has_files(pattern: str) -> bool:
        try:
            return bool(list_files([pattern], asked.out))
        except NoFiles:
            return False

    return asked.model_copy(update={"inputs": list(filter(has_files, asked.inputs))})


def only_new(system: System, schedule: str, job_id: str, order: Order) -> Order:
    """Less the inputs whose content an earlier run was given. The rest are claimed for the job."""
    new: set[Path] = set()
    for start in range(0, len(order.inputs), BATCH):
        paths = [file.path for file in order.inputs[start : start + BATCH]]
        new |= system.do(seen_files.claim, schedule, job_id, _digests(paths, order.rows))
    return replace(order, inputs=[file for file in order.inputs if file.path in new])


def _digests(paths: Sequence[Path], rows: bool) -> dict[Path, str]:
    digests = {}
    for path in paths:
        try:
            digests[path] = hashlib.sha256((load_row if rows else load_file)(path)).hexdigest()
        except Unreadable:
            digests[path] = seen_files.UNREADABLE
    return digests
