"""How a worker or beat starts: `python -P -m agency.operations.launch APP ARGUMENTS...`.

`celery -A` looks in the working folder first, where a user may have a tasks.py of their own.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import NoReturn

from agency.errors import AgencyError
from agency.operations.startup import spare_the_collector

WORKER_OPTIONS = ("-P", "threads", "-E", "--without-gossip", "--without-mingle")
BAD_SETTINGS = 2


def become(app: str, *arguments: str) -> NoReturn:
    """Replace this process, so that its signals go straight to Celery."""
    # Celery would take its broker from these before the one that it is given.
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("CELERY_")
    }
    command = [sys.executable, "-P", "-m", __name__, app, *arguments]
    os.execve(sys.executable, command, environment)


@contextmanager
def or_exit() -> Iterator[None]:
    """Celery answers an exception with a traceback, and one in a signal does not even stop it."""
    try:
        yield
    except AgencyError as error:
        print(f"Error: {error}", file=sys.__stderr__, flush=True)
        sys.exit(BAD_SETTINGS)


class _BesideAgency:
    """Finds our top-level modules, whatever else of those names is on PYTHONPATH."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in ("tasks", "beat", "celeryconfig"):
            return None
        return PathFinder.find_spec(name, [str(Path(__file__).parents[2])])


if __name__ == "__main__":
    spare_the_collector()
    sys.meta_path.insert(0, _BesideAgency())
    sys.exit(import_module(sys.argv[1]).app.start(["--quiet", *sys.argv[2:]]))
