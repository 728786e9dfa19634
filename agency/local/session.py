"""A command's or a program's time on the stack."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass

import typer

from agency.errors import AgencyError
from agency.jobs.system import System
from agency.local.stack import Need, Stack
from agency.settings import LOCAL, Settings, load_settings
from agency.store import jobs, summaries
from agency.store.jobs import Job
from agency.store.operations import outbox
from agency.store.summaries import Summary
from agency.terminal import say

TRIES_BEFORE_TELLING = 4


@dataclass(frozen=True)
class Session:
    stack: Stack
    system: System
    given: Settings
    """The user's settings, without what the stack filled in."""
    joined: bool
    """Whether workers were up before this command."""

    def job(self, job_id: str) -> Job:
        return self.system.do(jobs.load, job_id)

    def summary(self, job_id: str) -> Summary:
        return self.system.do(summaries.summary, job_id)

    def with_workers(self, job: Job, keep: bool = False) -> AbstractContextManager["Session"]:
        """Workers for an earlier job, which needs its own models whatever is named today."""
        models = job.setup.models
        default: dict[str, str | None] = {}
        if LOCAL in models:
            default = {"model": None, "model_url": None}
        elif self.given.default_alias == LOCAL:
            model = next(iter(models.values()))
            default = {"model": model.name, "model_url": model.url, "api_key": None}
        return session(self.given.model_copy(update=default), workers=True, keep=keep, within=self)


@contextmanager
def session(
    settings: Settings | None = None,
    *,
    workers: bool = False,
    keep: bool = False,
    within: Session | None = None,
) -> Iterator[Session]:
    """Uses the stack that is up, or starts what is needed and stops it afterwards.

    `within` is a session that is still open, whose connections to the database are used again.
    """
    given = settings or load_settings()
    stack = Stack(given)
    joined = any(process.name == "worker" for process in stack.processes())

    def on_outage(tries: int) -> None:
        if tries % TRIES_BEFORE_TELLING == 0 and not given.database_url and not stack.processes():
            raise AgencyError(
                "The stack was stopped. Nothing is lost: `agency resume JOB` goes on."
            )
        if tries == TRIES_BEFORE_TELLING:
            say("Postgres is not answering. Waiting for it.")

    need = Need.WORKERS if workers else Need.DATABASE
    with stack.use(need, keep=keep, database_ready=bool(within)) as reachable:
        system = System(reachable, on_outage)
        if within:
            system.database = within.system.database
        try:
            with _announcing(system, workers) if given.webhook_url else nullcontext():
                yield Session(stack, system, given, joined)
        finally:
            system.database.dispose()


@contextmanager
def _announcing(system: System, insist: bool) -> Iterator[None]:
    """Send the webhook what happened during a command, for no process may be left to do it."""
    began = system.do(outbox.subscribe)

    def announce() -> None:
        if system.do(outbox.waiting, began):
            from agency.operations import webhook

            if not insist:
                webhook.deliver(system)
            elif left := webhook.flush(system, began):
                say(f"{left:,} event(s) wait for the webhook, and are sent while a stack is up.")

    try:
        yield
    except typer.Exit:
        announce()
        raise
    announce()
