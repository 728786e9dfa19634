"""A run in the hands of a beat."""

from dataclasses import dataclass

from sqlalchemy import Connection

from agency.jobs.system import System
from agency.schedules.plan import Plan
from agency.store.operations import alerts
from agency.store.scheduling import schedule_runs
from agency.store.scheduling.schedule_runs import Run, State


@dataclass(frozen=True)
class Attended:
    system: System
    plan: Plan
    run: Run

    def move(self, state: State, note: str | None = None, alert: str | None = None) -> None:
        """`alert` is the kind of alert that tells of the note."""

        def record(db: Connection) -> None:
            schedule_runs.move(db, self.run.id, state, note)
            if alert:
                name, due = self.run.schedule, self.run.due_at
                message = f"The schedule {name}, due {self.plan.timing.shown(due)}: {note}"
                facts = {"regression" if self.plan.regression else "job": self.run.id}
                alerts.raise_once(db, alert, self.run.id, message, schedule=name, due=due, **facts)

        self.system.do(record)
