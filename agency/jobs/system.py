"""A user's handle on Postgres and the broker."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from agency.settings import Settings
from agency.store import recovery
from agency.store.cards import Ready
from agency.store.database import connect, through_outages, transact

if TYPE_CHECKING:
    from celery import Celery

P = ParamSpec("P")
T = TypeVar("T")


class System:
    def __init__(self, settings: Settings, on_outage: Callable[[int], None]) -> None:
        """`on_outage` is called each time that Postgres does not answer, and may raise."""
        assert settings.database_url
        self.settings = settings
        self.database = connect(settings.database_url.get_secret_value())
        self._on_outage = on_outage

    def do(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work` in one transaction, and again after an outage."""
        commit = partial(transact, self.database, work, *args, **kwargs)
        return through_outages(commit, self._on_outage)

    def dispatch(self, ready: list[Ready]) -> None:
        """With no worker up, the cards wait for the sweep of the next one."""
        if ready and self.settings.broker_url and (slots := self.do(recovery.worker_size)):
            from agency.engine.dispatch import dispatch

            dispatch(self._celery, ready, slots)

    @cached_property
    def _celery(self) -> "Celery":
        from agency.engine.broker import celery_app  # Slow to import, and most commands only read.

        return celery_app(self.settings.services()[1])
