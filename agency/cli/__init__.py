"""The `agency` command."""

import logging
import signal
import sys

from agency.cli import streams
from agency.cli.errors import explain
from agency.cli.output import INTERRUPTED, USAGE
from agency.cli.root import app
from agency.operations.startup import spare_the_collector
from agency.terminal import say

__all__ = ["app", "main"]


def main() -> None:
    spare_the_collector()
    streams.prepare()
    # Both stop a command the same way, even where a shell has set SIGINT to be ignored.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    # Ctrl-C may land in the pool's own upkeep, which would log it with a traceback.
    logging.getLogger("sqlalchemy.pool").setLevel(logging.CRITICAL)
    try:
        app(prog_name="agency")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        say(f"Error: {explain(error)}")
        sys.exit(USAGE)
