"""`inbox` and its answers."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agency.cli import options
from agency.cli.commands import inbox_alerts
from agency.cli.options import argument
from agency.cli.output import show, show_json
from agency.errors import AgencyError
from agency.terminal import say

if TYPE_CHECKING:
    from agency.flow.answers import Answer

app = typer.Typer(name="inbox", invoke_without_command=True)
app.add_typer(inbox_alerts.app)

Cards = Annotated[list[str] | None, argument("CARD", "Such as TASK-1024.")]
WholeJob = Annotated[str | None, options.job_option("Every waiting card of this job.")]


@app.callback()
def listing(
    context: typer.Context, job_id: WholeJob = None, as_json: options.AsJson = False
) -> None:
    """List what waits for a human, or answer it.

    \b
    Example:
      agency inbox --job job-270104-9f2c1a07be
    """
    if context.invoked_subcommand:
        return
    from agency.cli.reports import inbox as reports
    from agency.jobs.answering import inbox
    from agency.local.session import session
    from agency.store.operations import alerts

    with session() as on:
        items = inbox.items(on.system, job_id and on.job(job_id).id)
        raised = on.system.do(alerts.standing)
    raised = [alert for alert in raised if not job_id or alert.facts.get("job") == job_id]
    if as_json:
        show_json(list(map(reports.card_json, items)))
        if raised:
            say(f"There are {len(raised):,} alert(s) too: agency inbox alerts --json")
        return
    for alert in raised:
        show(reports.alert_line(alert))
    for item in items:
        show("\n".join(reports.card_lines(item)))
    if raised:
        say(reports.how_to_dismiss(raised[0]))
    if items:
        say("Next: agency inbox show | approve | edit | reject | skip | retry CARD")
    elif not raised:
        say("Nothing waits for a human.")


@app.command("show")
def show_card(card: options.CardName) -> None:
    """Print a card's result in the form that `edit` takes.

    The spans that it may cite go to stderr. For a card of code, it prints the diff.

    \b
    Example:
      agency inbox show TASK-1024 > draft.json
    """
    from agency.flow.cards import card_id
    from agency.jobs.answering import editing
    from agency.local.session import session

    with session() as on:
        if (diff := editing.diff(on.system, card_id(card))) is not None:
            show(diff.replace("\r\n", "\n").removesuffix("\n"))
            return
        form, spans = editing.draft(on.system, card_id(card))
    for number, quote in spans.items():
        say(f"[{number}] {' '.join(quote.split())}")
    show_json(form, for_editing=True)


@app.command()
def edit(
    card: options.CardName,
    file: Annotated[Path, argument("FILE", "As `show` prints it.", exists=True, dir_okay=False)],
) -> None:
    """Replace a card's result with your own.

    \b
    Example:
      agency inbox edit TASK-1024 draft.json
    """
    from agency.flow.cards import card_id
    from agency.jobs.answering import editing
    from agency.local.session import session

    with session() as on:
        _answer([card], None, *editing.edited(on.system, card_id(card), file.read_bytes()))


@app.command()
def approve(cards: Cards = None, job_id: WholeJob = None) -> None:
    """Accept results as they stand.

    A card with no result is tried again.

    \b
    Example:
      agency inbox approve TASK-1024 TASK-1031
    """
    from agency.flow.answers import Approve

    _answer(cards, job_id, Approve())


@app.command()
def reject(
    comment: Annotated[
        str, typer.Option("--comment", "-m", metavar="TEXT", description="What to change.")
    ],
    cards: Cards = None,
    job_id: WholeJob = None,
) -> None:
    """Send cards back to their authors, with a comment.

    \b
    Example:
      agency inbox reject TASK-1024 -m "Give the net figure."
    """
    from agency.flow.answers import Reject
    from agency.text import storable

    if not comment.strip():
        raise AgencyError("The comment is empty. Say what to change.")
    _answer(cards, job_id, Reject(" ".join(storable(comment).split())))


@app.command()
def skip(cards: Cards = None, job_id: WholeJob = None) -> None:
    """Go on without these cards.

    The result names the gap.

    \b
    Example:
      agency inbox skip TASK-1024
    """
    from agency.flow.answers import Skip

    _answer(cards, job_id, Skip())


@app.command()
def retry(cards: Cards = None, job_id: WholeJob = None) -> None:
    """Give cards another try, with their attempts counted afresh.

    \b
    Example:
      agency inbox retry --job job-270104-9f2c1a07be
    """
    from agency.flow.answers import Retry

    _answer(cards, job_id, Retry())


def _answer(
    names: list[str] | None, job_id: str | None, given: "Answer", seen: dict[int, int] | None = None
) -> None:
    from agency.flow.answers import refusal
    from agency.flow.cards import card_id, card_name
    from agency.jobs.answering import inbox
    from agency.local.session import session

    if bool(names) == bool(job_id):
        raise AgencyError("Name the cards, or give --job for all of a job's waiting cards.")
    ids = [card_id(name) for name in names or ()]
    with session() as on:
        if job_id:
            for item in inbox.items(on.system, on.job(job_id).id):
                if reason := refusal(item.card, given):
                    say(f"Left as it is: {reason}")
                else:
                    ids.append(item.card.id)
        answered = inbox.answer(on.system, ids, given, seen=seen)
    unanswered = ", ".join(map(card_name, sorted(set(ids) - {place.card for place in answered})))
    if unanswered and not answered:
        raise AgencyError(f"Not waiting for a human: {unanswered}. `agency inbox` lists what is.")
    say(
        f"Answered {len(answered):,} card(s)."
        + f" No longer waiting: {unanswered}." * bool(unanswered)
    )
    for job in dict.fromkeys(place.job for place in answered):
        say(f"To finish the work and write the new results: agency wait {job}")
