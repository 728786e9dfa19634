"""What beat does in its own process, since it must work with no worker up and with Redis wiped."""

import atexit
from contextlib import suppress

from celery import signals

from agency.errors import AgencyError
from agency.operations import health
from agency.schedules.chores import Chore
from agency.schedules.keeper import Keeper
from agency.store.scheduling import beats
from tasks.application import settings, system

TICK_SECONDS = 1
HEALTH_SECONDS = 10


@signals.beat_init.connect
def start(**_: object) -> None:
    keeper = Keeper(settings)

    def check_health() -> None:
        health.check(system())

    @atexit.register
    def leave() -> None:
        """Others then need not wait for its lease to end."""
        with suppress(AgencyError):
            system().do(beats.leave, keeper.id)

    Chore(TICK_SECONDS, keeper.tick).start()
    Chore(HEALTH_SECONDS, check_health).start()
