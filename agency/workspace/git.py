"""Diffs and merges, by libgit2 in a scratch repository that holds only the files concerned."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode, MergeFlag

from agency.flow.software.work import Files
from agency.workspace.repository import Repository

_SIGNATURE = pygit2.Signature("Agency", "agency@localhost", 0)


class Version(NamedTuple):
    files: Files
    parents: list[int]


class Merged(NamedTuple):
    files: Files
    """With markers in the files that conflict."""
    conflicts: list[str]
    merged: list[int]
    """The versions that went in. Merging stops at the first that conflicts."""


class _Scratch:
    def __init__(self, folder: str, repository: Repository, paths: set[str]) -> None:
        self.git = pygit2.init_repository(folder, bare=True)
        self.repository, self.paths = repository, paths

    def tree(self, files: Files) -> pygit2.Oid:
        index, blobs = pygit2.Index(), self.repository.tree(files)
        for path in self.paths & blobs.keys():
            content, mode = blobs[path]
            index.add(pygit2.IndexEntry(path, self.git.create_blob(content), FileMode(mode)))
        return index.write_tree(self.git)

    def commit(self, files: Files, parents: Sequence[pygit2.Oid]) -> pygit2.Oid:
        return self.git.create_commit(None, _SIGNATURE, _SIGNATURE, "", self.tree(files), parents)

    def text(self, entry: pygit2.IndexEntry) -> str:
        return self.git[entry.id].read_raw().decode()

    def merge(self, ours: pygit2.Oid, theirs: pygit2.Oid) -> tuple[Files, list[str]]:
        index = self.git.merge_commits(ours, theirs, flags=MergeFlag(0))
        files: Files = dict.fromkeys(self.paths)
        files |= {str(entry.path): self.text(entry) for entry in index}
        conflicts = []
        for ancestor, one, other in index.conflicts or ():
            if side := one or other:
                conflicts.append(side.path)
                files[side.path] = self.text(side)
            if one and other:
                marked = self.git.merge_file_from_index(ancestor, one, other, use_deprecated=False)
                files[one.path] = marked.contents
        return self.repository.differing(files), conflicts


@contextmanager
def _scratch(repository: Repository, *versions: Files) -> Iterator[_Scratch]:
    with tempfile.TemporaryDirectory(prefix="agency-git-") as folder:
        yield _Scratch(folder, repository, {path for files in versions for path in files})


def diff(repository: Repository, before: Files, after: Files) -> str:
    with _scratch(repository, before, after) as scratch:
        old, new = (scratch.git[scratch.tree(files)].peel(pygit2.Tree) for files in (before, after))
        return old.diff_to_tree(new).patch or ""


def removed_lines(patch: str) -> int:
    return pygit2.Diff.parse_diff(patch).stats.deletions if patch else 0


def merge(repository: Repository, versions: Mapping[int, Version], heads: list[int]) -> Merged:
    """`versions` holds the heads with all their ancestors."""
    with _scratch(repository, *(each.files for each in versions.values())) as scratch:
        root = scratch.commit({}, [])
        commits: dict[int, pygit2.Oid] = {}

        def commit(id: int) -> pygit2.Oid:
            if id not in commits:
                files, parents = versions[id]
                commits[id] = scratch.commit(files, list(map(commit, parents)) or [root])
            return commits[id]

        # The newest first: a card that settles a conflict is newer than both its sides.
        ours, result = root, Merged({}, [], [])
        for head in sorted(heads, reverse=True):
            result = Merged(*scratch.merge(ours, commit(head)), [*result.merged, head])
            if result.conflicts:
                break
            ours = scratch.commit(result.files, [ours, commit(head)])
        return result
