"""What supervisord runs for each program: record the pid, then become the program."""

import json
import os
import sys
from pathlib import Path

from agency.local import pids


def main(name: str) -> None:
    program = json.loads(Path(f"{name}.json").read_text())
    Path(f"{name}.ready").unlink(missing_ok=True)
    pids.record(Path(f"{name}.pid"), os.getpid())
    # The children of a killed process outlive it, and the model's holds gigabytes.
    pids.kill_marked({Path(name)})
    environment = os.environ | program["environment"] | pids.mark(Path(name))
    os.execve(program["command"][0], program["command"], environment)


if __name__ == "__main__":
    main(sys.argv[1])
