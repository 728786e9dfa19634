"""What the Tab key offers. Where these offer nothing, the shell completes a path."""

import re
from contextlib import suppress
from pathlib import Path

RECENT_JOBS = 50

_PLAIN = re.compile(r"[\w./+@-]+")
"""Typer's scripts do not quote what they insert, so other names are left to the shell."""


def teams(incomplete: str) -> list[str]:
    from agency.teams.files import built_in

    typed = incomplete[: incomplete.rfind("/") + 1]
    own = (f"{typed}{folder.relative_to(typed)}" for folder in team_folders(Path(typed)))
    return [*built_in(), *filter(_PLAIN.fullmatch, own)]


def team_folders(place: Path) -> list[Path]:
    """Those in this folder, or one level below."""
    from agency.teams.files import TEAM_FILE

    found = (file for depth in ("*", "*/*") for file in place.glob(f"{depth}/{TEAM_FILE}"))
    return sorted(file.parent for file in found)


def jobs() -> list[str]:
    """Those with results in this folder, and those of a database that is up. It starts nothing."""
    names = {folder.name for folder in Path("agency-results").glob("job-*")}
    with suppress(Exception):  # A message would land in the middle of the line being typed.
        names.update(_stored_jobs())
    return sorted(filter(_PLAIN.fullmatch, names))


def _stored_jobs() -> list[str]:
    from agency.local import programs
    from agency.local.home import Home
    from agency.settings import load_settings

    settings = load_settings()
    if settings.database_url:
        url = settings.database_url.get_secret_value()
    elif (home := Home(settings.home)).postgres.running:
        url = programs.database_url(home)
    else:
        return []
    from agency.store import database, summaries

    with database.connect(url).connect() as db:
        return [job.id for job in summaries.recent(db, RECENT_JOBS)]


def kinds_of_role() -> list[str]:
    from agency.teams.parts import Kind

    return [kind.value for kind in Kind]


def time_zones() -> list[str]:
    from zoneinfo import available_timezones

    return sorted(available_timezones())
