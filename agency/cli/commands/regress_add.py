"""`regress add`."""

from typing import Annotated

import typer

from agency.cli import completion, options
from agency.cli.options import argument, value
from agency.cli.output import show
from agency.errors import AgencyError
from agency.terminal import say

app = typer.Typer(add_completion=False, rich_markup_mode=None)


@app.command()
def add(
    team: Annotated[str, argument("TEAM", "A team's folder.", autocompletion=completion.teams)],
    input: Annotated[str | None, argument("INPUT", "A file, or an input of the --job.")] = None,
    job: Annotated[str | None, options.job_option("Expect the result that it gave.")] = None,
    card: Annotated[str | None, value("--card", "CARD", "Expect a human's correction.")] = None,
    id: Annotated[str | None, value("--id", "NAME", "A name for the case.")] = None,
    goal: options.Goal = None,
    schema_file: options.SchemaFile = None,
    fields: options.Fields = None,
    references: options.References = None,
    values: Annotated[
        list[str] | None, value("--value", "FIELD=VALUE", "A value to expect, or null; repeat it.")
    ] = None,
    mentions: Annotated[
        list[str] | None, value("--mention", "TEXT", "Words that the result must have; repeat it.")
    ] = None,
    omits: Annotated[
        list[str] | None, value("--omit", "TEXT", "Words that it must not have; repeat it.")
    ] = None,
) -> None:
    """Add a case to a team.

    It is made from a file, from an input of a job, or from an edited card.
    It calls no model. The input is copied into the team's folder.

    \b
    Example:
      agency regress add invoices --card TASK-1024
    """
    from agency.flow.cards import card_id
    from agency.local.session import session
    from agency.quality.regress import adding, drafts
    from agency.quality.regress.cases import CASES

    folder = adding.own_folder(team)
    if card and (job or input):
        raise AgencyError("A card belongs to one input, so give --card with no --job or INPUT.")
    if (card or job) and (goal or schema_file or fields or references):
        raise AgencyError("The job gives the goal, the schema and the references: leave them out.")
    if card or job:
        with session() as on:
            draft = (
                on.system.do(drafts.of_card, card_id(card))
                if card
                else on.system.do(drafts.of_input, str(job), input)
            )
    elif input or goal:
        draft = drafts.of_file(input, goal, options.schema(schema_file, fields), references or [])
    else:
        raise AgencyError("Name a file, a --job or a --card to make the case from.")
    draft.mentions += mentions or []
    draft.omits += omits or []
    show(adding.add(folder, draft, id, values or []))
    say(f"The case is in {folder / CASES}. Check what it expects, and edit it there.")
    say(f"It counts once it is in the baseline: agency regress {team} --set-baseline")
