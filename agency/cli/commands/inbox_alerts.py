"""`inbox alerts` and `inbox dismiss`."""

from typing import Annotated

import typer

from agency.cli import options
from agency.cli.options import argument, flag
from agency.cli.output import present
from agency.errors import AgencyError
from agency.terminal import say

app = typer.Typer()


@app.command("alerts")
def list_alerts(as_json: options.AsJson = False) -> None:
    """List the alerts that no one has dismissed.

    \b
    Example:
      agency inbox alerts --json
    """
    from agency.cli.reports.inbox import alert_line, how_to_dismiss
    from agency.local.session import session
    from agency.store.operations import alerts

    with session() as on:
        raised = on.system.do(alerts.standing)
    rows = [alert._asdict() for alert in raised]
    present(as_json, rows, map(alert_line, raised), "There are no alerts.")
    if raised and not as_json:
        say(how_to_dismiss(raised[0]))


@app.command()
def dismiss(
    names: Annotated[list[str] | None, argument("ALERT", "Such as ALERT-12.")] = None,
    everything: Annotated[bool, flag("--all", "Every alert.")] = False,
) -> None:
    """Take alerts out of the inbox.

    \b
    Example:
      agency inbox dismiss ALERT-12
    """
    from agency.cli.reports.inbox import ALERT
    from agency.local.session import session
    from agency.store.operations import alerts

    if bool(names) == everything:
        raise AgencyError("Name the alerts, or give --all.")
    with session() as on:
        ids = {str(alert.id): alert.id for alert in on.system.do(alerts.standing)}
        wanted = {name.upper().removeprefix(ALERT): name for name in names or ids}
        if unknown := [name for number, name in wanted.items() if number not in ids]:
            raise AgencyError(f"Not in the inbox: {', '.join(unknown)}. See `agency inbox alerts`.")
        on.system.do(alerts.dismiss, [ids[number] for number in wanted])
    say(f"Dismissed {len(wanted):,} alert(s).")
