"""How schedules stand, and pausing, resuming and removing one."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from agency.schedules.plan import Plan, plan_of
from agency.store import clock, jobs
from agency.store.scheduling import schedule_runs, schedules
from agency.store.scheduling.schedule_runs import Run

OVERDUE_AFTER = timedelta(seconds=5)


class Standing(NamedTuple):
    name: str
    plan: Plan
    next_at: datetime | None
    last: Run | None
    overdue: datetime | None
    """The earliest time that should have started by now."""


def every(db: Connection) -> list[Standing]:
    before, abandoned = clock.read(db) - OVERDUE_AFTER, schedule_runs.abandoned(db)
    found = []
    for name, plan, next_at in schedules.every(db):
        times = [run.due_at for run in abandoned if run.schedule == name] + [next_at or before]
        overdue = min((time for time in times if time < before), default=None)
        last = next(iter(schedule_runs.latest(db, name, 1)), None)
        found.append(Standing(name, Plan.model_validate(plan), next_at, last, overdue))
    return found


def pause(db: Connection, name: str) -> None:
    schedules.lock(db, name)
    schedules.set_next(db, name, None)


def resume(db: Connection, name: str) -> str:
    """Returns its next time, as people read it."""
    timing = plan_of(db, name).timing
    next_at = schedules.lock(db, name).next_at or timing.next_after(clock.read(db))
    schedules.set_next(db, name, next_at)
    return timing.shown(next_at)


def remove(db: Connection, name: str) -> list[str]:
    """Returns the jobs whose results it would still have written."""
    schedules.lock(db, name)
    left = [run.id for run in schedule_runs.unfinished(db, name) if jobs.exists(db, run.id)]
    schedules.remove(db, name)
    return left
