"""`trace`."""

import typer

from agency.cli import options
from agency.cli.output import show, show_json

app = typer.Typer()


@app.command()
def trace(card: options.CardName, as_json: options.AsJson = False) -> None:
    """Show one card's decisions, messages and calls.

    results.jsonl names each input's final card.

    \b
    Example:
      agency trace TASK-1024
    """
    from agency.cli.reports.trace import story_text
    from agency.flow.cards import card_id
    from agency.jobs import trace as tracing
    from agency.local.session import session

    wanted = card_id(card)
    with session() as on:
        story = on.system.do(tracing.trace, wanted)
    show_json(story) if as_json else show(story_text(story))
