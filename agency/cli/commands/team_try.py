"""`team try`."""

from typing import Annotated

import typer

from agency.cli import options
from agency.cli.options import argument
from agency.cli.output import DONE, INCOMPLETE, PAUSED, show, show_json
from agency.errors import AgencyError
from agency.terminal import say

app = typer.Typer()


@app.command("try")
def try_role(
    role: Annotated[str, argument("ROLE", "As `team show` lists it.")],
    inputs: Annotated[list[str] | None, argument("INPUT", "One file, or those to search.")] = None,
    team: Annotated[str, options.team_option("The role's team.")] = "digest",
    goal: options.Goal = None,
    schema_file: options.SchemaFile = None,
    fields: options.Fields = None,
    references: options.References = None,
    max_tokens: options.JobTokens = None,
    as_json: options.AsJson = False,
) -> None:
    """Run one role alone, and show its prompts, replies and checks.

    A reviewer or an aggregator gets the text's first lines as the draft.

    \b
    Example:
      agency team try worker report.pdf --team contracts
    """
    from agency.cli.following import job as following
    from agency.cli.reports.job import next_steps
    from agency.cli.reports.trace import story_text
    from agency.jobs import trace
    from agency.jobs.submitting import trial
    from agency.jobs.submitting.order import place_order
    from agency.local.session import session
    from agency.store.removal import delete_job
    from agency.teams.load import load_team

    whole = load_team(team, schema=options.schema(schema_file, fields))
    order = place_order(
        trial.alone(whole, role), inputs or [], goal=goal, references=references or ()
    )
    if len(order.inputs) > 1:
        raise AgencyError(f"That names {len(order.inputs):,} files. Give one.")
    ceilings = options.ceilings(max_tokens=max_tokens)
    order.check_sandbox()
    with session(workers=True) as on:
        job = following.start(on, order, ceilings)
        with following.interruptible(on, job):
            following.follow(on, job, None)
        stories, summary = on.system.do(trace.of_role, job.id, role), on.summary(job.id)
        if summary.state == "finished":  # A trial must not fill the inbox. The month's bill stays.
            delete_job(on.system.database, job.id)
    show_json(stories) if as_json else show("\n\n".join(map(story_text, stories)))
    if summary.state == "paused":
        say("\n".join(next_steps(summary)))
        raise typer.Exit(PAUSED)
    raise typer.Exit(DONE if summary.done else INCOMPLETE)
