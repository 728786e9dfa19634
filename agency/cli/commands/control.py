"""`pause`, `resume`, `retry` and `cancel`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from agency.cli import options
from agency.cli.output import show_json
from agency.terminal import say

if TYPE_CHECKING:
    from agency.local.session import Session
    from agency.store.jobs import Job

app = typer.Typer()


@app.command()
def pause(job_id: options.JobName, as_json: options.AsJson = False) -> None:
    """Start no more of a job's calls, for now.

    Calls in flight are finished and kept.

    \b
    Example:
      agency pause job-270104-9f2c1a07be
    """
    from agency.jobs import control
    from agency.jobs.progress import summary_json
    from agency.local.session import session

    with session() as on:
        control.pause(on.system, job_id)
        job = on.summary(job_id)
    way_on = f" To go on: agency resume {job_id}" * (job.state == "paused")
    say(f"{job_id} is {job.state}.{way_on}")
    if as_json:
        show_json(summary_json(job))


@app.command()
def resume(
    context: typer.Context,
    job_id: options.JobName,
    max_tokens: options.JobTokens = None,
    max_cost: options.JobCost = None,
    max_input_tokens: options.InputTokens = None,
    max_input_cost: options.InputCost = None,
    max_card_tokens: options.CardTokens = None,
    max_card_cost: options.CardCost = None,
    as_json: options.AsJson = False,
) -> None:
    """Go on with a job, repeating nothing.

    With no stack up, it also follows the job. Ceilings that are not given stay as they were.

    \b
    Example:
      agency resume job-270104-9f2c1a07be --max-cost 20
    """
    from agency.cli.following.job import see_through
    from agency.jobs import control
    from agency.settings import load_settings

    ceilings = options.ceilings(**context.params)
    with _with_workers(job_id) as (on, before):
        job = control.resume(on.system, before, ceilings, load_settings().endpoints)
        for old, new in zip(before.setup.models.values(), job.setup.models.values(), strict=True):
            if old.name != new.name:
                say(f"The job goes on with {new.name}, not {old.name}.")
        see_through(on, job, None, as_json, detach=not on.stack.temporary)


@app.command()
def retry(job_id: options.JobName, as_json: options.AsJson = False) -> None:
    """Try a job's failed inputs again.

    With no stack up, it also follows the job.

    \b
    Example:
      agency retry job-270104-9f2c1a07be
    """
    from agency.cli.following.job import see_through
    from agency.jobs import control

    with _with_workers(job_id) as (on, job):
        failed = control.retry(on.system, job)
        say(f"Trying {failed:,} failed input(s) again." if failed else "No input has failed.")
        see_through(on, job, None, as_json, detach=not on.stack.temporary)


@app.command()
def cancel(job_id: options.JobName, as_json: options.AsJson = False) -> None:
    """End a job for good.

    Finished results are kept.

    \b
    Example:
      agency cancel job-270104-9f2c1a07be
    """
    from agency.cli.reports.job import counts
    from agency.jobs import control
    from agency.jobs.progress import summary_json
    from agency.local.session import session

    with session() as on:
        control.cancel(on.system, on.job(job_id).id)
        job = on.summary(job_id)
    say(f"{job_id} is {job.state}: {counts(job)}.")
    if job.in_flight:
        say(f"{job.in_flight:,} call(s) are still out. For the bill: agency wait {job_id}")
    if as_json:
        show_json(summary_json(job))


@contextmanager
def _with_workers(job_id: str) -> Iterator[tuple["Session", "Job"]]:
    from agency.local.session import session

    with session() as stored, stored.with_workers(job := stored.job(job_id)) as on:
        yield on, job
