"""Where a job's results go, and the checks that writing them harms nothing of the user's."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from agency.errors import AgencyError
from agency.store.jobs import Folders
from agency.teams.team import Team

LISTING = "results.jsonl"
OVERVIEW = "_overview"
CHANGES = "_changes.jsonl"
SPREADSHEETS = ("results.csv", "results.xlsx")
PATCH = "changes.patch"
_WHOLE_JOB = (LISTING, f"{OVERVIEW}.md", f"{OVERVIEW}.json", CHANGES, *SPREADSHEETS)
LONGEST_NAME = 240


def note_path(folders: Folders, source: Path) -> Path:
    """The source's suffix stays in the name, so that a.pdf and a.docx do not share a note."""
    path = folders.out / source.relative_to(folders.root)
    name = os.fsencode(path.name)
    if len(name) > LONGEST_NAME:
        return path.with_name(f"{path.name[:50]}-{hashlib.sha256(name).hexdigest()[:8]}.md")
    return path.with_name(f"{path.name}.md")


def check_writable(out: Path) -> None:
    existing = next(folder for folder in (out, *out.absolute().parents) if os.path.lexists(folder))
    if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
        raise AgencyError(
            f"Cannot write to {out}: {existing} is not a folder open to you. Name another."
        )


def check_outside_repository(team: Team, folders: Folders) -> None:
    has_repository = team.builds_software and folders.root != folders.root.parent
    if has_repository and folders.out.resolve().is_relative_to(folders.root):
        raise AgencyError(f"{folders.root} is never changed, so choose an --out outside it.")


def revision_paths(note: Path, source: Path) -> tuple[Path, Path]:
    """Of the revised text and of the diff."""
    suffix = source.suffix if source.suffix in (".md", ".rst") else ".txt"
    return note.with_suffix(f".revised{suffix}"), note.with_suffix(".diff")


def holds_inputs(out: Path, folders: Iterable[Path]) -> bool:
    real = out.resolve()
    return any(folder.resolve().is_relative_to(real) for folder in set(folders))


def check_no_input_is_overwritten(
    folders: Folders, paths: Sequence[Path], others: Sequence[Path] = ()
) -> None:
    """`others` are files that the job reads, but that get no note."""
    if not holds_inputs(folders.out, (path.parent for path in chain(paths, others))):
        return
    resolved = Folders(folders.root, folders.out.resolve())
    written = {resolved.out / name for name in _WHOLE_JOB}
    for path in paths:
        note = note_path(resolved, path)
        written |= {note, *revision_paths(note, path)}
    if lost := written.intersection(path.resolve() for path in chain(paths, others)):
        raise AgencyError(f"A result would overwrite the input {min(lost)}. Choose another --out.")
