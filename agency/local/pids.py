"""Pid files that never mistake a recycled pid for the process that they recorded."""

from pathlib import Path

import psutil

from agency.local.files import write_private

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def record(file: Path, pid: int) -> None:
    write_private(file, f"{pid}\n{_birth(psutil.Process(pid))}")


def find(file: Path) -> psutil.Process | None:
    """The recorded process, if it still runs."""
    try:
        pid, birth = file.read_text().split("\n")
        process = psutil.Process(int(pid))
        return process if _birth(process) == birth and not _ended(process) else None
    except (FileNotFoundError, NotADirectoryError, psutil.NoSuchProcess):
        return None


def _birth(process: psutil.Process) -> str:
    if not psutil.LINUX:
        return str(process.create_time())
    # Counted from boot, because the wall-clock figure moves whenever the clock is set.
    return f"{BOOT_ID.read_text().strip()} {process.create_time() - psutil.boot_time():.2f}"


def _ended(process: psutil.Process) -> bool:
    # A zombie holds its files and ports until its last thread has gone.
    return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
