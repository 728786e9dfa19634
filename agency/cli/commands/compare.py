"""`compare`."""

from pathlib import Path
from typing import Annotated

import typer

from agency.cli import options
from agency.cli.options import value
from agency.cli.output import DONE, INTERRUPTED, PAUSED, present
from agency.terminal import say

app = typer.Typer()


@app.command()
def compare(
    team: options.TeamName,
    cases_file: Annotated[
        Path | None, value("--cases", "FILE", "Cases in place of the team's cases.toml.")
    ] = None,
    sample: Annotated[
        int | None, value("--sample", "N", "Only N of the cases, at random.", ge=1)
    ] = None,
    seed: Annotated[int, value("--seed", "N", "That sample's seed.")] = 1,
    out: Annotated[
        Path | None,
        value("--out", "FILE", "Keep the figures and each case's outputs, as JSON."),
    ] = None,
    max_tokens: options.JobTokens = None,
    max_cost: options.JobCost = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a team and a single agent on the same cases.

    It shows whether the team is worth its tokens.

    \b
    Example:
      agency compare extract --sample 10 --max-cost 1
    """
    from agency.cli.files import check_can_write, write_whole
    from agency.cli.following.regression import check_sandbox, until
    from agency.cli.reports import comparison
    from agency.local.session import session
    from agency.quality.compare import contest
    from agency.quality.regress import trials
    from agency.quality.regress.cases import load_cases, read_cases
    from agency.teams import files

    ceilings = options.ceilings(max_tokens=max_tokens, max_cost=max_cost)
    folder = files.find(team)
    cases = read_cases(cases_file) if cases_file else load_cases(folder)
    cases = contest.sample(cases, sample, seed)
    check_can_write(out)
    check_sandbox(team)
    with session(workers=True) as on, trials.scratch() as scratch:
        both = contest.Contest(on.system, folder, cases, ceilings, scratch)
        say(f"{both.id}: {len(cases):,} case(s), for {team} and for a single agent.")
        try:
            found = until(on, both.id, both.step, inputs=2 * len(cases))
            status = PAUSED if found.stopped else DONE
        except KeyboardInterrupt:
            found, status = both.end(trials.Stop("it was interrupted")), INTERRUPTED
        finally:
            trials.cancel(on.system, both.id)
    present(as_json, found.model_dump(mode="json"), comparison.lines(found))
    if out:
        write_whole(out, found.model_dump_json(indent=1) + "\n")
    raise typer.Exit(status)
