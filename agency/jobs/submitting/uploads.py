"""Jobs whose files were uploaded. Postgres holds those, and each use unpacks a scratch copy."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection

from agency.errors import AgencyError
from agency.jobs.submitting.files import File
from agency.jobs.submitting.order import Order
from agency.jobs.system import System
from agency.store import inputs
from agency.store import library as stored_library
from agency.store.web import uploads

ROOT = Path("/dev/null/uploads")
"""Under which a job lists its uploaded files. No real file can lie there."""


@dataclass(frozen=True)
class Copy:
    folder: Path

    def of(self, upload: str | None) -> list[str]:
        """As a Submission names files."""
        return [str(self.folder / upload)] if upload else []

    def located(self, listed: Path) -> Path:
        return self.folder / listed.relative_to(ROOT) if listed.is_relative_to(ROOT) else listed

    def lasting(self, order: Order) -> Order:
        """The order with names and paths that outlive this copy."""

        def listed(file: File) -> File:
            if not file.path.is_relative_to(self.folder):
                return file  # A goal.
            below = file.path.relative_to(self.folder)
            return File("/".join(below.parts[1:]), ROOT / below)

        return replace(
            order,
            inputs=list(map(listed, order.inputs)),
            library=list(map(listed, order.library)),
            files=list(map(listed, order.files)),
        )


def keep(system: System, files: Mapping[str, Path]) -> str:
    """The id of an upload follows from its names and contents, so a repeat gets the same one."""
    names, digest = sorted(files), hashlib.sha256()
    for name in names:
        with files[name].open("rb") as content:
            digest.update(name.encode() + b"\0" + hashlib.file_digest(content, "sha256").digest())
    upload = digest.hexdigest()[:32]

    def pieces() -> Iterator[tuple[str, bytes]]:
        for name in names:
            with files[name].open("rb") as content:
                yield name, content.read(uploads.BATCH_BYTES)  # Even of an empty file.
                while piece := content.read(uploads.BATCH_BYTES):
                    yield name, piece

    system.do(lambda db: uploads.add(db, upload, pieces()))
    system.do(uploads.drop_unused)
    return upload


@contextmanager
def unpacked(system: System, *ids: str | None) -> Iterator[Copy]:
    with TemporaryDirectory(prefix="agency-upload-") as scratch:
        for upload in set(filter(None, ids)):
            count = 0
            while batch := system.do(uploads.pieces, upload, count):
                count += len(batch)
                for name, content in batch:
                    path = Path(scratch, upload, name)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("ab") as file:
                        file.write(content)
            if not count:
                raise AgencyError(f"There is no upload {upload!r} now. Upload the files again.")
        yield Copy(Path(scratch))


@contextmanager
def whereabouts(system: System, job_id: str) -> Iterator[Callable[[Path], Path]]:
    """Where each of a job's listed files can be read."""
    claim = system.do(uploads.of_job, job_id)
    if claim and system.do(_lacks_files, job_id):
        with unpacked(system, claim.upload, claim.reference) as copy:
            yield copy.located
    else:
        yield Path


def _lacks_files(db: Connection, job_id: str) -> bool:
    return bool(inputs.page(db, job_id, -1, 1, "unsent") or stored_library.unsent(db, job_id, 1))
