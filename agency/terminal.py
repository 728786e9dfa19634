"""Notices for whoever runs a command. They go to stderr, apart from its results."""

import re
import sys

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e]")
"""The last two override the direction of the text that follows."""


def harmless(text: str) -> str:
    """Documents, models and file names must not be able to drive the terminal."""
    return CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def say(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)
