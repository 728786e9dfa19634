"""Tasks that beat sends."""

from tasks.application import app, runtime, settings


@app.task(name="agency.prune")
def prune() -> int:
    """Remove the jobs that are past the retention period, if there is one."""
    from agency.store.removal import prune_jobs

    days = settings.retention_days
    return len(prune_jobs(runtime().database, days)) if days else 0
