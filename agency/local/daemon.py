"""Runs one service's supervisord in the background, and returns once its pid is recorded."""

import fcntl
import os
import sys
from pathlib import Path

from agency.local import pids

POLL_SECONDS = 0.05


def supervise(config: str) -> None:
    from supervisor import poller, supervisord  # After the fork, so that nobody waits for it.

    # supervisord has no setting for its one-second tick, which would delay each start and stop.
    poll = poller.Poller.poll
    poller.Poller.poll = lambda self, _timeout: poll(self, POLL_SECONDS)
    supervisord.main(["--configuration", config])


def main() -> None:
    with Path("supervisor.lock").open("w") as lock:
        # Held for life, so that a command killed in mid-start cannot lead to two supervisors.
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if child := os.fork():
            pids.record(Path("supervisor"), child)
        else:
            supervise(sys.argv[1])


if __name__ == "__main__":
    main()
