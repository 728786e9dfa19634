"""The teams that can be named without a path, and new versions made by editing a role."""

from sqlalchemy import Connection

from agency.errors import AgencyError
from agency.quality import releases
from agency.store.quality import versions
from agency.teams import files
from agency.teams.load import build_team, load_team
from agency.teams.role_edit import RoleEdit, with_role
from agency.teams.team import Team


def names(db: Connection) -> list[str]:
    return sorted({*files.built_in(), *versions.teams(db)})


def find(db: Connection, name: str, version: str | None = None) -> Team:
    """With no version: the released one, the built-in files, or the one that last ran."""
    if name not in names(db):
        raise AgencyError(f"There is no team {name!r}. Its first job or release stores it.")
    released = versions.standing(db, name).released
    version = version or (released.version if released else None)
    if name in files.built_in():
        shipped = load_team(name, any_schema=True)
        if version in (None, shipped.version):
            return shipped
    lately = [version] if version else versions.run_lately(db, name)
    return releases.stored(db, name, lately[0] if lately else versions.of_team(db, name)[-1].id)


def edited(team: Team, edit: RoleEdit) -> Team:
    """Raises AgencyError with each mistake and its fix."""
    return build_team(team.name, with_role(team, edit), any_schema=True)


def save(db: Connection, before: Team, after: Team, author: str) -> None:
    """No job uses it until it is released."""
    if after.version == before.version:
        raise AgencyError("Nothing has changed, so there is no new version to save.")
    versions.keep(db, before)
    versions.keep(db, after, author)
