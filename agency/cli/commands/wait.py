"""`wait`."""

from contextlib import ExitStack

import typer

from agency.cli import options

app = typer.Typer()


@app.command()
def wait(job_id: options.JobName, out: options.Out = None, as_json: options.AsJson = False) -> None:
    """Follow a job, then write its results.

    \b
    Example:
      agency wait job-270104-9f2c1a07be --out digests
    """
    from agency.cli.following import job as following
    from agency.jobs import control
    from agency.jobs.output.export import Export
    from agency.local.session import session

    with ExitStack() as sessions:
        on = sessions.enter_context(session())
        job = on.job(job_id)
        export = Export(on.system, job, out)  # It refuses a bad --out before any work starts.
        if control.needs_workers(on.system, job):
            on = sessions.enter_context(on.with_workers(job))
        interrupted = on.summary(job_id).pause_code == control.INTERRUPTED
        with following.interruptible(on, job, watching=not interrupted):
            if interrupted:
                job = control.resume(on.system, job, {}, {})
            following.follow(on, job, export)
            following.finish(on, job, export, as_json)
