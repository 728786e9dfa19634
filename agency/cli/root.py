"""`agency` itself: the tree of commands, and the help that lists them."""

import sys
from itertools import pairwise
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from agency.cli.commands import (
    account,
    audit,
    blackboard,
    compare,
    control,
    delete,
    export,
    inbox,
    metrics,
    read,
    regress,
    revise,
    run,
    schedule,
    services,
    stack,
    status,
    team,
    trace,
    wait,
)
from agency.cli.output import show
from agency.errors import AgencyError

SECTIONS = {
    "Run a job": ("run", "wait", "status", "export", "inbox", "schedule"),
    "Change a job": ("pause", "resume", "retry", "revise", "cancel", "delete", "prune"),
    "See what roles saw": ("read", "trace"),
    "Write a team": ("team", "blackboard"),
    "Measure quality": ("regress", "compare", "audit", "metrics"),
    "The local stack": ("up", "down", "doctor", "account"),
    "Your own servers": ("worker", "beat", "web", "flower", "migrate", "health"),
}
MAY_BE_EMPTY = ("--goal", "--message", "-m")


class _Root(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Typer's own panels need rich, which is slow to import."""
        widest = max(map(len, self.commands))
        for heading, names in SECTIONS.items():
            rows = [
                (name.ljust(widest), self.commands[name].get_short_help_str(limit=sys.maxsize))
                for name in names
            ]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """An empty argument is mostly an unset variable, and would pass for the working folder."""
        for before, word in pairwise([] if ctx.resilient_parsing else args):
            if word.startswith("--") and word.endswith("="):
                before, _, word = word.partition("=")
            if not word and before not in MAY_BE_EMPTY:
                raise AgencyError(
                    f"The argument after {before!r} is empty. Give a value, or leave it out."
                )
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_Root,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
for module in (
    *(run, wait, status, export, inbox, schedule, control, revise, delete, read, trace),
    *(team, blackboard, regress, compare, audit, metrics, stack, account, services),
):
    app.add_typer(module.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        show(f"agency {version('agency-teams')}")
        raise typer.Exit


@app.callback()
def agency(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, description="Print the version."
        ),
    ] = False,
) -> None:
    """Run teams of language-model roles over documents, with cited and reviewed results.

    Each command has its own --help.

    \b
    Examples:
      agency run digest reports/
      agency run extract invoices/ --field vendor --field total:number
    """
