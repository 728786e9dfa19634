"""A file's bytes, from disk."""

import stat
from pathlib import Path

from agency.documents import limits
from agency.documents.document import Unreadable


def load_file(path: Path) -> bytes:
    try:
        status = path.stat()
        # Opening a pipe or a device could block for ever.
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable(
                "not_a_file", "This is a folder, a pipe or a device. Give a regular file."
            )
        limits.check_file_size(status.st_size)
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        raise Unreadable("not_found", "There is no such file. Check the path.") from None
    except PermissionError:
        raise Unreadable(
            "permission_denied", "You may not read this file. Check its permissions."
        ) from None
    except OSError as error:
        raise Unreadable(
            "io_error", f"The file could not be read: {error.strerror}. Check the path and disk."
        ) from None
