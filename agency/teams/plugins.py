"""What other packages add through entry points."""

from functools import cache
from importlib.metadata import entry_points
from typing import Any

from agency.errors import AgencyError

KINDS, CHECKS = "agency.kinds", "agency.checks"


def installed(group: str) -> set[str]:
    return entry_points(group=group).names


@cache
def plugin(group: str, name: str) -> Any:
    try:
        return entry_points(group=group)[name].load()
    except Exception as error:  # Importing a stranger's module can raise anything.
        raise AgencyError(
            f"The plug-in {name!r} ({group}) cannot be loaded: {error!r}. "
            "Install its package wherever Agency runs."
        ) from None
