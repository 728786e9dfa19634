"""Start and stop the runtime with its worker."""

from logging import WARNING

from celery import signals

from agency.operations import logs, startup
from agency.operations.deployment import wait_for_schema
from agency.operations.launch import or_exit
from tasks.application import runtime, settings, system
from tasks.upkeep import prune


@signals.celeryd_init.connect  # Celery sets logging up only after the worker has started.
@signals.setup_logging.connect
def format_logs(loglevel: int = WARNING, logfile: str | None = None, **_: object) -> None:
    logs.configure(settings, loglevel, logfile)


@signals.beat_init.connect
def refuse_another_schema(**_: object) -> None:
    with or_exit():
        wait_for_schema(settings)


@signals.worker_init.connect
def start(**_: object) -> None:
    from agency.operations.tracing import tracer

    refuse_another_schema()
    with or_exit():
        runtime().start(tracer(settings))
    startup.settle()


@signals.worker_ready.connect
def apply_retention(**_: object) -> None:
    """A stack that lasts for one command has no beat."""
    if settings.retention_days:
        prune.delay()


@signals.worker_shutting_down.connect
def drain(**_: object) -> None:
    runtime().drain()


@signals.worker_shutdown.connect
def report_pauses(**_: object) -> None:
    """A stack that lasts for one command has no beat to tell the webhook that its job paused."""
    from agency.operations import health

    if settings.in_local_stack and settings.webhook_url:
        health.check(system())


@signals.worker_shutdown.connect
def stop(**_: object) -> None:
    runtime().stop()
