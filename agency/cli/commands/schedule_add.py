"""`schedule add`."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from agency.cli import completion, options
from agency.cli.options import argument, flag, value
from agency.cli.output import present
from agency.errors import AgencyError
from agency.schedules.rules import DEFAULT_TOKENS, Missed, Overlap
from agency.terminal import say

app = typer.Typer()

TIMES_SHOWN = 3


@app.command()
def add(
    context: typer.Context,
    team: options.TeamName,
    cron: Annotated[str, value("--cron", "EXPRESSION", 'When, such as "0 2 * * *" or @daily.')],
    inputs: Annotated[
        list[str] | None, argument("INPUT", "Folders, files, or globs in quotes.")
    ] = None,
    zone: Annotated[
        str | None,
        typer.Option(
            "--tz",
            "--timezone",
            metavar="ZONE",
            description="Such as Europe/Berlin. [default: this machine's]",
            autocompletion=completion.time_zones,
        ),
    ] = None,
    name: Annotated[
        str | None, value("--name", "NAME", "The schedule's name. [default: the team's]")
    ] = None,
    regress: Annotated[bool, flag("--regress", "Run the team's regression cases.")] = False,
    repeats: Annotated[
        int | None, value("--repeats", "N", "Times to try each regression case.", ge=1)
    ] = None,
    new_only: Annotated[bool, flag("--new-only", "Take only new or changed files.")] = False,
    overlap: Annotated[
        Overlap, typer.Option(description="If the last run is still going.")
    ] = Overlap.SKIP,
    missed: Annotated[
        Missed, typer.Option(description="If times passed with no beat up: run once, or not.")
    ] = Missed.ONCE,
    out: Annotated[
        Path | None,
        value("--out", "DIR", "Gets a folder for each run. [default: agency-results/NAME]"),
    ] = None,
    goal: options.Goal = None,
    schema_file: options.SchemaFile = None,
    fields: options.Fields = None,
    references: options.References = None,
    rows: options.Rows = False,
    no_overview: options.NoOverview = False,
    template: options.Template = None,
    draft: options.Draft = False,
    fresh: options.Fresh = False,
    batch: options.Batch = False,
    max_tokens: Annotated[
        int | None,
        value("--max-tokens", "N", f"For each run. [default: {DEFAULT_TOKENS:,}, or --max-cost]"),
    ] = None,
    max_cost: Annotated[float | None, value("--max-cost", "USD", "For each run.")] = None,
    max_input_tokens: options.InputTokens = None,
    max_input_cost: options.InputCost = None,
    max_card_tokens: options.CardTokens = None,
    max_card_cost: options.CardCost = None,
    replace: Annotated[
        bool, flag("--replace", "Change the schedule of this name. It remembers its files.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Run a job or a regression at set times.

    It keeps the models that are named now. Beat runs it: `agency up` starts one.

    \b
    Examples:
      agency schedule add digest reports/ --new-only --cron "0 2 * * *"
      agency schedule add my-team --regress --cron @daily --tz Europe/Berlin
    """
    from agency.cli.reports.schedule import missing_beat, plan_json
    from agency.flow.budget import month_ceiling
    from agency.jobs.submitting.submission import team_name
    from agency.local.session import session
    from agency.local.stack import uses_local_model, with_local_model
    from agency.schedules import adding
    from agency.schedules.pinning import Pinned
    from agency.schedules.plan import Plan
    from agency.schedules.times import timing
    from agency.settings import load_settings

    of_jobs = (inputs, new_only, out, goal, schema_file, fields, references, rows, template, batch)
    if regress and any(of_jobs):
        raise AgencyError(
            "--regress runs the team's own cases: give no inputs, goal, --out or --batch."
        )
    if not (regress or inputs or goal):
        raise AgencyError("Say what to run: name inputs or a --goal, or give --regress.")
    if repeats and not regress:
        raise AgencyError("--repeats is for regression cases. Add --regress, or leave it out.")
    settings, by_default = load_settings(), (max_tokens, max_cost) == (None, None)
    budget = {"max_tokens": DEFAULT_TOKENS} if by_default else {}
    asked = options.submission(**context.params | budget)
    plan = Plan(
        timing=timing(cron, zone),
        asked=asked.model_copy(update={"ceilings": month_ceiling(settings) | asked.ceilings}),
        models=Pinned.of(with_local_model(settings), served=uses_local_model(settings)),
        regression=regress,
        repeats=repeats,
        new_only=new_only,
        overlap=overlap,
        missed=missed,
    )
    name = name or "-".join(team_name(team).split() + ["regression"] * regress)
    with session(settings) as on:
        plan, next_at, models = adding.add(on.system, name, plan, replace)
        warning = missing_beat(on)
    times = [next_at, *islice(plan.timing.after(next_at), TIMES_SHOWN - 1)]
    say(f"{name}: {plan.what}, with {', '.join(models)}.")
    say(f"Next ({plan.timing.zone}): {'; '.join(map(plan.timing.shown, times))}.")
    default = " That is the default: --max-tokens or --max-cost sets another." * by_default
    say(f"Each run may use {plan.budget_in_words}.{default}")
    if plan.asked.out:
        say(f"Beat reads the inputs on its own machine, and writes results to {plan.asked.out}")
    if new_only and all(Path(each).is_file() for each in plan.asked.inputs) and not rows:
        say("Only these files are watched. For new ones too, name a folder or quote the glob.")
    if warning:
        say(warning)
    more = {"upcoming": list(map(plan.timing.local, times)), "beat_alive": not warning}
    present(as_json, plan_json(name, plan, next_at) | more, [name])
