"""Deliver alerts and jobs' ends. Every worker does, and so does beat."""

from celery import signals

from agency.schedules.chores import Chore
from tasks.application import settings, system

DELIVERY_SECONDS = 2
LAST_DELIVERY_SECONDS = 2


def deliver() -> None:
    from agency.operations import webhook

    webhook.log_alerts(system())
    webhook.deliver(system())


delivery = Chore(DELIVERY_SECONDS, deliver)


@signals.worker_init.connect
@signals.beat_init.connect
def subscribe(**_: object) -> None:
    """Before this worker can end a job, or this beat can raise an alert."""
    from agency.store.operations import outbox

    if settings.webhook_url:
        system().do(outbox.subscribe)


@signals.worker_ready.connect
@signals.beat_init.connect
def start(**_: object) -> None:
    delivery.start()


@signals.worker_shutdown.connect
def stop(**_: object) -> None:
    delivery.stop(LAST_DELIVERY_SECONDS)
