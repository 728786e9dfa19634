"""The standard streams, made safe for any locale, and for pipes that close."""

import io
import os
import sys
from typing import Any

from agency.errors import AgencyError

STDIN, STDOUT, STDERR = range(3)


class _Outlet(io.FileIO):
    """When its reader has gone, as `head` does, the command's work must still go on."""

    _is_lost = False

    def write(self, data: Any, /) -> int:
        try:
            return len(data) if self._is_lost else super().write(data)
        except OSError as error:
            self._is_lost = True
            if self.fileno() == STDERR or isinstance(error, BrokenPipeError):
                return len(data)
            raise AgencyError(
                f"Cannot write the output: {error.strerror}. Send it somewhere else."
            ) from None


def prepare() -> None:
    # The number of a stream that is closed would go to the next file opened, such as a socket.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= STDERR:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    sys.stdout, sys.stderr = _lines_to(STDOUT), _lines_to(STDERR)


def _lines_to(descriptor: int) -> io.TextIOWrapper:
    """Each line goes out at once, so that a log of both streams has them in order."""
    buffer = io.BufferedWriter(_Outlet(descriptor, "w", closefd=False))
    return io.TextIOWrapper(buffer, "utf-8", "backslashreplace", "\n", line_buffering=True)
