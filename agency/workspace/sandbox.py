"""Run a command on a copy of the code: no network, no keys, and nothing else of the user's."""

import os
import random
import tarfile
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from agency import cores
from agency.errors import AgencyError
from agency.packages import BUBBLEWRAP, Package
from agency.teams.workspace import Workspace
from agency.workspace.repository import Blob, write_tar

REPORT = "/tmp/report.xml"
MB = 2**20
WATCH_SECONDS = 0.1
KEPT_OUTPUT = 4000
SPARE_USERS = range(60578, 61184)
"""No system hands these ids out. Linux puts no limit on the processes of root itself."""

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_STARTED = b"+"
# The code comes in on stdin and the report leaves on stdout, so no folder is shared.
_SCRIPT = f'tar -xm >&2 && printf + && "$@" </dev/null >&2; s=$?; cat {REPORT} 2>/dev/null; exit $s'
_NO_SANDBOX = (
    "Generated code runs only in a sandbox, and bubblewrap cannot start one here: {}\n"
    "It needs Linux with user namespaces. On Ubuntu: sysctl "
    "kernel.apparmor_restrict_unprivileged_userns=0. On Debian: sysctl "
    "kernel.unprivileged_userns_clone=1. In a container, which usually bars them, run the workers "
    "on the host or in a virtual machine."
)
_cores = threading.Semaphore(cores.usable())


@dataclass(frozen=True)
class Ended:
    status: int
    output: str
    """Its end."""
    report: bytes
    limit: str | None
    """The one at which it was stopped."""


def run(settings: Workspace, tree: Mapping[str, Blob], command: Sequence[str]) -> Ended:
    """Raises AgencyError where there is no sandbox."""
    arguments = [*_walls(settings), *_limits(settings), "sh", "-c", _SCRIPT, "sh", *command]
    with (
        _cores,
        tempfile.TemporaryFile() as code,
        tempfile.TemporaryFile() as report,
        tempfile.TemporaryFile() as output,
    ):
        with tarfile.open(fileobj=code, mode="w") as tar:
            write_tar(tar, tree)
        code.seek(0)
        with psutil.Popen(arguments, stdin=code, stdout=report, stderr=output, env={}) as process:
            try:
                limit = _watch(process, settings, (report, output))
            finally:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        output.seek(max(_size(output) - KEPT_OUTPUT, 0))
        text = output.read(KEPT_OUTPUT).decode(errors="replace").replace("\0", "").strip()
        report.seek(0)
        if report.read(1) != _STARTED and not limit:
            raise AgencyError(_NO_SANDBOX.format(text))
        return Ended(process.returncode, text, report.read(settings.output_mb * MB), limit)


def check(settings: Workspace) -> None:
    """Install what the sandbox needs, and raise AgencyError if it does not work."""
    run(settings, {}, ["true"])


def _walls(settings: Workspace) -> list[str]:
    folders = [Path(folder).expanduser() for folder in settings.folders]
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise AgencyError(f"The team's folder {missing[0]} is not on this machine. Prepare it.")
    if settings.packages:
        environment = Package.environment(settings.packages)
        environment.install()
        folders.append(environment.prefix)
    BUBBLEWRAP.install()
    path = ":".join([*(f"{folder}/bin" for folder in folders), "/usr/local/bin:/usr/bin:/bin"])
    variables = {"PATH": path, "HOME": "/tmp", "LANG": "C.UTF-8"} | settings.variables

    walls = [str(BUBBLEWRAP.bin / "bwrap"), "--die-with-parent", "--new-session"]
    walls += ["--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"]
    walls += ["--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    for folder in ("/work", "/tmp", "/dev/shm"):
        walls += ["--perms", "1777", "--size", str(settings.memory_mb * MB), "--tmpfs", folder]
    for shown in (*map(Path, _SYSTEM), *folders):
        for parent in reversed(shown.parents[:-1]):  # Left to itself, it would make them private.
            walls += ["--dir", str(parent)]
        walls += ["--ro-bind-try", str(shown), str(shown)]
    for name, value in variables.items():
        walls += ["--setenv", name, value]
    walls += ["--remount-ro", "/", "--remount-ro", "/dev", "--chdir", "/work"]
    if os.geteuid():
        return [*walls, "--unshare-user", "--disable-userns", "--"]
    user = str(random.choice(SPARE_USERS))
    walls += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--"]
    return [
        *walls,
        "setpriv",
        "--reuid",
        user,
        "--regid",
        user,
        "--clear-groups",
        "--inh-caps=-all",
    ]


def _limits(settings: Workspace) -> list[str]:
    memory = settings.memory_mb * MB
    return [
        *("prlimit", f"--nproc={settings.processes}", "--core=0"),
        *(f"--data={memory}", f"--fsize={memory}", "--"),
    ]


def _watch(process: psutil.Popen, settings: Workspace, files: Sequence[IO[bytes]]) -> str | None:
    """Until it ends or passes a limit. The kernel's limit on memory is for each process alone."""
    deadline = time.monotonic() + settings.seconds
    while True:
        with suppress(psutil.TimeoutExpired):
            process.wait(WATCH_SECONDS)
        if sum(map(_size, files)) > settings.output_mb * MB:
            return f"{settings.output_mb} MB of output"
        if process.returncode is not None:
            return None
        if time.monotonic() > deadline:
            return f"{settings.seconds:g} s"
        if _memory(process) > settings.memory_mb * MB:
            return f"{settings.memory_mb} MB of memory"


def _memory(process: psutil.Process) -> int:
    used = 0
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            used += child.memory_info().rss
    return used


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size
