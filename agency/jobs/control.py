"""Pause, resume, cancel and retry."""

import time
from collections import Counter
from collections.abc import Mapping

from sqlalchemy import Connection

from agency.errors import AgencyError
from agency.flow import answers
from agency.flow.budget import Ceilings, month_ceiling, overlaid
from agency.flow.change import Change
from agency.jobs.answering import inbox
from agency.jobs.paging import pages
from agency.jobs.submitting import batch
from agency.jobs.submitting.setup import check_prices, corrected
from agency.jobs.system import System
from agency.settings import Endpoint
from agency.store import cards, commit, documents, inputs, jobs, overview, recovery, summaries
from agency.store.cards import Ready
from agency.store.inputs import Input
from agency.store.jobs import Job
from agency.store.quality import checks
from agency.store.reruns import reuse
from agency.store.setup import WATCH

PAGE = 500
INTERRUPTED = "interrupted"
"""The pause of a job whose command was stopped, and took the stack with it."""


def pause(system: System, job_id: str, code: str = "asked", why: str = "You paused it.") -> None:
    system.do(jobs.pause, job_id, code, why)


def resume(system: System, job: Job, ceilings: Ceilings, endpoints: Mapping[str, Endpoint]) -> Job:
    """Go on under new ceilings. `endpoints` correct the job's models of the same alias."""
    system.do(refuse_cancelled, job.id)
    merged = overlaid(job.setup.ceilings, month_ceiling(system.settings) | ceilings)
    models = {
        alias: corrected(model, endpoints[alias]) if alias in endpoints else model
        for alias, model in job.setup.models.items()
    }
    changes = {"ceilings": merged, "ceilings_given_at": time.time(), "models": models}
    job = Job(job.id, job.setup.model_copy(update=changes))
    check_prices(job.setup)

    def go_on(db: Connection) -> None:
        recovery.wake(db, job.id)
        latest = jobs.load(db, job.id).setup  # The goal may have changed meanwhile.
        jobs.revise(db, resumed := Job(job.id, latest.model_copy(update=changes)))
        if checks.state(db, job.id) in ("running", "paused"):
            recovery.wake(db, job.id + WATCH)
            jobs.revise(db, checks.part(db, resumed))
        jobs.leave_pause(db, job.id, "running")

    system.do(go_on)
    if ceilings.keys() & {"input", "card"}:
        parked = [
            item.card.id for item in inbox.items(system, job.id) if item.card.code == "ceiling"
        ]
        inbox.answer(system, parked, answers.Retry())
    return job


def renew_overview(system: System, job: Job) -> bool:
    """Start a finished job's overview again if results have changed. True if the job now runs."""

    def renew(db: Connection) -> bool:
        latest = overview.latest(db, job.id) if job.setup.team.overview else None
        finished = summaries.summary(db, job.id).state == "finished"
        if not (latest and finished and overview.is_stale(db, job.id, latest)):
            return False
        ready.extend(commit.count(db, job, Counter(), renew=True))
        return summaries.summary(db, job.id).state == "running"

    ready: list[Ready] = []
    running = system.do(renew)
    system.dispatch(ready)
    return running


def needs_workers(system: System, job: Job) -> bool:
    """For whoever waits for it: it has work left, or stopped only because its stack did."""
    renew_overview(system, job)
    summary = system.do(summaries.summary, job.id)
    return summary.is_working or summary.pause_code == INTERRUPTED


def cancel(system: System, job_id: str) -> None:
    system.do(jobs.load, job_id)  # It refuses an unknown job.
    # The pause stops new calls at once, however long it takes to end a huge job's inputs.
    pause(system, job_id, "asked", "It was being cancelled.")

    def end(db: Connection) -> None:
        cancelled = inputs.cancel(db, job_id)
        inputs.cancel(db, job_id + WATCH)
        jobs.leave_pause(db, job_id, "cancelled")
        jobs.tally(db, job_id, cancelled)

    system.do(end)
    batch.stop(system, job_id)


def retry(system: System, job: Job) -> int:
    """Reopen the failed inputs, and return how many. The caller then sends their files."""
    system.do(refuse_cancelled, job.id)
    count = 0
    for failed in pages(system, job.id, PAGE, "failed"):
        system.dispatch(system.do(_reopen, job, failed))
        count += len(failed)
    return count


def _reopen(db: Connection, job: Job, failed: list[Input]) -> list[Ready]:
    documents.exclude_submitters(db)
    statuses = inputs.lock(db, [each.id for each in failed])
    # Another `retry` may have got there first.
    failed = [each for each in failed if statuses.get(each.id) == "failed"]
    change = Change(job.setup.team)
    planned, afresh = [], []
    for each in failed:
        own = cards.of_inputs(db, [each.id])
        # Nothing rests on a file that never got a plan, and the user may have mended it since.
        if len(own) <= 1:
            afresh.append(each.id)
        else:
            planned.append(each.id)
            change.team = job.arm(each.canary).setup.team
            answers.retry_failed(change, own)
    reuse.bar(db, planned + afresh)
    reopened = inputs.reopen(db, planned)
    reopened.update(inputs.reopen(db, afresh, afresh=True))
    documents.drop_unused(db, [each.document for each in failed])
    if failed:
        inbox.leave_gate(db, job.id)
    return commit.count(db, job, reopened) + commit.apply(db, job, change)


def refuse_cancelled(db: Connection, job_id: str) -> None:
    if summaries.summary(db, job_id).state == "cancelled":
        raise AgencyError(f"{job_id} was cancelled. Start a new job with `agency run`.")
