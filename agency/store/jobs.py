"""Jobs, and the changes of their state."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock

from cachetools import LRUCache, cached
from sqlalchemy import Connection

from agency.errors import AgencyError
from agency.store.database import column, execute, query, take_lock, to_json
from agency.store.quality.metrics import APPEND, Tally
from agency.store.setup import Setup, with_checks
from agency.teams.parts import USER


@dataclass(frozen=True)
class Job:
    id: str
    setup: Setup
    whole: "Job | None" = None
    """Where this is the job as its canary's inputs see it."""

    def arm(self, canary: bool) -> "Job":
        """The job with the version that an input is on."""
        job = self.whole or self
        return job._canary if canary else job

    @cached_property
    def _canary(self) -> "Job":
        assert self.setup.canary
        keys = ("models", "ceilings", "ceilings_given_at", "part_of", "watching")
        shared = {key: getattr(self.setup, key) for key in keys}
        return Job(self.id, self.setup.canary.model_copy(update=shared), self)


@dataclass(frozen=True)
class Folders:
    root: Path
    """The folder that holds every input. Results mirror what lies below it."""
    out: Path


def exists(db: Connection, job_id: str) -> bool:
    """If not, no one else can create it before this transaction ends."""
    take_lock(db, job_id)
    return bool(column(db, "SELECT id FROM jobs WHERE id = :id", id=job_id))


def create(db: Connection, job: Job, folders: Folders, inputs: int) -> None:
    execute(
        db,
        "INSERT INTO jobs (id, team, part_of, setup, repository, root, out, inputs) "
        "VALUES (:id, :team, :part_of, :setup, :repository, :root, :out, :inputs)",
        team=job.setup.team.name,
        part_of=job.setup.part_of,
        repository=job.setup.repository,
        id=job.id,
        setup=job.setup.model_dump_json(),
        root=os.fsencode(folders.root),
        out=os.fsencode(folders.out),
        inputs=inputs,
    )
    execute(
        db,
        """
        INSERT INTO blackboard (scope, job, author, key, version, value)
        SELECT 'project', :job, :author, entry->>0, (entry->>1)::int, entry->>2
        FROM json_array_elements(:entries) entry
        """,
        job=job.id,
        author=USER,
        entries=to_json(job.setup.entries),
    )


def create_part(db: Connection, part: Job, inputs: int) -> None:
    """It is paused if its job is."""
    execute(
        db,
        """
        INSERT INTO jobs
            (id, team, part_of, setup, root, out, inputs, state, pause_code, pause_reason)
        SELECT :id, team, id, :setup, root, out, :inputs, state, pause_code, pause_reason
        FROM jobs WHERE id = :job
        """,
        id=part.id,
        job=part.setup.part_of,
        setup=part.setup.model_dump_json(),
        inputs=inputs,
    )


def load(db: Connection, job_id: str) -> Job:
    found = column(db, "SELECT setup FROM jobs WHERE id = :id", id=job_id)
    if not found:
        raise no_such_job(job_id)
    return Job(job_id, Setup.model_validate(found[0]))


def folders(db: Connection, job_id: str) -> Folders:
    [row] = query(db, "SELECT root, out FROM jobs WHERE id = :id", id=job_id)
    return Folders(*(Path(os.fsdecode(path)) for path in row))


@cached(LRUCache(64), key=lambda _, job_id, revision: (job_id, revision), lock=Lock())
def at_revision(db: Connection, job_id: str, revision: int) -> Job:
    return load(db, job_id)


def running(db: Connection) -> list[Job]:
    rows = query(db, "SELECT id, revision FROM jobs WHERE state = 'running' ORDER BY id")
    return [at_revision(db, *row) for row in rows]


def revise(db: Connection, job: Job) -> None:
    execute(
        db,
        "UPDATE jobs SET setup = :setup, revision = revision + 1 WHERE id = :id",
        id=job.id,
        setup=job.setup.model_dump_json(),
    )


def pause(db: Connection, job_id: str, code: str, reason: str) -> None:
    execute(
        db,
        """
        UPDATE jobs SET state = 'paused', pause_code = :code, pause_reason = :reason
        WHERE id = ANY(:ids) AND state = 'running'
        """,
        ids=with_checks(job_id),
        code=code,
        reason=reason,
    )


def leave_pause(db: Connection, job_id: str, state: str) -> None:
    execute(
        db,
        """
        UPDATE jobs SET state = :state, pause_code = NULL, pause_reason = NULL,
            ended_at = CASE WHEN :state = 'cancelled' THEN now() END
        WHERE id = ANY(:ids) AND state = 'paused'
        """,
        ids=with_checks(job_id),
        state=state,
    )


def tally(
    db: Connection,
    job_id: str,
    statuses: Counter[str],
    may_finish: bool = True,
    tallies: Sequence[Tally] = (),
) -> int:
    """Count inputs that ended, or take back ones that reopened, and let the job's state follow.

    Returns the number of inputs if they have all ended, and 0 if not.
    """
    counts = {name: statuses[name] for name in ("done", "needs_human", "failed", "cancelled")}
    [all_ended] = column(
        db,
        f"""
        WITH counted AS ({APPEND})
        UPDATE jobs SET done = done + :done, needs_human = needs_human + :needs_human,
            failed = failed + :failed, cancelled = cancelled + :cancelled,
            (state, pause_code, pause_reason, ended_at) = (
                SELECT
                    CASE WHEN state = 'cancelled' THEN state WHEN over THEN 'finished'
                        WHEN state = 'finished' THEN 'running' ELSE state END,
                    CASE WHEN NOT over THEN pause_code END,
                    CASE WHEN NOT over THEN pause_reason END,
                    CASE WHEN state = 'cancelled' OR over THEN now() END
                FROM (
                    SELECT :may_finish AND done + needs_human + failed + cancelled + :all = inputs
                ) t (over)
            )
        WHERE id = :id
        RETURNING CASE WHEN done + needs_human + failed + cancelled = inputs
            AND state <> 'cancelled' THEN inputs ELSE 0 END
        """,
        id=job_id,
        all=sum(counts.values()),
        may_finish=may_finish,
        tallies=to_json(tallies),
        **counts,
    )
    return int(all_ended)


def no_such_job(job_id: str) -> AgencyError:
    return AgencyError(f"There is no job {job_id!r}. `agency status` lists the jobs.")
