"""What the benchmarks share: a private stack, the stand-in model, and documents."""

import json
import os
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from agency.local.stack import Need, Stack
from agency.settings import PREFIX, Settings, load_settings
from benchmarks.peers.workload import document

HERE = Path(__file__).resolve().parent
TEAM = HERE / "reviewed-digest"
ENVIRONMENT = {key: value for key, value in os.environ.items() if not key.startswith(PREFIX)}


@dataclass
class StandIn:
    url: str

    def stats(self) -> dict[str, Any]:
        return self._ask("/stats")

    def reset(self) -> None:
        self._ask("/reset")

    def _ask(self, path: str) -> Any:
        with urllib.request.urlopen(self.url.removesuffix("/v1") + path) as reply:
            return json.load(reply)


@contextmanager
def stand_in(**options: float) -> Iterator[StandIn]:
    flags = [f"--{name}={value}" for name, value in options.items()]
    command = [sys.executable, str(HERE / "model_server.py"), "--port=0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield StandIn(server.stdout.readline().strip())
        finally:
            server.kill()


@dataclass
class Bench:
    folder: Path
    stack: Stack
    settings: Settings
    """With the URLs of the stack's services."""
    environment: dict[str, str]

    def start(self, *arguments: object) -> subprocess.Popen[str]:
        command = [sys.executable, "-P", "-m", "agency", *map(str, arguments)]
        with (self.folder / "commands.log").open("a") as log:
            return subprocess.Popen(
                command,
                cwd=self.folder,
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def agency(self, *arguments: object) -> Any:
        printed, _ = self.start(*arguments, "--json").communicate()
        return json.loads(printed or sys.exit((self.folder / "commands.log").read_text()))

    def documents(self, numbers: range) -> Path:
        """The peers' documents, as files."""
        folder = self.folder / f"documents-{numbers.start}"
        folder.mkdir()
        for number in numbers:
            (folder / f"{number:07}.txt").write_text(document(number))
        return folder

    def processes(self, name: str) -> list[psutil.Process]:
        return [psutil.Process(each.pid) for each in self.stack.processes() if each.name == name]


def cpu_seconds(tops: list[psutil.Process], without: int | None = None) -> float:
    """With their children, living or dead, but for the process with that id."""
    total = 0.0
    for process in (each for top in tops for each in (top, *top.children(recursive=True))):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4]) * (process.pid != without)
    return total


@contextmanager
def bench(model: StandIn, need: Need = Need.WORKERS, **settings: object) -> Iterator[Bench]:
    """A new home on default settings, but for those given."""
    with tempfile.TemporaryDirectory(prefix="agency-bench-") as name:
        folder = Path(name)
        given = {"home": folder / "home", "model": "stand-in", "model_url": model.url} | settings
        variables = {PREFIX + key.upper(): str(value) for key, value in given.items()}
        stack = Stack(load_settings(variables, folder / "agency.toml"))
        with stack.use(need) as reachable:
            try:
                yield Bench(folder, stack, reachable, ENVIRONMENT | variables)
            finally:
                stack.down()
