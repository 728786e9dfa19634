"""What is new, changed and gone since the team last ran on a job's files."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import orjson
from sqlalchemy import Connection

from agency.documents import Unreadable
from agency.jobs.submitting.rows import load_row
from agency.store.jobs import Job
from agency.store.reruns import changes
from agency.store.reruns.changes import Line

KINDS = ("new", "changed", "renamed", "gone", "unchanged")
MOST_NAMED = 20


@dataclass
class Changes:
    since: str
    counts: Counter[str] = field(default_factory=Counter)
    first: dict[str, list[Line]] = field(default_factory=lambda: {kind: [] for kind in KINDS})


def write(db: Connection, job: Job, root: Path, file: Path) -> Changes | None:
    """Write a line for each input, and for each that is gone. None if the job is no rerun."""
    if job.setup.team.works_on == "goal" or not (earlier := changes.earlier_jobs(db, job.id)):
        return None
    is_gone = _row_is_gone if job.setup.rows else _file_is_gone
    # A run on a few files of a huge folder must not wait for a look at all the others.
    sample = changes.sample_left_out(db, job.id, earlier)
    is_a_subset = bool(sample) and not any(map(is_gone, sorted(sample)))
    is_here = root.is_dir()  # Another machine may have submitted the job.
    changes.pair(db, job.id, earlier, with_left_out=is_here and not is_a_subset)
    for page in changes.left_out(db):
        changes.disregard(db, [id for id, path in page if not is_gone(path)])

    found = Changes(earlier[0])
    with file.open("wb") as listing:
        for line in changes.lines(db):
            if job.setup.rows and line.was:  # Adding one row gives all later ones a new number.
                line = line._replace(change="unchanged")
            found.counts[line.change] += 1
            if found.counts[line.change] <= MOST_NAMED:
                found.first[line.change].append(line)
            listing.write(orjson.dumps(line._asdict()) + b"\n")
    return None if found.counts.keys() == {"new"} else found


def _file_is_gone(path: bytes) -> bool:
    return not os.path.lexists(path)


def _row_is_gone(path: bytes) -> bool:
    try:
        load_row(Path(os.fsdecode(path)))
    except Unreadable as error:
        return error.code == "not_found"
    return False
