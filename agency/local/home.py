"""What a home keeps for its stack: folders, addresses and generated passwords."""

import random
import secrets
import signal
import socket
from contextlib import AbstractContextManager
from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter

from agency.local.supervisor import Service
from agency.private_files import locked, write_private

HOST = "127.0.0.1"
PORTS = range(20000, 32000)
"""Below the ports of outgoing connections, one of which could take a restarting service's."""
LISTENERS = ("postgres", "redis", "model", "flower", "web")


class Address(BaseModel):
    port: int
    password: str = Field(default_factory=lambda: secrets.token_hex(16), repr=False)


Addresses = TypeAdapter(dict[str, Address])


class Home:
    def __init__(self, root: Path) -> None:
        self.folder = root.absolute() / "stack"
        self.logs = root.absolute() / "logs"
        self.postgres_data = self.folder / "postgres"
        self.started_with = self.folder / "workers.json"
        self._addresses = self.folder / "addresses.json"

        # SIGINT is the shutdown that does not wait for clients to leave.
        self.postgres = self._service("postgres", signal.SIGINT, stop_seconds=120)
        self.redis = self._service("redis")
        self.model = self._service("model")
        # Long enough for any call in flight: each has its own deadline.
        self.worker = self._service("worker", stop_seconds=3600)
        self.beat = self._service("beat")
        self.flower = self._service("flower")
        self.web = self._service("web", stop_seconds=10)
        self.clients = [self.worker, self.beat, self.flower, self.web]
        self.services = [self.postgres, self.redis, *self.clients, self.model]

    def lock(self) -> AbstractContextManager[None]:
        return locked(self.folder / "lock", "starting or stopping the stack")

    def address(self, service: Service) -> Address:
        return Addresses.validate_json(self._addresses.read_bytes())[service.name]

    def assign_addresses(self) -> None:
        """Keep each address from one start to the next, unless its port has been taken."""
        saved = self._addresses.read_text() if self._addresses.exists() else "{}"
        addresses = Addresses.validate_json(saved)
        for service in self.services:
            if service.name not in LISTENERS:
                continue
            used = {address.port for address in addresses.values()}
            if service.name not in addresses:
                addresses[service.name] = Address(port=free_port(used))
            elif not service.running and not _is_free(addresses[service.name].port):
                addresses[service.name].port = free_port(used)
        if (text := Addresses.dump_json(addresses).decode()) != saved:
            write_private(self._addresses, text)

    def _service(
        self, name: str, stop_signal: signal.Signals = signal.SIGTERM, stop_seconds: int = 5
    ) -> Service:
        return Service(name, self.folder / "run" / name, self.logs, stop_signal, stop_seconds)


def free_port(used: set[int]) -> int:
    while True:
        port = random.SystemRandom().choice(PORTS)
        if port not in used and _is_free(port):
            return port


def _is_free(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return False
    return True
