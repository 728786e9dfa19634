"""Starts the wanted services that are not up, as many at once as can be, and waits for them."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from importlib import import_module

from agency.errors import AgencyError
from agency.local import model, programs
from agency.local.home import Home
from agency.local.stopping import stop
from agency.local.supervisor import Program, Service
from agency.local.workers import StartedWith
from agency.operations import reach
from agency.packages import POSTGRES, REDIS
from agency.private_files import write_private
from agency.settings import Settings
from agency.terminal import say

NO_SETPRIV = (
    "Postgres does not run as root, and setpriv, which starts it as another user, is missing. "
    "Install util-linux, run as an ordinary user, or set AGENCY_DATABASE_URL."
)


def lacks_setpriv() -> bool:
    return os.geteuid() == 0 and not shutil.which("setpriv", path=programs.search_path())


@dataclass(frozen=True)
class Start:
    home: Home
    wanted: list[Service]

    def download(self) -> None:
        home = self.home
        if home.postgres in self.wanted:
            if lacks_setpriv():
                raise AgencyError(NO_SETPRIV)
            POSTGRES.install()
        if home.redis in self.wanted:
            REDIS.install()
        # Running workers either have the model already or are about to refuse this command.
        if home.model in self.wanted and not home.worker.supervised:
            model.download()

    def servers(self, settings: Settings, database_ready: bool) -> None:
        """It leaves the schema current."""
        home, bare = self.home, programs.bare_environment()
        if self._lacks(home.postgres):
            database_ready = False
            self._start(home.postgres, [programs.postgres_server(home)], bare)
        if self._lacks(home.redis):
            self._start(home.redis, [programs.redis_server(home)], bare)
        if self._lacks(home.model):
            model.download()
            self._start(home.model, [model.server(home)], bare)
        if home.redis in self.wanted:
            home.redis.wait_until(lambda _: not reach.broker_trouble(programs.broker_url(home)))
        if not database_ready:
            self._prepare_database(settings)

    def clients(self, settings: Settings, shares: list[int]) -> None:
        home, environment = self.home, programs.celery_environment(settings)
        if local_model := home.model in self.wanted:
            say(model.NOTICE)
            self._wait_for_page(home.model, "/", HTTPStatus.UNAUTHORIZED)
        if self._lacks(home.worker):
            stop(home, home.clients)  # They hold earlier settings.
            started_with = StartedWith.of(settings, shares, local_model=local_model)
            write_private(home.started_with, started_with.model_dump_json())
            self._start(home.worker, programs.workers(shares), environment)
        for page in filter(self._lacks, (home.web, home.flower)):
            self._start(page, [programs.page(home, page, settings)], environment)
        if self._lacks(home.beat):
            self._start(home.beat, [programs.beat()], environment)

        home.worker.wait_until(home.worker.marked_ready)
        for page, path in ((home.flower, "/healthcheck"), (home.web, "/healthz")):
            if page in self.wanted:
                self._wait_for_page(page, path)
        if home.beat in self.wanted:
            home.beat.wait_until(lambda _: True)

    def _prepare_database(self, settings: Settings) -> None:
        from agency.store import migrate  # Slow, so it overlaps the servers' start.

        assert settings.database_url
        url = settings.database_url.get_secret_value()
        if self.home.postgres in self.wanted:
            if not self.home.postgres_data.exists():
                import_module("alembic.command")  # While the cluster is being created.
            self.home.postgres.wait_until(lambda _: not reach.database_trouble(url))
            migrate.migrate(url)
        else:
            migrate.create_if_empty(url)

    def _lacks(self, service: Service) -> bool:
        return service in self.wanted and not service.supervised

    def _start(self, service: Service, run: list[Program], environment: Mapping[str, str]) -> None:
        stop(self.home, [service])  # Processes that outlived their supervisor.
        service.start(run, environment)

    def _wait_for_page(self, service: Service, path: str, status: int = HTTPStatus.OK) -> None:
        port = self.home.address(service).port
        service.wait_until(lambda _: reach.local_page_answers(port, path, status))
