"""Replace a file whole, so that no reader meets half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def drafted(file: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yields an empty file to write. It takes the place of `file` unless the block fails."""
    draft = file.with_name(f".{file.name}.{os.urandom(4).hex()}.tmp")
    try:
        draft.touch(mode, exist_ok=False)
        yield draft
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
