"""A handle on one job."""

import math
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Generic, Unpack

from pydantic import BaseModel

from agency.api.event_loop import off_the_loop
from agency.api.options import Maxima, Name, ceilings_of
from agency.api.result import Result, parsed
from agency.api.sessions import Sessions
from agency.jobs import control, status
from agency.jobs.output import lines
from agency.jobs.output.export import Export
from agency.jobs.output.lines import Output
from agency.jobs.polling import pause_after
from agency.jobs.status import Status
from agency.jobs.submitting import submit
from agency.jobs.system import System
from agency.store import jobs


class Job(Generic[Output]):
    """From `Client.submit` or `Client.job`."""

    def __init__(self, sessions: Sessions, job_id: str, model: type[BaseModel] | None) -> None:
        self.id = job_id
        self._sessions, self._model = sessions, model

    def __repr__(self) -> str:
        return f"Job({self.id!r})"

    def status(self) -> Status:
        return self._system.do(status.status, self.id)

    def wait(self, timeout: float | None = None) -> Status:
        """Until the job finishes, pauses or is cancelled. After a TimeoutError it goes on."""
        began, job = time.monotonic(), self._attended()
        system = self._system
        while not lines.has_stopped(system, self.id) or control.renew_overview(system, job):
            self._rest(began, timeout)
        self._sessions.announce()
        return self.status()

    def stream(self, timeout: float | None = None) -> Iterator[Result[Output]]:
        """Each result as it ends, earlier ones first, for as long as `wait` would wait."""
        began = time.monotonic()
        for found in lines.as_they_end(self._system, self._attended()):
            yield from (parsed(line, self._model) for line in found)
            if not found:
                self._rest(began, timeout)
        self._sessions.announce()

    def results(self) -> Iterator[Result[Output]]:
        """As they stand, in the inputs' order, pending ones too."""
        for line in chain.from_iterable(lines.in_order(self._system, self._stored)):
            yield parsed(line, self._model)

    def export(self, out: Name | None = None) -> Path:
        """Write the files that `agency export` writes, and return their folder."""
        export = Export(self._system, self._stored, Path(out) if out else None)
        export.everything()
        return export.folders.out

    def pause(self) -> Status:
        """Calls in flight are finished and kept."""
        control.pause(self._system, self.id)
        return self.status()

    def resume(self, **maxima: Unpack[Maxima]) -> Status:
        """Ceilings that are not given stay as they were."""
        ceilings, endpoints = ceilings_of(maxima), self._sessions.settings.endpoints
        system = self._working()
        job = off_the_loop(lambda: control.resume(system, self._stored, ceilings, endpoints))
        set_going(self._sessions, system, job)
        return self.status()

    def cancel(self) -> Status:
        """End it for good. Finished results are kept."""
        control.cancel(self._system, self.id)
        return self.status()

    def retry(self) -> Status:
        """Try the failed inputs again."""
        system, job = self._working(), self._stored
        control.retry(system, job)
        set_going(self._sessions, system, job)
        return self.status()

    @property
    def _system(self) -> System:
        return self._sessions.stored().system

    @property
    def _stored(self) -> jobs.Job:
        return self._system.do(jobs.load, self.id)

    def _working(self) -> System:
        return self._sessions.working_on(self._stored).system

    def _attended(self) -> jobs.Job:
        """With workers, if it needs any, and resumed if it only stopped with its stack."""
        job = self._stored
        if control.needs_workers(self._system, job):
            system = self._working()
            if self._sessions.stored().summary(self.id).pause_code == control.INTERRUPTED:
                set_going(self._sessions, system, control.resume(system, job, {}, {}))
            else:
                _send(system, job)
        return job

    def _rest(self, began: float, timeout: float | None) -> None:
        left = math.inf if timeout is None else began + timeout - time.monotonic()
        if left <= 0:
            raise TimeoutError(f"{self.id} is still running.")
        time.sleep(min(left, pause_after(began)))


def set_going(sessions: Sessions, system: System, job: jobs.Job) -> None:
    sessions.started.add(job.id)
    _send(system, job)


def _send(system: System, job: jobs.Job) -> None:
    off_the_loop(lambda: submit.send_all(system, job))
