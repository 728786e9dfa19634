"""Included by local workers, to tell the command that started them when they are consuming."""

import os
from pathlib import Path

from celery.signals import worker_ready


def mark_ready(**_: object) -> None:
    Path(f"{os.environ['SUPERVISOR_PROCESS_NAME']}.ready").touch()


worker_ready.connect(mark_ready)
