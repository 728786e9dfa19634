"""Stops services in an order that loses no call."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from agency.local.home import Home
from agency.local.supervisor import Service
from agency.terminal import say

QUIET_STOP_SECONDS = 4


def stop(home: Home, services: list[Service]) -> None:
    """Workers go first, because they need the servers to finish their calls."""
    clients = [each for each in services if each in home.clients]
    for stage in (clients, [each for each in services if each not in clients]):
        with suppress(KeyboardInterrupt):
            for service in stage:
                service.ask_to_stop()
            if home.worker in stage and not home.worker.ends_within(QUIET_STOP_SECONDS):
                say("Waiting for calls in flight to finish. Ctrl-C abandons them.")
                home.worker.ask_again()
            for service in stage:
                service.ends_within(service.stop_seconds + 1)
        for service in stage:
            service.clear()


@contextmanager
def undone_on_failure(home: Home) -> Iterator[None]:
    """Leave no service restarting for ever, even on a stack that stays up."""
    down = [service for service in home.services if not service.running]
    try:
        yield
    except BaseException:
        stop(home, down)
        raise
