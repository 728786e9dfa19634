"""What a process asks of a shared database before it starts its work."""

import logging
from collections.abc import Callable
from socket import gethostname
from typing import TypeVar

from sqlalchemy import Connection

from agency.jobs.system import System
from agency.settings import Settings
from agency.store import migrate, workers

T = TypeVar("T")

log = logging.getLogger(__name__)


def wait_for_schema(settings: Settings) -> None:
    """Raises if it is not this code's. A database that is restarting is waited for."""
    _once(settings, migrate.require_current)


def has_worker_here(settings: Settings) -> bool:
    return any(name.rpartition("-")[0] == gethostname() for name in _once(settings, workers.live))


def has_deployed_workers(settings: Settings) -> bool:
    migrate.create_if_empty(settings.services()[0])
    return _once(settings, workers.any_deployed)


def _once(settings: Settings, work: Callable[[Connection], T]) -> T:
    def warn(tries: int) -> None:
        if tries == 1:
            log.warning("Postgres is not answering. Waiting for it; `agency health` says why.")

    system = System(settings, warn)
    try:
        return system.do(work)
    finally:
        system.database.dispose()
