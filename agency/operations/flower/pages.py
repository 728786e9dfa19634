"""What is added to Flower's pages, and put right in them."""

# mypy: disable-error-code="import-untyped"
import time
from collections import Counter

from flower.api.tasks import GetQueueLengths
from flower.app import Flower
from flower.views import BaseHandler
from flower.views.broker import BrokerView
from flower.views.monitor import Metrics
from tornado.ioloop import IOLoop, PeriodicCallback
from tornado.web import authenticated

from agency.engine.broker import QUEUES, task_name
from agency.errors import AgencyError
from agency.jobs.system import System
from agency.operations import health, reach
from agency.settings import Settings
from agency.store.operations import incidents
from agency.store.operations.incidents import Event, Total, by_subject
from agency.teams.parts import Kind

REFRESH_SECONDS = 2
ROWS = (
    ("Cards ready", "ready"),
    ("With a worker", "held"),
    ("Waiting to retry", "delayed"),
    ("Waiting for a provider's batch", "batched"),
    ("Paused", "paused"),
    ("Oldest, in seconds", "oldest_seconds"),
    ("Workers", "workers"),
)
TOTALS = (
    ("Taken back from a silent worker, in all", Event.LEASE_EXPIRED),
    ("Failed cards, in all", Event.CARD_FAILED),
)


class Backlog:
    """Read by Flower itself, because with no worker alive no health task runs."""

    def __init__(self, settings: Settings, flower: Flower) -> None:
        self.web_url = settings.web_url
        self.refresh_seconds = REFRESH_SECONDS
        self.reading: health.Reading | None = None
        self._totals: list[Total] = []
        self._flower = flower
        self._system = System(settings, reach.give_up)
        self._read()

    def keep_fresh(self) -> None:
        PeriodicCallback(self._refresh, REFRESH_SECONDS * 1000).start()

    def rows(self) -> dict[str, list[float]]:
        """By a row's label, its figure for each role."""
        assert self.reading
        roles = self.reading.roles
        since = time.time() - 60
        tasks = self._flower.events.state.tasks.values()
        ended = Counter(task.name for task in tasks if (task.succeeded or 0) > since)
        return {
            **{label: [getattr(each, field) for each in roles.values()] for label, field in ROWS},
            "Tasks in the last minute": [ended[task_name(Kind(role))] for role in roles],
            **{
                label: [by_subject(self._totals, event).get(role, 0) for role in roles]
                for label, event in TOTALS
            },
        }

    async def _refresh(self) -> None:
        await IOLoop.current().run_in_executor(None, self._read)

    def _read(self) -> None:
        try:
            self._totals = self._system.do(incidents.totals)
            self.reading = health.read(self._system)
        except AgencyError:
            self.reading = None


class _BacklogView(BaseHandler):  # type: ignore[misc]
    @authenticated
    def get(self) -> None:
        self.render("backlog.html")


class _EveryQueue:
    """Flower lists only queues that have a worker, and so would hide the one that lacks it."""

    def get_active_queue_names(self) -> list[str]:
        return QUEUES


class _Broker(_EveryQueue, BrokerView):  # type: ignore[misc]
    pass


class _QueueLengths(_EveryQueue, GetQueueLengths):  # type: ignore[misc]
    pass


class _Metrics(Metrics):  # type: ignore[misc]
    get = authenticated(Metrics.get)


PAGES = [
    ("/backlog", _BacklogView),
    ("/broker", _Broker),
    ("/api/queues/length", _QueueLengths),
    ("/metrics", _Metrics),
]
