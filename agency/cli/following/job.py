"""Follow a job: send its files, write its results, and report its end."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import typer

from agency.cli import output
from agency.cli.following.progress import Progress
from agency.cli.output import present, short_path, show_json
from agency.cli.reports import checks, projection, rerun, revision
from agency.cli.reports.job import counts_and_spending, lost_calls, next_steps, screening
from agency.cli.reports.parts import Part
from agency.flow.budget import Ceilings
from agency.jobs import control
from agency.jobs.output.destination import OVERVIEW
from agency.jobs.output.export import Export
from agency.jobs.polling import pause_after
from agency.jobs.progress import summary_json
from agency.jobs.submitting import sample, submit
from agency.jobs.submitting.files import File
from agency.jobs.submitting.order import Order
from agency.local.session import Session
from agency.quality.metrics import catch_up
from agency.store import inputs, summaries
from agency.store.jobs import Job
from agency.terminal import say

REASON_SECONDS = 1


def start(on: Session, order: Order, ceilings: Ceilings, out: Path | None = None) -> Job:
    job = submit.create(on.system, order, ceilings, out)
    setup = job.setup
    models = ", ".join(dict.fromkeys(setup.models[alias].name for alias in setup.casting.values()))
    searched = f" and {len(order.library):,} document(s) to search" * bool(order.library)
    say(f"{job.id}: {order.team.name} on {len(order.inputs):,} input(s){searched}, with {models}.")
    return job


@contextmanager
def interruptible(on: Session, job: Job, *, watching: bool = False) -> Iterator[None]:
    """Ctrl-C pauses the job if the stack will stop, unless another command is running it."""
    try:
        yield
    except KeyboardInterrupt:
        if on.stack.temporary and not (watching and on.joined):
            control.pause(on.system, job.id, control.INTERRUPTED, "Its command was interrupted.")
            say(f"\nStopping. Nothing is lost. To go on: agency resume {job.id}")
        elif on.system.do(inputs.page, job.id, -1, 1, "unsent"):
            say(f"\nSome files have not been sent yet. To send them: agency wait {job.id}")
        else:
            say(f"\nThe job goes on in the background. To follow it: agency wait {job.id}")
        raise typer.Exit(output.INTERRUPTED) from None


def see_through(on: Session, job: Job, out: Path | None, as_json: bool, detach: bool) -> None:
    """Follow the job to its end, or else leave it to the stack."""
    with interruptible(on, job):
        if detach:
            leave_running(on, job, as_json)
        else:
            export = Export(on.system, job, out)
            follow(on, job, export)
            finish(on, job, export, as_json)


def leave_running(on: Session, job: Job, as_json: bool) -> None:
    submit.send_all(on.system, job)
    say(f"To follow it and get its results: agency wait {job.id}")
    present(as_json, summary_json(on.summary(job.id)), [job.id])


def follow(on: Session, job: Job, export: Export | None, only: set[int] | None = None) -> None:
    """Until the job stops running, or the inputs at `only` these positions have ended."""
    system, began = on.system, time.monotonic()
    sending = submit.send(system, job, only)
    summary, asked_why = on.summary(job.id), began
    with Progress(summary) as progress:
        while True:
            if all_sent := next(sending, "all sent") == "all sent":
                time.sleep(pause_after(began))
            before, summary = summary, on.summary(job.id)
            if export and summary.ended != before.ended:
                for result in export.news():
                    progress.ended(result)
            waiting_for = None
            if all_sent and time.monotonic() - asked_why > REASON_SECONDS:
                waiting_for, asked_why = system.do(summaries.waiting_for, job.id), time.monotonic()
            progress.update(summary, waiting_for)
            stopped = summary.state != "running" or (only and summary.at_rest >= len(only))
            if stopped and not summary.in_flight and not control.renew_overview(system, job):
                return


def follow_sample(on: Session, job: Job, export: Export, files: Sequence[File], size: int) -> Part:
    """Returns the projection for the whole job, if the sample got to its end."""
    positions, began = sample.choose(files, size), time.monotonic()
    try:
        follow(on, job, export, only=positions)
    finally:  # Even after Ctrl-C, only `resume` may start on the rest.
        control.pause(on.system, job.id, "sample", "Only the sample has been tried.")
    if on.summary(job.id).at_rest < len(positions):
        return Part()
    found = on.system.do(sample.project, job.id, positions, time.monotonic() - began)
    return projection.of_sample(found, len(positions), len(files))


def finish(on: Session, job: Job, export: Export, as_json: bool, *more: Part) -> NoReturn:
    export.everything()
    summary, out = on.summary(job.id), export.folders.out
    catch_up(on.system)  # The stack may stop before a worker next does so.
    headline = f"{job.id} is {summary.state}: {counts_and_spending(summary)}."
    report = (
        sum(more, Part(summary_json(summary) | {"out": str(out)}, [headline]))
        + lost_calls(on, job)
        + rerun.report(on, job, export)
        + revision.report(on, on.job(job.id))  # Another command may have changed the goal.
        + checks.report(on, job)
        + screening(on, job)
    )
    say("\n".join([*report.lines, *next_steps(summary), *_where_the_overview_is(export)]))
    if as_json:
        show_json(report.keys)
    say(f"Results are in {short_path(out)}")
    if summary.state == "paused":
        raise typer.Exit(output.PAUSED)
    raise typer.Exit(output.DONE if summary.done == summary.inputs else output.INCOMPLETE)


def _where_the_overview_is(export: Export) -> Iterator[str]:
    if overview := export.overview:
        state = "" if overview.status == "done" else f" ({overview.status})"
        yield (
            f"The overview{state} is in {OVERVIEW}.md." if overview.note else f"No overview{state}."
        )
