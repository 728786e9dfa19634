"""Bring a database to the schema that this code expects."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import ProgrammingError

from agency.errors import AgencyError
from agency.store import workers
from agency.store.database import allow_slow_work, column, connect, take_lock

MIGRATIONS = Path(__file__).parent / "migrations"
REVISIONS = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def migrate(database_url: str, *, unless_in_use: bool = False) -> bool:
    """False if the schema was current. `unless_in_use` refuses to change it under live workers."""
    with _exclusively(database_url) as db:
        found = _revision(db)
        if found == REVISIONS[-1]:
            return False
        _refuse_newer(found)
        if found and unless_in_use and (running := workers.live(db)):
            raise AgencyError(
                f"Workers are running on the older schema ({', '.join(running)}). Stop them, "
                "then run `agency migrate` again. One that was killed counts for one more lease."
            )
        _upgrade(db)
        return True


def create_if_empty(database_url: str) -> None:
    """For a database that others may share: only `agency migrate` changes a schema that it has."""
    with _exclusively(database_url) as db:
        require_current(db) if _revision(db) else _upgrade(db)


def require_current(db: Connection) -> None:
    found = _revision(db)
    _refuse_newer(found)
    if not found:
        raise AgencyError("The database has none of Agency's tables. Run `agency migrate`.")
    if found != REVISIONS[-1]:
        raise AgencyError(
            f"The database's schema ({found}) is older than this code's ({REVISIONS[-1]}). "
            "Stop the services that use it, then run `agency migrate`."
        )


def _refuse_newer(found: str | None) -> None:
    if found and found not in REVISIONS:
        raise AgencyError(
            f"The database's schema ({found}) was written by a newer Agency than this one "
            f"({REVISIONS[-1]}). Upgrade this one to the version that ran `agency migrate`."
        )


@contextmanager
def _exclusively(database_url: str) -> Iterator[Connection]:
    engine = connect(database_url)
    try:
        with engine.begin() as db:
            allow_slow_work(db)  # Such as importing Alembic on a busy machine.
            take_lock(db, "agency.migrate")
            yield db
    except ProgrammingError as error:
        cause = str(error.orig).partition("\n")[0]
        raise AgencyError(
            f"Cannot migrate, and nothing was changed: {cause}. "
            "Agency needs a database of its own, in which its user may create tables."
        ) from None
    finally:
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
