"""The Celery settings that every process shares."""

import ssl
from typing import Any

from celery import Celery, Task
from celery.backends.redis import RedisBackend
from redis.connection import parse_url

from agency.flow.cards import NORMAL, URGENT
from agency.teams.parts import Kind

MOST_THREADS = 1024
UPKEEP = "upkeep"
QUEUES = [*(kind.value for kind in Kind), UPKEEP]
TROUBLED_CARDS = "agency.troubled_cards"


class ChordCounter(RedisBackend):
    """Counts chords' headers, and subscribes to no result.

    Ending a subscription happens in a finaliser, which would block any thread while Redis is down.
    """

    def on_task_call(self, *_: Any, **__: Any) -> None:
        pass

    def add_pending_result(self, result: Any, *_: Any, **__: Any) -> Any:
        return result

    def remove_pending_result(self, result: Any) -> Any:
        return result


def task_name(kind: Kind) -> str:
    return f"agency.{kind}"


def celery_app(broker_url: str, task_class: "type[Task[..., Any]] | None" = None) -> Celery:
    tls = _tls(broker_url)
    if tls:  # Celery would put what the URL says of TLS in the place of all these settings.
        broker_url = broker_url.partition("?")[0]
    backend = f"{__name__}:{ChordCounter.__name__}+{broker_url}"
    app = Celery(
        "agency", broker=broker_url, backend=backend, task_cls=task_class, set_as_current=False
    )
    app.conf.update(
        # Or a CELERY_BROKER_URL that is meant for the user's own Celery project would win.
        broker_read_url=broker_url,
        broker_write_url=broker_url,
        task_default_queue=UPKEEP,
        task_default_priority=NORMAL,
        task_routes={task_name(kind): {"queue": kind.value} for kind in Kind},
        task_ignore_result=True,
        result_expires=3600,
        task_publish_retry_policy={"max_retries": 20, "interval_step": 0.2, "interval_max": 0.5},
        # A chord takes two connections, and hangs for good if it cannot get the second. With no
        # limit at all, each message would open a new one.
        broker_pool_limit=3 * MOST_THREADS,
        broker_transport_options={
            "priority_steps": [URGENT, NORMAL],
            "socket_timeout": 30,
            "socket_connect_timeout": 5,
            "socket_keepalive": True,
        },
        redis_socket_timeout=30,
        redis_socket_connect_timeout=5,
        redis_socket_keepalive=True,
        broker_use_ssl=tls,
        redis_backend_use_ssl=tls,
    )
    return app


def _tls(url: str) -> dict[str, Any] | None:
    """The URL as redis-py reads it. Left to itself, kombu would accept any certificate."""
    if not url.startswith("rediss://"):
        return None
    options = parse_url(url)  # type: ignore[no-untyped-call]
    given = {name: value for name, value in options.items() if name.startswith("ssl_")}
    verify = given.get("ssl_cert_reqs") != "none"
    return given | {
        "ssl_cert_reqs": ssl.CERT_REQUIRED if verify else ssl.CERT_NONE,
        "ssl_check_hostname": verify and given.get("ssl_check_hostname", True),
    }
