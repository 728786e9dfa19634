"""Keeps a service's processes running, with supervisord.

Each service has a supervisord of its own. That lets workers inherit keys from the command that
starts them, whichever command started Postgres, and it needs no control socket: a signal stops it.
"""

import configparser
import io
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from agency.errors import AgencyError
from agency.local import pids
from agency.private_files import private_folder, write_private

POLL_SECONDS = 0.02
START_SECONDS = 180
START_ATTEMPTS = 5
LOG_TAIL_LINES = 15
LAUNCH = "AGENCY_LAUNCH_COMMAND"
"""A variable, because the configuration has no way to quote a " #" or " ;" in Python's path."""


def python_module(module: str, *arguments: str) -> list[str]:
    """With -P, so that no file in the working folder shadows one of ours."""
    return [sys.executable, "-P", "-m", module, *arguments]


def log_tail(log: Path) -> str:
    lines = log.read_text("utf-8", "replace").splitlines() if log.exists() else []
    return "\n".join([f"The end of {log}:", *lines[-LOG_TAIL_LINES:]])


@dataclass(frozen=True)
class Program:
    """Saved in the home, so it must hold none of the user's keys."""

    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Service:
    name: str
    folder: Path
    """The working folder of its processes. It lasts from start to stop."""
    logs: Path
    stop_signal: signal.Signals = signal.SIGTERM
    stop_seconds: int = 5

    @property
    def supervised(self) -> bool:
        return self._supervisor() is not None

    @property
    def running(self) -> bool:
        return self.supervised or bool(self.processes())

    def processes(self) -> dict[str, psutil.Process]:
        found = {name: pids.find(self.folder / f"{name}.pid") for name in self.program_names()}
        return {name: process for name, process in found.items() if process}

    def program_names(self) -> list[str]:
        return sorted(file.stem for file in self.folder.glob("*.json"))

    def program(self, name: str) -> Program:
        return Program(**json.loads((self.folder / f"{name}.json").read_text()))

    def marked_ready(self, name: str) -> bool:
        return (self.folder / f"{name}.ready").exists()

    def start(self, programs: list[Program], environment: Mapping[str, str]) -> None:
        private_folder(self.folder)
        private_folder(self.logs)
        for program in programs:
            write_private(self.folder / f"{program.name}.json", json.dumps(asdict(program)))
        write_private(self.folder / "supervisord.conf", self._config(programs))
        log = self.logs / f"{self.name}-supervisor.log"
        log.touch(mode=0o600)
        launch = shlex.join(python_module("agency.local.launch"))
        with log.open("ab") as output:
            subprocess.run(
                python_module("agency.local.daemon", "supervisord.conf"),
                cwd=self.folder,
                env={**environment, "PYTHONUTF8": "1", LAUNCH: launch},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Out of reach of the terminal's Ctrl-C.
                umask=0o077,
            )

    def wait_until(self, ready: Callable[[str], bool]) -> None:
        """Wait until each program, by name, runs and is ready."""
        deadline = time.monotonic() + START_SECONDS
        for name in self.program_names():
            attempts: set[int] = set()
            while not ((process := self.processes().get(name)) and ready(name)):
                if process:
                    attempts.add(process.pid)
                if not self.supervised:
                    raise self._failure(f"{self.name}-supervisor", "stopped")
                if len(attempts) > START_ATTEMPTS:
                    raise self._failure(name, "keeps exiting")
                if time.monotonic() > deadline:
                    raise self._failure(name, f"was not ready after {START_SECONDS} s")
                time.sleep(POLL_SECONDS)

    def ask_to_stop(self) -> None:
        supervisor = self._supervisor()
        for process in [supervisor] if supervisor else self.processes().values():
            _send(process, signal.SIGTERM if supervisor else self.stop_signal)
        for process in self._everything():
            _send(process, signal.SIGCONT)  # A frozen process would never hear it.

    def ask_again(self) -> None:
        """A signal is lost on a process that supervisord has forked and not yet started."""
        for process in self.processes().values():
            _send(process, self.stop_signal)

    def ends_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while self.running:
            if time.monotonic() > deadline:
                return False
            time.sleep(POLL_SECONDS)
        return True

    def clear(self) -> None:
        """Kill whatever is left, and forget the service."""
        while remaining := self._everything():
            for process in remaining:
                _send(process, signal.SIGKILL)
            time.sleep(POLL_SECONDS)
        if names := self.program_names():
            pids.kill_marked({self.folder / name for name in names})
        shutil.rmtree(self.folder, ignore_errors=True)

    def _supervisor(self) -> psutil.Process | None:
        return pids.find(self.folder / "supervisor")

    def _everything(self) -> list[psutil.Process]:
        return [process for process in (self._supervisor(), *self.processes().values()) if process]

    def _failure(self, name: str, what: str) -> AgencyError:
        return AgencyError(f"{name} {what}. {log_tail(self.logs / f'{name}.log')}")

    def _config(self, programs: list[Program]) -> str:
        # Relative, because supervisord gives a meaning to characters that a path may hold.
        logs = os.path.relpath(self.logs, self.folder)
        config = configparser.ConfigParser(interpolation=None)
        config["supervisord"] = {
            "nodaemon": "true",
            "silent": "true",
            "loglevel": "info",
            "logfile": f"{logs}/{self.name}-supervisor.log",
            "logfile_maxbytes": "1MB",
            "logfile_backups": "1",
            "pidfile": "supervisord.pid",
            "childlogdir": ".",
        }
        # One group, so that all are told to stop at once.
        config[f"group:{self.name}"] = {"programs": ",".join(each.name for each in programs)}
        for program in programs:
            config[f"program:{program.name}"] = {
                "command": f"%(ENV_{LAUNCH})s {program.name}",
                "autorestart": "true",
                "startsecs": "0",  # No exit counts as a failed start, so it never gives up.
                "startretries": "1000000",
                "stopsignal": self.stop_signal.name.removeprefix("SIG"),
                "stopwaitsecs": str(self.stop_seconds),
                "killasgroup": "true",
                "redirect_stderr": "true",
                "stdout_logfile": f"{logs}/{program.name}.log",
                "stdout_logfile_maxbytes": "10MB",
                "stdout_logfile_backups": "2",
            }
        text = io.StringIO()
        config.write(text)
        return text.getvalue()


def _send(process: psutil.Process, number: signal.Signals) -> None:
    with suppress(psutil.NoSuchProcess):
        process.send_signal(number)
