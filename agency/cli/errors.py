"""The message that a command ends with, whatever was raised."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from agency.errors import AgencyError

UNEXPECTED = "Agency met a fault that it did not expect"
LONGEST_CAUSE = 200


def explain(error: Exception) -> str:
    if isinstance(error, AgencyError):
        return str(error)
    if isinstance(error, FileNotFoundError) and not _has_working_folder():
        return "The working folder no longer exists. Change to another one."
    if isinstance(error, OSError) and isinstance(error.filename, str | os.PathLike):
        return f"Cannot use {error.filename}: {error.strerror}. Mend that, or name another path."
    if isinstance(error, UnicodeError) and (word := next(filter(_is_garbled, sys.argv), None)):
        return f"The argument {word} is not UTF-8. Type it again in a UTF-8 terminal."
    return _unexpected(error)


def _has_working_folder() -> bool:
    with suppress(FileNotFoundError):
        return bool(Path.cwd())
    return False


def _is_garbled(word: str) -> bool:
    """Python stands in for bytes that it cannot decode with halves of surrogate pairs."""
    return any("\udc80" <= character <= "\udcff" for character in word)


def _unexpected(error: Exception) -> str:
    import traceback
    from tempfile import NamedTemporaryFile

    cause = _without_keys(f"{type(error).__name__}: {error}").splitlines()[0][:LONGEST_CAUSE]
    details = _without_keys("".join(traceback.format_exception(error)))
    try:
        # Not in AGENCY_HOME, which may be the trouble. Only its owner can read this file.
        with NamedTemporaryFile(prefix="agency-error-", suffix=".log", delete=False) as file:
            file.write(details.encode(errors="backslashreplace"))
        where = f"The details are in {file.name}"
    except OSError as failure:
        where = f"The details could not be saved ({failure.strerror})"
    return f"{UNEXPECTED} ({cause}). `agency doctor` checks the set-up. {where}"


def _without_keys(text: str) -> str:
    with suppress(Exception):  # The fault may lie in the settings, or in a library of theirs.
        from agency.settings import load_settings
        from agency.tools.masking import Mask

        return Mask(load_settings()).text(text)
    return text
