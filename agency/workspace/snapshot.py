"""Pack a user's folder, as it stands, for workers that share no disk with it. It is only read."""

import io
import os
import re
import stat
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pygit2

from agency.errors import AgencyError
from agency.workspace.repository import EXECUTABLE, LINK, PLAIN, Blob, write_tar

MOST_FILES = 50_000
MOST_BYTES = 200 * 2**20
_CLUTTER = re.compile(r"__pycache__|\.?venv|node_modules|\.tox|\.\w+_cache|agency-results")
_PRIVATE = (".git", "agency.toml", ".env", ".envrc", ".netrc", ".npmrc", ".pypirc")
_SAMPLES = (".example", ".sample", ".template")


def snapshot(folder: Path | None) -> bytes:
    """Without what git ignores, and without the files in which keys are usually kept."""
    blobs: dict[str, Blob] = {}
    size = 0
    try:
        for path in _files(folder) if folder else ():
            assert folder
            size += path.lstat().st_size
            if size > MOST_BYTES or len(blobs) >= MOST_FILES:
                raise AgencyError(
                    f"{folder} holds more than {MOST_FILES:,} files or {MOST_BYTES // 2**20} MB. "
                    "Name a smaller folder, or list its data and build output in .gitignore."
                )
            blobs[path.relative_to(folder).as_posix()] = _blob(path)
    except (OSError, pygit2.GitError) as error:
        raise AgencyError(f"Cannot read {folder}: {error}.") from None
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        write_tar(tar, blobs)
    return packed.getvalue()


def _blob(path: Path) -> Blob:
    if path.is_symlink():
        return Blob(os.fsencode(path.readlink()), LINK)
    return Blob(path.read_bytes(), EXECUTABLE if path.stat().st_mode & stat.S_IXUSR else PLAIN)


def _files(folder: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        repository = _repository(folder, scratch)
        root = Path(repository.workdir)
        tracked = {root / entry.path for entry in repository.index}
        tracked |= {parent for path in tracked for parent in path.parents}

        def walk(parent: Path) -> Iterator[Path]:
            for path in sorted(parent.iterdir()):
                name = path.relative_to(root).as_posix()
                if _is_private(path.name) or not name.isprintable():
                    continue
                ignored = _CLUTTER.fullmatch(path.name) or repository.path_is_ignored(name)
                if ignored and path not in tracked:
                    continue
                if path.is_symlink() or path.is_file():
                    yield path
                elif path.is_dir():
                    yield from walk(path)

        yield from walk(folder)


def _repository(folder: Path, scratch: str) -> pygit2.Repository:
    """The folder's own, or else an empty one that reads its .gitignore files."""
    if found := pygit2.discover_repository(str(folder)):
        own = pygit2.Repository(found)
        place = own.workdir and os.path.relpath(folder, own.workdir)
        if place == "." or (place and not own.path_is_ignored(place)):
            return own
    repository = pygit2.init_repository(scratch, bare=True)
    repository.workdir = str(folder)
    return repository


def _is_private(name: str) -> bool:
    return name in _PRIVATE or (name.startswith(".env.") and not name.endswith(_SAMPLES))
