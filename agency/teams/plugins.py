"""Providers, tools, checks and kinds of role, found by name.

One is either `PLUGIN` in a file of that name in its group's folder, or another package's entry
point. Nothing is imported until it is asked for.
"""

from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from agency.errors import AgencyError

PROVIDERS, TOOLS = "agency.providers", "agency.tools"
CHECKS, KINDS = "agency.checks", "agency.kinds"

_FOLDERS = {
    PROVIDERS: "agency.models.plugins",
    TOOLS: "agency.tools.plugins",
    CHECKS: "agency.checks.plugins",
    KINDS: "agency.roles.plugins",
}


def installed(group: str) -> list[str]:
    return sorted(_files(group) | entry_points(group=group).names)


@cache
def plugin(group: str, name: str) -> Any:
    is_ours = name in _files(group)
    try:
        if is_ours:
            return import_module(f"{_FOLDERS[group]}.{name}").PLUGIN
        return entry_points(group=group)[name].load()
    except Exception as error:  # Importing a stranger's module can raise anything.
        fix = "Correct its file" if is_ours else "Install its package wherever Agency runs"
        raise AgencyError(
            f"The plug-in {name!r} ({group}) cannot be loaded: {error!r}. {fix}."
        ) from None


def _files(group: str) -> set[str]:
    folder = Path(__file__).parents[2].joinpath(*_FOLDERS[group].split("."))
    return {module.name for module in iter_modules([str(folder)])}
