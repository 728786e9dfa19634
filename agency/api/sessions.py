"""A client's sessions on the stack. Each starts when it is first needed."""

import atexit
from contextlib import AbstractContextManager, ExitStack, suppress
from threading import Lock

from agency.api.event_loop import off_the_loop
from agency.jobs import control
from agency.local.session import Session, session
from agency.operations import webhook
from agency.settings import Settings
from agency.store.jobs import Job


class Sessions:
    def __init__(self, settings: Settings, keep: bool) -> None:
        self.settings, self._keep = settings, keep
        self._lock, self._exits = Lock(), ExitStack()
        self._open: dict[str, Session] = {}
        self.started: set[str] = set()
        """The jobs that this client set going."""

    def stored(self) -> Session:
        return self._once("stored", session(self.settings))

    def working(self) -> Session:
        return self._once("working", session(self.settings, workers=True, keep=self._keep))

    def working_on(self, job: Job) -> Session:
        models = " ".join(model.url for model in job.setup.models.values())
        return self._once(models, self.stored().with_workers(job, self._keep))

    def announce(self) -> None:
        """A stack that does not stay up has no beat to call the webhook."""
        if self.settings.webhook_url and (on := self.stored()).stack.temporary:
            off_the_loop(lambda: webhook.deliver(on.system))

    def end(self) -> None:
        atexit.unregister(self._abandon)
        with self._lock:
            try:
                self._pause_started()
            finally:
                self._open.clear()
                off_the_loop(self._exits.close)

    def _abandon(self) -> None:
        """Sessions that end by an error call no webhook, which would need threads after exit."""
        with suppress(SystemExit), self._exits:
            self._pause_started()
            raise SystemExit

    def _pause_started(self) -> None:
        """As after Ctrl-C in `run`, a job whose stack stops is paused, and `wait` resumes it."""
        on, started = next(iter(self._open.values()), None), self.started
        self.started = set()
        if on and on.stack.temporary:
            for job_id in started:
                control.pause(on.system, job_id, control.INTERRUPTED, "Its program ended.")

    def _once(self, purpose: str, entered: AbstractContextManager[Session]) -> Session:
        with self._lock:
            if purpose not in self._open:
                self._open[purpose] = off_the_loop(lambda: self._exits.enter_context(entered))
                atexit.register(self._abandon)
            return self._open[purpose]
