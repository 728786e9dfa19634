"""Follow the jobs of a regression run or a comparison, as if they were one."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, TypeVar

import typer

from agency.cli import output
from agency.cli.following.progress import Progress
from agency.jobs.polling import pause_after
from agency.jobs.submitting.submit import new_name
from agency.local.session import Session
from agency.quality.regress import runs
from agency.quality.regress.reports import Report
from agency.quality.regress.trials import Stop
from agency.store import summaries
from agency.store.quality import regressions, trials
from agency.store.quality.regressions import Verdict
from agency.store.summaries import Summary
from agency.teams.load import load_team
from agency.terminal import say
from agency.workspace import sandbox

T = TypeVar("T")

SLOWEST_POLL = 2
EXIT_STATUS: dict[Verdict, int] = {
    "passed": output.DONE,
    "no_baseline": output.DONE,
    "regression": output.INCOMPLETE,
    "could_not_run": output.PAUSED,
}
_ADDED_UP = ("inputs", "done", "needs_human", "failed", "cancelled", "calls", "tokens")


def check_sandbox(team: str) -> None:
    """Its lack would otherwise show only once calls have been paid for."""
    if (found := load_team(team, any_schema=True)).builds_software:
        sandbox.check(found.workspace)


@contextmanager
def new_run(on: Session) -> Iterator[str]:
    """Yields an id for the run. Ctrl-C ends the run, and cancels its jobs."""
    run_id = new_name("run")
    try:
        yield run_id
    except KeyboardInterrupt:
        if on.system.do(regressions.load, run_id):
            say(f"\n{runs.stop(on.system, run_id, Stop('it was interrupted')).summary}")
        raise typer.Exit(output.INTERRUPTED) from None


def follow(on: Session, run_id: str) -> Report:
    return until(on, run_id, lambda: runs.report(on.system, run_id))


def until(on: Session, run_id: str, outcome: Callable[[], T | None], inputs: int = 0) -> T:
    """Show the progress of the run's jobs until there is an outcome.

    `inputs` is how many there will be, if not all have been submitted.
    """
    began = time.monotonic()
    with ExitStack() as stack:
        progress = None
        while not (ended := outcome()):
            parts = on.system.do(trials.jobs_of, run_id)
            if running := [job.id for job in parts if job.state == "running"]:
                whole = _as_one(parts, inputs)
                progress = progress or stack.enter_context(Progress(whole))
                progress.update(whole, on.system.do(summaries.waiting_for, running[0]))
            time.sleep(pause_after(began, SLOWEST_POLL))
    return ended


def _as_one(parts: list[Summary], inputs: int) -> Summary:
    sums: dict[str, Any] = {key: sum(getattr(job, key) for job in parts) for key in _ADDED_UP}
    sums["inputs"] = inputs or sums["inputs"]
    return replace(parts[0], **sums, cost=sum(job.cost or 0 for job in parts))
