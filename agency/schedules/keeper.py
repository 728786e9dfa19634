"""What a beat does for the schedules: fire those that are due, and attend to their runs."""

import logging
import secrets
import time
from contextlib import suppress
from threading import Thread

from agency.errors import AgencyError
from agency.jobs.system import System
from agency.schedules import firing, job_runs, regression_runs
from agency.schedules.attended import Attended
from agency.schedules.pinning import Pinned
from agency.schedules.plan import plan_of
from agency.settings import Settings
from agency.store import clock
from agency.store.scheduling import beats, schedule_runs
from agency.store.scheduling.schedule_runs import Run

MOST_THREADS = 6

log = logging.getLogger(__name__)


class Keeper:
    def __init__(self, settings: Settings) -> None:
        self.id = secrets.token_hex(8)
        # It waits for Postgres, so that an outage fails no run.
        self._system = System(settings, lambda _: None)
        self._lease = settings.lease_seconds
        self._threads: dict[str, Thread] = {}
        self._noticed: dict[str, float] = {}

    def tick(self) -> list[Thread]:
        """Each run gets a thread, so that a large folder holds up no other. Returns the threads."""
        self._system.do(beats.renew, self.id, Pinned.of(self._system.settings), self._lease)
        firing.fire(self._system, self._system.do(clock.read))
        self._threads = {id: thread for id, thread in self._threads.items() if thread.is_alive()}
        wanting = self._system.do(schedule_runs.wanting_attention, self.id)
        self._noticed = {run.id: self._noticed.get(run.id, time.monotonic()) for run in wanting}
        for run in wanting:
            if run.id not in self._threads and len(self._threads) < MOST_THREADS:
                waited = time.monotonic() - self._noticed[run.id]
                self._threads[run.id] = Thread(target=self._attend, args=(run, waited), daemon=True)
                self._threads[run.id].start()
        return list(self._threads.values())

    def _attend(self, wanting: Run, waited: float) -> None:
        system = self._system
        with suppress(AgencyError):  # The schedule has just been removed.
            plan = system.do(plan_of, wanting.schedule)
            is_blind = plan.missing(team_too=True)
            if is_blind and waited < self._lease and system.do(beats.alive).keys() - {self.id}:
                return  # A beat on another machine may have the folders.
            if run := system.do(schedule_runs.take, wanting.id, self.id):
                pause = 0 if _advance(Attended(system, plan, run)) else self._lease
                system.do(schedule_runs.release, run.id, self.id, pause)


def _advance(it: Attended) -> bool:
    """False if it met trouble."""
    kind = regression_runs if it.plan.regression else job_runs
    try:
        kind.advance(it)
    except Exception as error:
        cause = str(error)
        if not isinstance(error, AgencyError):
            log.exception("A run of the schedule %s failed.", it.run.schedule)
            cause = f"{type(error).__name__} was raised. Beat's log has the details."
        if kind.has_begun(it):
            note = f"{it.run.id} is held up, and beat keeps trying. {cause}"
            it.move(it.run.state, note, alert="schedule_held_up")
        else:
            it.system.do(job_runs.give_back, it.run.id)
            it.move("failed", f"It could not start. {cause}", alert="schedule_failed")
        return False
    return True
