"""Programs from conda-forge, installed once into the cache folder."""

import asyncio
import hashlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from agency.errors import AgencyError
from agency.private_files import locked
from agency.settings import cache_folder
from agency.terminal import say

NAME_A_MODEL = "name a model with AGENCY_MODEL, AGENCY_MODEL_URL and AGENCY_API_KEY"
CHANNEL = "conda-forge"
ANSWER_SECONDS = 20
"""After which a network that drops every packet is taken for none."""
LONGEST_PREFIX = 255
"""The room that conda leaves in a binary for the path of its folder."""


@dataclass(frozen=True)
class Package:
    name: str
    """Its folder in the cache. Change it with the spec, so that old installs are not reused."""
    spec: str
    """Several stand on a line each."""
    instead: str = "copy its folder, to the same path, from a machine that has it"
    """What a user with no network can do."""

    @classmethod
    def environment(cls, specs: Sequence[str]) -> Self:
        spec = "\n".join(specs)
        return cls(f"environment-{hashlib.sha256(spec.encode()).hexdigest()[:8]}", spec)

    @property
    def prefix(self) -> Path:
        return cache_folder() / "programs" / self.name

    @property
    def bin(self) -> Path:
        return self.prefix / "bin"

    @property
    def installed(self) -> bool:
        return (self.prefix / ".complete").exists()

    def install(self) -> None:
        if self.installed:
            return
        if len(bytes(self.prefix)) > LONGEST_PREFIX:
            raise AgencyError(
                f"Programs cannot be installed under a path longer than {LONGEST_PREFIX} bytes, "
                f"as {self.prefix} is. Set XDG_CACHE_HOME to a shorter one."
            )
        folder = self.prefix.parent
        with locked(folder / f"{self.name}.lock", f"downloading {self.name}"):
            if not self.installed:
                say(f"Downloading {self.name} from conda-forge into {folder}, once.")
                self._download()
                self._compile()
                (self.prefix / ".complete").touch()

    def _download(self) -> None:
        shutil.rmtree(self.prefix, ignore_errors=True)  # An interrupted install.
        try:
            self.prefix.mkdir()
            with tempfile.TemporaryDirectory(
                dir=self.prefix, ignore_cleanup_errors=True
            ) as scratch:
                asyncio.run(self._solve_and_link(Path(scratch)))
        except Exception as error:  # rattler's errors share no base class.
            cause = str(error).rpartition("Caused by: ")[2].strip()
            raise AgencyError(
                f"Could not install {self.name} from conda-forge: {cause}\n"
                "Its first use needs the network: check the connection or HTTPS_PROXY, and the "
                f"free disk space, then try again. Or {self.instead}."
            ) from None

    def _compile(self) -> None:
        """The sandbox cannot write bytecode, so each test run would compile the runner anew."""
        if (python := self.bin / "python").exists():
            command = [str(python), "-I", "-m", "compileall", "-qq", str(self.prefix / "lib")]
            subprocess.run(command, check=False)  # Packages hold files that are meant not to parse.

    async def _solve_and_link(self, scratch: Path) -> None:
        import rattler

        gateway = rattler.Gateway(cache_dir=scratch / "index")
        try:
            # A small request first, as a download may rightly be slow and so has no deadline.
            await asyncio.wait_for(gateway.channel_notices([CHANNEL]), ANSWER_SECONDS)
        except TimeoutError:
            raise TimeoutError(f"no answer within {ANSWER_SECONDS} s") from None
        records = await rattler.solve(
            [CHANNEL],
            self.spec.splitlines(),
            gateway=gateway,
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            target_prefix=self.prefix,
            cache_dir=scratch / "packages",
            show_progress=sys.stderr.isatty(),
        )


# The major version is pinned because a cluster's files belong to it.
POSTGRES = Package("postgres-17", "postgresql 17.*", "give your own in AGENCY_DATABASE_URL")
REDIS = Package("redis-8", "redis-server 8.*", "give your own in AGENCY_BROKER_URL")
OLLAMA = Package("ollama-0.24", "ollama 0.24.* cpu*", NAME_A_MODEL)
TESSERACT = Package("tesseract-5.5", "tesseract 5.5.*")
BUBBLEWRAP = Package("bubblewrap-0.11", "bubblewrap 0.11.*")
