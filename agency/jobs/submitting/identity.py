"""The name under which a file's content is stored."""

import hashlib
import os
from functools import cache
from importlib.metadata import version
from pathlib import Path


def document_id(path: Path, content: bytes) -> str:
    digest = hashlib.sha256(_release() + os.fsencode(path.suffix.lower()) + b"\0")
    digest.update(content)
    return digest.hexdigest()[:40]


@cache
def _release() -> bytes:
    """Another release may read the same bytes differently, and quotes must match `agency read`."""
    return version("agency-teams").encode()
