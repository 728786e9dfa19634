"""`revise`."""

from typing import Annotated

import typer

from agency.cli import options
from agency.cli.options import value
from agency.terminal import say

app = typer.Typer()


@app.command()
def revise(
    job_id: options.JobName,
    goal: Annotated[str, value("--goal", "TEXT", "The whole new goal, in place of the old one.")],
    out: options.Out = None,
    detach: options.Detach = False,
    as_json: options.AsJson = False,
) -> None:
    """Change a job's goal at any stage, and follow it.

    Only the affected cards are done again.

    \b
    Example:
      agency revise job-270104-9f2c1a07be --goal "Prices are in cents."
    """
    from agency.cli.following.job import see_through
    from agency.jobs import revising
    from agency.jobs.output.export import Export
    from agency.local.session import session

    with session() as stored:
        before = stored.job(job_id)
        Export(stored.system, before, out)  # It refuses a bad --out before anything changes.
        with stored.with_workers(before, keep=detach) as on:
            job = revising.revise(on.system, job_id, goal)
            if job.setup.goal == before.setup.goal:
                say("That is its goal already.")
            else:
                say(f"{job_id} goes on with goal {job.setup.goal_version}.")
            see_through(on, job, out, as_json, detach)
