"""The backlog, and why a job is not moving: for alerts, Flower, `status` and the metrics."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection

from agency.flow.cards import GATE
from agency.jobs.system import System
from agency.store import workers
from agency.store.operations import alerts, backlog
from agency.store.operations.backlog import OpenJob, Pile
from agency.store.workers import Staff
from agency.teams.parts import Kind

# A job's own reason may quote a provider, who may quote a document. These hold no one's text.
PAUSES = {
    "asked": "Someone paused it.",
    "interrupted": "Its command was interrupted.",
    "ceiling": "It has reached a ceiling on tokens or cost.",
    "account": "The provider refused the key or the account, or a worker cannot do its work.",
    GATE: "Results wait for a human's approval.",
}
STALLS = {
    "no_worker": "No worker is running.",
    "no_worker_for_role": "No worker takes the role {roles}: agency worker --roles {roles}",
    "provider_down": "The model's provider is not answering its calls.",
    "not_delivered": "Workers are running but get no messages. Check Redis.",
    "files_not_sent": "Some files were never sent. If their command has ended: agency resume {job}",
}
UNDELIVERED_LEASES = 3
UNSENT_LEASES = 8


class Trouble(NamedTuple):
    job: OpenJob
    cause: str
    reason: str
    lasting: bool = True
    """Whether it has outlasted a worker's restart."""

    @property
    def state(self) -> str:
        return "paused" if self.job.pause_code else "stalled"

    @property
    def message(self) -> str:
        left = f"{self.job.inputs:,} input{'s' * (self.job.inputs != 1)}"
        return f"{self.job.id} is {self.state} with {left} left. {self.reason}"


class RoleBacklog(NamedTuple):
    ready: int
    held: int
    delayed: int
    batched: int
    paused: int
    oldest_seconds: float
    workers: int
    slots: int

    @property
    def cards(self) -> int:
        return self.ready + self.held + self.delayed + self.batched + self.paused


@dataclass(frozen=True)
class Reading:
    jobs: list[OpenJob]
    roles: dict[str, RoleBacklog]
    workers: int
    troubles: list[Trouble]

    @property
    def summary(self) -> str:
        inputs = sum(job.inputs for job in self.jobs)
        cards = [f"{role} {each.cards:,}" for role, each in self.roles.items() if each.cards]
        by_role = f" Cards: {', '.join(cards)}." if cards else ""
        return f"Inputs left: {inputs:,}.{by_role} Workers: {self.workers}."


def read(system: System, job_id: str | None = None) -> Reading:
    """Of every open job, or of one."""
    return system.do(_read, system.settings.lease_seconds, job_id)


def check(system: System) -> Reading:
    """Raise one alert for each episode of a paused or stalled job. Any process may call it."""
    return system.do(_check, system.settings.lease_seconds)


def _check(db: Connection, lease: float) -> Reading:
    backlog.exclude_checkers(db)
    reading = _read(db, lease, None)
    # `resume` raises the revision, so a job that pauses again between two checks is news.
    current = {f"{each.job.id} {each.job.revision} {each.cause}": each for each in reading.troubles}
    backlog.keep_episodes(db, current)
    for key, trouble in current.items():
        if trouble.lasting and (began := backlog.begin_episode(db, key)):
            facts = {"job": trouble.job.id, "cause": trouble.cause, "backlog": trouble.job.inputs}
            kind = f"job_{trouble.state}"
            alerts.raise_once(db, kind, f"{key} {began}", trouble.message, **facts)
    return reading


def _read(db: Connection, lease: float, job_id: str | None) -> Reading:
    staff, piles = workers.staff(db), backlog.piles(db)
    alive = len(workers.live(db))
    jobs = [job for job in backlog.open_jobs(db) if job_id in (None, job.id)]
    busy = any(pile.held for pile in piles)
    by_job = defaultdict[str, list[Pile]](list)
    for pile in piles:
        by_job[pile.job].append(pile)

    def trouble(job: OpenJob) -> Trouble | None:
        def stall(cause: str, seconds: float, roles: str = "") -> Trouble:
            reason = STALLS[cause].format(job=job.id, roles=roles)
            return Trouble(job, cause, reason, lasting=seconds >= lease)

        if job.pause_code:
            return Trouble(job, job.pause_code, PAUSES.get(job.pause_code, "It waits to resume."))
        own = by_job[job.id]
        ready = [pile for pile in own if pile.ready]
        if not alive:
            comes_due = own and not any(pile.batched for pile in own)
            return stall("no_worker", _oldest(own) if comes_due else job.idle_seconds)
        if unserved := [pile for pile in ready if pile.kind not in staff]:
            roles = ",".join(pile.kind for pile in unserved)
            return stall("no_worker_for_role", _oldest(unserved), roles)
        failing = any(pile.failing for pile in own)
        if failing and (seconds := backlog.failing_for(db, job.id)) >= lease:
            return stall("provider_down", seconds)
        if job.batch_trouble_seconds >= lease:
            return stall("provider_down", job.batch_trouble_seconds)
        if not busy and min(_oldest(ready), job.idle_seconds) >= UNDELIVERED_LEASES * lease:
            return stall("not_delivered", _oldest(ready))
        if job.lacks_files and job.idle_seconds >= UNSENT_LEASES * lease:
            return stall("files_not_sent", job.idle_seconds)
        return None

    shown = [pile for job in jobs for pile in by_job[job.id]]
    roles = {kind.value: _role(kind, shown, staff.get(kind, Staff())) for kind in Kind}
    return Reading(jobs, roles, alive, list(filter(None, map(trouble, jobs))))


def _role(kind: Kind, piles: list[Pile], staff: Staff) -> RoleBacklog:
    own = [pile for pile in piles if pile.kind == kind]
    return RoleBacklog(
        ready=sum(pile.ready for pile in own),
        held=sum(pile.held for pile in own),
        delayed=sum(pile.delayed for pile in own),
        batched=sum(pile.batched for pile in own),
        paused=sum(pile.paused for pile in own),
        oldest_seconds=_oldest(own),
        workers=staff.workers,
        slots=staff.slots,
    )


def _oldest(piles: list[Pile]) -> float:
    return max((pile.oldest_seconds for pile in piles), default=0)
