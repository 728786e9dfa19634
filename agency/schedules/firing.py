"""Turn due times into runs. The row of a run and the schedule's next time share a transaction."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from agency.jobs.submitting.submit import new_name
from agency.jobs.system import System
from agency.schedules.plan import Plan
from agency.schedules.rules import Missed, Overlap
from agency.schedules.times import Timing
from agency.store.operations import alerts
from agency.store.scheduling import schedule_runs, schedules
from agency.store.scheduling.schedules import Schedule

LATE = timedelta(minutes=5)


class Elapsed(NamedTuple):
    """The times that have come since a schedule last fired."""

    first: datetime
    last: datetime
    times: int
    next_at: datetime


def elapsed(timing: Timing, first: datetime, now: datetime) -> Elapsed:
    last, times, later = first, 1, timing.after(first)
    while (time := next(later)) <= now:
        last, times = time, times + 1
    return Elapsed(first, last, times, time)


def fire(system: System, now: datetime) -> None:
    for schedule in system.do(schedules.due, now):
        assert schedule.next_at
        try:
            plan = Plan.model_validate(schedule.plan)
            due = elapsed(plan.timing, schedule.next_at, now)
        except (ValueError, LookupError, StopIteration) as error:  # It must hold up no other.
            name, key = schedule.name, f"{schedule.name} {schedule.next_at}"
            message = (
                f"Beat cannot read the schedule {name} ({type(error).__name__}). Add it again."
            )
            system.do(alerts.raise_once, "schedule_failed", key, message, schedule=name)
        else:
            system.do(_fire, schedule, plan, due, now)


def _fire(db: Connection, schedule: Schedule, plan: Plan, due: Elapsed, now: datetime) -> None:
    name, shown = schedule.name, plan.timing.shown
    if schedules.lock(db, name) != schedule:  # Another beat was first, or the user changed it.
        return
    schedules.set_next(db, name, due.next_at)

    def record(at: datetime, state: schedule_runs.State, note: str | None = None) -> None:
        schedule_runs.add(db, name, at, new_name("run" if plan.regression else "job"), state, note)

    def alert(kind: str, at: datetime, note: str) -> None:
        message = f"The schedule {name} {note}"
        alerts.raise_once(db, kind, f"{name} {at.timestamp():.0f}", message, schedule=name, due=at)

    late = now - due.last > LATE
    runs = not late or plan.missed == Missed.ONCE
    if missed := due.times - (not late):
        since = f"{missed:,} times from " * (missed > 1)
        sequel = "It runs once now." if runs else f"Its next time is {shown(due.next_at)}."
        note = f"missed {since}{shown(due.first)}, when no beat was running it. {sequel}"
        alert("schedule_missed", due.first, note)
        if due.times > 1 or not runs:
            record(due.first, "missed", f"It {note}")
    if not runs:
        return
    if plan.overlap == Overlap.SKIP and (going := schedule_runs.under_way(db, name)):
        earlier = going[0].carries if going[0].state == "carrying" else going[0].id
        note = f"skipped {shown(due.last)}, because {earlier} was still running."
        alert("schedule_skipped", due.last, note)
        record(due.last, "skipped", f"It {note}")
    else:
        record(due.last, "starting")
