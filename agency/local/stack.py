"""Gives a command the services that it needs, and stops them when the last command leaves."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

from pydantic import SecretStr

from agency.local import model, programs
from agency.local.home import Address, Home
from agency.local.starting import Start
from agency.local.stopping import stop, undone_on_failure
from agency.local.supervisor import Service
from agency.local.visitors import Visitors
from agency.local.workers import StartedWith, in_flight_shares
from agency.operations import reach
from agency.settings import LOCAL, Settings


class Need(Enum):
    DATABASE = auto()
    SERVICES = auto()
    """Postgres and Redis."""
    WORKERS = auto()
    """Everything."""


@dataclass(frozen=True)
class Process:
    name: str
    pid: int


@dataclass(frozen=True)
class Login:
    url: str
    password: str | None = field(repr=False)
    """None if the user chose it."""


def uses_local_model(settings: Settings) -> bool:
    """A model that the user described under the name `local` is theirs to serve."""
    return settings.default_alias == LOCAL and LOCAL not in settings.models


def with_local_model(settings: Settings, address: Address | None = None) -> Settings:
    """The settings with the local model described, if they use it. An estimate needs no address."""
    if not uses_local_model(settings):
        return settings
    endpoint = model.endpoint(address or Address(port=1))
    return settings.model_copy(update={"models": settings.models | {LOCAL: endpoint}})


class Stack:
    def __init__(self, settings: Settings) -> None:
        self._given = settings
        self._local_model = uses_local_model(settings)
        self._home = Home(settings.home)
        self._on_deployment = False
        self._visitors = Visitors(self._home)

    @contextmanager
    def use(
        self,
        need: Need,
        *,
        workers: int | None = None,
        keep: bool = False,
        insist: bool = False,
        database_ready: bool = False,
    ) -> Iterator[Settings]:
        """Yields the settings that reach the services, once all are ready.

        Where a deployment has workers, none are started unless the caller insists.
        `database_ready` is for a caller that is using the database already.
        """
        home = self._home
        shares = in_flight_shares(workers, self._given.in_flight, local_model=self._local_model)
        reach.require(self._given, with_broker=need is not Need.DATABASE)
        if need is Need.WORKERS and not insist and self._finds_deployment():
            need, keep, self._on_deployment = Need.SERVICES, False, True
        start = Start(home, self._wanted(need, keep))
        start.download()  # Before the lock, so that other commands need not wait for it.
        with home.lock():
            ticket = self._visitors.enter(needs_workers=need is Need.WORKERS)
        try:
            with home.lock(), undone_on_failure(home):
                home.assign_addresses()
                settings = self._settings(need)
                if need is Need.WORKERS and home.worker.supervised:
                    running = StartedWith.model_validate_json(home.started_with.read_bytes())
                    running.check(settings, workers, local_model=self._local_model)
                start.servers(settings, database_ready)
                if need is Need.WORKERS:
                    start.clients(settings, shares)
                if keep:
                    self._visitors.keep()
            yield settings
        finally:
            with home.lock():
                ticket.unlink(missing_ok=True)
                if not self._visitors.present and not self._visitors.kept:
                    stop(home, home.services)

    @property
    def temporary(self) -> bool:
        """Whether the stack will stop once the commands that are using it have left."""
        return not (self._on_deployment or self._visitors.kept)

    def down(self) -> bool:
        """Stop everything, letting calls in flight finish. False if nothing was up."""
        if not self._home.folder.exists():
            return False
        with self._home.lock():
            was_up = any(service.running for service in self._home.services)
            self._visitors.forget_past()
            stop(self._home, self._home.services)
        return was_up

    def processes(self) -> list[Process]:
        return [
            Process(service.name, process.pid)
            for service in self._home.services
            for process in service.processes().values()
        ]

    def flower(self) -> Login | None:
        return self._login(self._home.flower)

    def web(self) -> Login | None:
        return self._login(self._home.web)

    def password(self, page: Literal["flower", "web"]) -> str:
        """The one that the home keeps, once it has been used."""
        return self._home.address(getattr(self._home, page)).password

    def _login(self, page: Service) -> Login | None:
        if not page.running:
            return None
        password = page.program(page.name).environment.get(programs.password_variable(page))
        return Login(programs.page_url(self._home, page), password)

    def _finds_deployment(self) -> bool:
        """A worker here would take other people's cards too, and might lack their keys."""
        given = self._given
        if not (given.database_url and given.broker_url) or self._local_model:
            return False
        from agency.operations.deployment import has_deployed_workers  # Slow to import.

        return has_deployed_workers(given)

    def _wanted(self, need: Need, keep: bool) -> list[Service]:
        home, given, works = self._home, self._given, need is Need.WORKERS
        wanted = {
            home.postgres: not given.database_url,
            home.redis: not given.broker_url and need is not Need.DATABASE,
            home.model: works and self._local_model,
            home.worker: works,
            # They are slow to start, and no job depends on them.
            **dict.fromkeys((home.beat, home.flower, home.web), works and keep),
        }
        return [service for service, is_wanted in wanted.items() if is_wanted]

    def _settings(self, need: Need) -> Settings:
        home, given = self._home, self._given
        filled: dict[str, object] = {}
        if not given.database_url:
            filled["database_url"] = SecretStr(programs.database_url(home))
        if not given.broker_url and (need is not Need.DATABASE or home.redis.running):
            filled["broker_url"] = SecretStr(programs.broker_url(home))
        if need is Need.WORKERS:
            given = with_local_model(given, home.address(home.model))
        return given.model_copy(update=filled)
