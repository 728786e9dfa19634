"""`export`."""

import typer

from agency.cli import options
from agency.cli.output import short_path, show_json
from agency.terminal import say

app = typer.Typer()


@app.command()
def export(
    job_id: options.JobName, out: options.Out = None, as_json: options.AsJson = False
) -> None:
    """Write a job's results as they stand.

    \b
    Example:
      agency export job-270104-9f2c1a07be --out digests
    """
    from agency.jobs.output.export import Export
    from agency.jobs.progress import summary_json
    from agency.local.session import session

    with session() as on:
        exporting = Export(on.system, on.job(job_id), out)
        exporting.everything()
        if as_json:
            show_json(summary_json(on.summary(job_id)) | {"out": str(exporting.folders.out)})
    say(f"Results are in {short_path(exporting.folders.out)}")
