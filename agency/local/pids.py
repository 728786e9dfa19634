"""Finds our processes again, never mistaking a recycled pid for one of them."""

from contextlib import suppress
from pathlib import Path

import psutil

from agency.private_files import write_private

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
MARK = "AGENCY_STARTED_BY"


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


def mark(owner: Path) -> dict[str, str]:
    """An environment variable by which a process and all that it starts can be found."""
    return {MARK: str(owner.resolve())}


def kill_marked(owners: set[Path]) -> None:
    marks = {mark(owner)[MARK] for owner in owners}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(MARK) in marks:
                process.kill()


def _birth(process: psutil.Process) -> str:
    if not psutil.LINUX:
        return str(process.create_time())
    # Counted from boot, because the wall-clock figure moves whenever the clock is set.
    return f"{BOOT_ID.read_text().strip()} {process.create_time() - psutil.boot_time():.2f}"


def _ended(process: psutil.Process) -> bool:
    # A zombie holds its files and ports until its last thread has gone.
    return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
