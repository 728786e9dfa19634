"""Who is using a home's stack, and so whether the command that is leaving should stop it."""

import os
import secrets
from pathlib import Path

from agency.local import pids
from agency.local.home import Home
from agency.private_files import private_folder


class Visitors:
    """Change it only under the home's lock."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = home.folder / "visitors"
        self._kept = self._folder / "kept"

    def enter(self, *, needs_workers: bool) -> Path:
        """Returns a ticket, for the command to delete as it leaves."""
        if not any(service.running for service in self._home.services):
            self.forget_past()  # As after a reboot.
        private_folder(self._folder)
        ticket = self._folder / f"{secrets.token_hex(8)}.{'work' if needs_workers else 'look'}"
        pids.record(ticket, os.getpid())
        return ticket

    def keep(self) -> None:
        self._kept.touch(mode=0o600)

    @property
    def present(self) -> bool:
        return any(map(pids.find, self._tickets("work") + self._tickets("look")))

    @property
    def kept(self) -> bool:
        """Someone asked for the stack to stay, or was killed and may have left a job running."""
        killed = any(not pids.find(each) and each.exists() for each in self._tickets("work"))
        return self._kept.exists() or (killed and self._home.worker.running)

    def forget_past(self) -> None:
        self._kept.unlink(missing_ok=True)
        for ticket in self._tickets("work") + self._tickets("look"):
            if not pids.find(ticket):
                ticket.unlink()

    def _tickets(self, kind: str) -> list[Path]:
        return list(self._folder.glob(f"*.{kind}"))
