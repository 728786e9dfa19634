"""Save a change together with all that follows from it. Every change to cards ends here."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from sqlalchemy import Connection

from agency.flow.change import Change
from agency.store import admission, cards, jobs, overview
from agency.store.cards import Ready
from agency.store.jobs import Job
from agency.store.quality import checks
from agency.store.quality.metrics import Tally

Amend = Callable[[Connection, Job, Collection[int]], Change | None]
"""A last change to inputs that may be about to close."""


def apply(
    db: Connection,
    job: Job,
    change: Change,
    *,
    ends_lease: bool = False,
    tallies: Sequence[Tally] = (),
    amend: Amend | None = None,
) -> list[Ready]:
    """The changed cards' inputs must be locked. The caller sends what it gets, after the commit."""
    ready = cards.write(db, change, ends_lease, tallies)
    if resting := {card.input_id for card in change.changed if card.wait is None}:
        ready += cards.unblock(db, resting)
    idle = resting - {card.input_id for card in ready}
    if idle and amend and (amended := amend(db, job, idle)):
        ready += cards.write(db, amended, ends_lease=False) + cards.unblock(db, idle)
        idle -= {card.input_id for card in ready}
    if idle and (ended := admission.close(db, idle)):
        ready += admission.admit(db, job)
        ready += count(db, job, ended)
    return ready


def count(db: Connection, job: Job, ended: Counter[str], *, renew: bool = False) -> list[Ready]:
    """Count inputs that ended or reopened. After the last come the checks, then the overview.

    An overview is made again only with `renew`, so that a run of answers does not pay for many.
    """
    endings = Counter({status: ended[status] for status in ("done", "needs_human", "failed")})
    tallies = [Tally(job.setup.key, +endings)] if +endings and not job.setup.part_of else []
    job = job.arm(canary=False)
    setup, team = job.setup, job.setup.team
    watched = team.watch.is_on and not (setup.part_of or team.builds_software)
    has_more = watched or bool(team.overview and not setup.watching)
    if not (all_ended := jobs.tally(db, job.id, ended, not has_more, tallies)):
        return []
    if setup.watching and setup.part_of:
        return _after_checks(db, jobs.load(db, setup.part_of))
    if watched:
        state = checks.state(db, job.id)
        ready = [] if state else checks.begin(db, job, all_ended)
        if ready or state in ("running", "paused"):
            return ready
    return _overview(db, job, all_ended, renew) if has_more else []


def _after_checks(db: Connection, job: Job) -> list[Ready]:
    change, reopened = checks.reopen_refuted(db, job)
    return count(db, job, reopened) + apply(db, job, change)


def _overview(db: Connection, job: Job, all_ended: int, renew: bool) -> list[Ready]:
    """Start it if one is due, or else let the job finish."""
    if not job.setup.team.overview:
        jobs.tally(db, job.id, Counter())
        return []
    latest = overview.latest(db, job.id)
    if not latest or (renew and not latest.is_open and overview.is_stale(db, job.id, latest)):
        overview.begin(db, job, all_ended)
        latest = overview.latest(db, job.id)
    if latest and latest.is_open:
        return admission.admit(db, job)
    jobs.tally(db, job.id, Counter())
    return []
