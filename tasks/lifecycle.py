"""Start and stop the runtime with its worker."""

from celery import signals

from tasks.application import runtime, settings
from tasks.upkeep import prune


@signals.worker_init.connect
def start(**_: object) -> None:
    runtime().start()


@signals.worker_ready.connect
def apply_retention(**_: object) -> None:
    """A stack that lasts for one command has no beat."""
    if settings.retention_days:
        prune.delay()


@signals.worker_shutting_down.connect
def drain(**_: object) -> None:
    runtime().drain()


@signals.worker_shutdown.connect
def stop(**_: object) -> None:
    runtime().stop()
