"""Tasks that beat sends."""

from tasks.application import app, settings, system


@app.task(name="agency.prune")
def prune() -> int:
    """Remove unused uploads, and the jobs and scheduled runs past any retention period."""
    from agency.store.removal import prune_jobs
    from agency.store.scheduling import schedule_runs
    from agency.store.web import uploads

    system().do(uploads.drop_unused)
    if not (days := settings.retention_days):
        return 0
    system().do(schedule_runs.prune, days)
    return len(prune_jobs(system().database, days))
