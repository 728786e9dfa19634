"""Start and stop the runtime with its worker."""

from celery import signals

from tasks.application import runtime


@signals.worker_init.connect
def start(**_: object) -> None:
    runtime().start()


@signals.worker_shutting_down.connect
def drain(**_: object) -> None:
    runtime().drain()


@signals.worker_shutdown.connect
def stop(**_: object) -> None:
    runtime().stop()
