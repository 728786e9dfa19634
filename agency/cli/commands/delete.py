"""`delete` and `prune`."""

from typing import Annotated

import typer

from agency.cli import options
from agency.cli.options import value
from agency.cli.output import show
from agency.errors import AgencyError
from agency.terminal import say

app = typer.Typer()


@app.command()
def delete(job_id: options.JobName) -> None:
    """Remove a job from the database.

    The documents and replies that no other job uses go with it. Exported files stay.

    \b
    Example:
      agency delete job-270104-9f2c1a07be
    """
    from agency.local.session import session
    from agency.store.removal import delete_job

    with session() as on:
        if not delete_job(on.system.database, on.job(job_id).id):
            raise AgencyError(
                f"{job_id} is running or has calls in flight. Let those finish after: "
                f"agency cancel {job_id}"
            )
    say(f"Deleted {job_id}.")


@app.command()
def prune(
    days: Annotated[
        float | None,
        value("--days", "N", "Their least age. [default: AGENCY_RETENTION_DAYS]", ge=0, le=36500),
    ] = None,
) -> None:
    """Remove the jobs that ended long ago.

    \b
    Example:
      agency prune --days 30
    """
    from agency.local.session import session
    from agency.settings import load_settings
    from agency.store.removal import prune_jobs

    settings = load_settings()
    days = settings.retention_days if days is None else days
    if days is None:
        raise AgencyError("Say how old a job must be: give --days, or set AGENCY_RETENTION_DAYS.")
    with session(settings) as on:
        removed = prune_jobs(on.system.database, days)
    for job_id in removed:
        show(job_id)
    say(f"Removed {len(removed):,} job(s).")
