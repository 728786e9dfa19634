"""Bring a database to the schema that this code expects."""

from pathlib import Path

from sqlalchemy import Connection

from agency.errors import AgencyError
from agency.store.database import column, connect, execute

MIGRATIONS = Path(__file__).parent / "migrations"
REVISIONS = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def migrate(database_url: str) -> None:
    engine = connect(database_url)
    with engine.begin() as db:
        execute(db, "SELECT pg_advisory_xact_lock(hashtext('agency.migrate'))")
        found = _revision(db)
        if found and found not in REVISIONS:
            raise AgencyError("The database was written by a newer Agency. Upgrade this one.")
        if found != REVISIONS[-1]:
            _upgrade(db)
    engine.dispose()


def _revision(db: Connection) -> str | None:
    if column(db, "SELECT to_regclass('agency_version')") == [None]:
        return None
    return next(iter(column(db, "SELECT version_num FROM agency_version")), None)


def _upgrade(db: Connection) -> None:
    # Alembic is slow to import, and nearly every command finds the schema current.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
