"""Obvious faults in Python source, as ruff finds them. It runs none of the code."""

import json
import subprocess
from collections import Counter
from typing import NamedTuple

from ruff import find_ruff_bin

UNDEFINED_NAME = "F821"
_RULES = {
    "layout": (UNDEFINED_NAME, "F811"),
    "security": (
        *("S102", "S105", "S106", "S107", "S202", "S301", "S306", "S307", "S323", "S501"),
        *("S506", "S602", "S604", "S605", "S608", "S701"),
    ),
    "error paths": ("E722", "S110", "S112", "B012", "B016", "PLW0133"),
}
_ITEM_OF = {code: item for item, codes in _RULES.items() for code in codes}


class Finding(NamedTuple):
    item: str
    code: str
    message: str
    line: str

    def __str__(self) -> str:
        return f"{self.message}, in `{self.line}`"


def findings(text: str, before: str = "") -> list[Finding]:
    """Those that `before` does not have."""
    found = list(Counter(_all(text)) - Counter(_all(before)))
    syntax = [each for each in found if each.code not in _ITEM_OF]
    return syntax[:1] or found  # One syntax error brings on others.


def _all(text: str) -> list[Finding]:
    if not text:
        return []
    command = [find_ruff_bin(), "check", "--isolated", "--no-cache", "--exit-zero", "--ignore-noqa"]
    command += ["--select", ",".join(_ITEM_OF), "--target-version=py313", "--output-format=json"]
    printed = subprocess.check_output([*command, "-"], input=text.encode(), env={})
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return [
        Finding(
            _ITEM_OF.get(each["code"], "layout"),
            each["code"],
            each["message"],
            lines[min(each["location"]["row"], len(lines)) - 1].strip()[:120],
        )
        for each in json.loads(printed)
    ]
