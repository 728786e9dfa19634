"""A snapshot in memory, seen through a card's changes."""

import io
import os
import tarfile
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from agency.flow.software.work import Files

PLAIN, EXECUTABLE, LINK = 0o100644, 0o100755, 0o120000
LONGEST_PATH = 200


class Blob(NamedTuple):
    content: bytes
    mode: int = PLAIN

    @property
    def text(self) -> str | None:
        """None for what a role cannot edit: a link, a binary file, or text that is not UTF-8."""
        try:
            return None if self.mode == LINK or b"\0" in self.content else self.content.decode()
        except UnicodeDecodeError:
            return None


class Repository:
    def __init__(self, id: str, packed: bytes) -> None:
        self.id = id
        self.blobs: dict[str, Blob] = {}
        with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
            for member in tar:
                file = None if member.issym() else tar.extractfile(member)
                self.blobs[member.name] = (
                    Blob(file.read(), PLAIN & ~0o777 | member.mode)
                    if file
                    else Blob(os.fsencode(member.linkname), LINK)
                )

    def tree(self, files: Mapping[str, str | None]) -> dict[str, Blob]:
        tree = dict(self.blobs)
        for path, text in files.items():
            before = tree.pop(path, None)
            if text is not None:
                tree[path] = Blob(text.encode(), before.mode if before else PLAIN)
        return tree

    def differing(self, files: Files) -> Files:
        """Less what is as it was, so that equal code has equal fingerprints."""
        return {
            path: text
            for path, text in files.items()
            if text != (self.blobs[path].text if path in self.blobs else None)
        }


def path_fault(path: str, tree: Mapping[str, Blob]) -> str | None:
    """Why a role cannot write there."""
    parts = path.split("/")
    if (
        len(path.encode()) > LONGEST_PATH
        or not path.isprintable()
        or "\\" in path
        or any(part.strip().lower() in ("", ".", "..", ".git") for part in parts)
    ):
        return "is not a plain path inside the repository"
    if any(str(parent) in tree for parent in PurePosixPath(path).parents):
        return "lies below a file or a link"
    if any(other.startswith(f"{path}/") for other in tree):
        return "is a folder"
    if path in tree and tree[path].text is None:
        return "is not a UTF-8 text file"
    return None


def write_tar(tar: tarfile.TarFile, blobs: Mapping[str, Blob]) -> None:
    for path, blob in blobs.items():
        member = tarfile.TarInfo(path)
        if blob.mode == LINK:
            member.type, member.linkname = tarfile.SYMTYPE, os.fsdecode(blob.content)
        else:
            member.size, member.mode = len(blob.content), blob.mode & 0o777
        tar.addfile(member, io.BytesIO(blob.content))
