"""`run`."""

from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from agency.cli import options
from agency.cli.options import argument, flag, value
from agency.errors import AgencyError
from agency.terminal import say

if TYPE_CHECKING:
    from agency.jobs.submitting.order import Order

app = typer.Typer()


@app.command()
def run(
    context: typer.Context,
    team: options.TeamName,
    inputs: Annotated[
        list[str] | None, argument("INPUT", "Files, folders or globs; or a repository.")
    ] = None,
    goal: options.Goal = None,
    schema_file: options.SchemaFile = None,
    fields: options.Fields = None,
    references: options.References = None,
    rows: options.Rows = False,
    no_overview: options.NoOverview = False,
    template: options.Template = None,
    out: options.Out = None,
    max_tokens: options.JobTokens = None,
    max_cost: options.JobCost = None,
    max_input_tokens: options.InputTokens = None,
    max_input_cost: options.InputCost = None,
    max_card_tokens: options.CardTokens = None,
    max_card_cost: options.CardCost = None,
    estimate: Annotated[
        bool, flag("--estimate", "Work out calls, tokens and cost; call no model.")
    ] = False,
    sample: Annotated[
        int | None,
        value("--sample", "N", "Try N varied inputs, project the rest, and pause.", ge=1),
    ] = None,
    draft: options.Draft = False,
    fresh: options.Fresh = False,
    batch: options.Batch = False,
    detach: options.Detach = False,
    as_json: options.AsJson = False,
) -> None:
    """Run a team on documents, and write its results.

    It uses the stack that is up, or starts one and stops it afterwards. The exit status is 0 if
    every input is done, 1 if some failed or need a human, and 3 if the job is paused.

    \b
    Examples:
      agency run digest reports/ --max-cost 5
      agency run extract invoices/ --field vendor --field total:number
      agency run research papers/ --goal "What limits the range?"
    """
    from agency.cli.following import job as following
    from agency.cli.reports.projection import show_estimate
    from agency.jobs.output.destination import check_writable
    from agency.jobs.output.export import Export
    from agency.jobs.submitting.asking import estimate_of
    from agency.jobs.submitting.setup import check_startable
    from agency.jobs.submitting.submission import order_for
    from agency.local.session import session
    from agency.local.stack import with_local_model
    from agency.quality import canary
    from agency.settings import load_settings

    if sample and detach:
        raise AgencyError("--sample waits for its inputs, so leave out --detach.")
    settings, asked = load_settings(), options.submission(**context.params)
    with ExitStack() as sessions:
        stored = sessions.enter_context(session(settings)) if settings.has_stored else None
        order = order_for(asked, stored.system if stored else None)
        if estimate:
            show_estimate(estimate_of(order, with_local_model(settings)), as_json)
            return
        check_writable(out or order.results(settings))
        check_startable(order, settings)
        on = sessions.enter_context(session(settings, workers=True, keep=detach, within=stored))
        _tell_of_releases(team, order)
        job = following.start(on, order, asked.ceilings, out)
        with following.interruptible(on, job):
            if detach:
                following.leave_running(on, job, as_json)
                return
            export = Export(on.system, job)
            if sample and sample < len(order.inputs):
                projected = following.follow_sample(on, job, export, order.inputs, sample)
                following.finish(on, job, export, as_json, projected)
            following.follow(on, job, export)
            for verdict in canary.judge(on.system) if order.canary else ():
                say(verdict)
            following.finish(on, job, export, as_json)


def _tell_of_releases(given: str, order: "Order") -> None:
    from agency.teams import files

    if order.canary:
        say(f"A canary, version {order.canary.version}, takes {order.share:.0%} of the inputs.")
        return
    with suppress(AgencyError):  # A released team needs no folder.
        if files.read(files.find(given)) != order.team.files:
            say(
                f"This job uses the released version {order.team.version}, and the team's files "
                f"differ from it. Try them with --draft, or: agency team release {given}"
            )
