"""Files that commands read or write themselves, outside any job."""

import asyncio
from contextlib import closing
from pathlib import Path

from agency.documents import Document, Readers, load_file
from agency.drafts import drafted
from agency.errors import AgencyError
from agency.jobs.submitting import rows


def read_document(file: Path) -> Document:
    """As a job would read it. Raises Unreadable."""
    is_row = rows.split(file)
    name, content = ("row.txt", rows.load_row(file)) if is_row else (file.name, load_file(file))
    with closing(Readers()) as readers:
        return asyncio.run(readers.read(name, content))


def check_can_write(*files: Path | None) -> None:
    """For reports, which would otherwise fail only once their run has been paid for."""
    from agency.jobs.output.destination import check_writable

    for file in filter(None, files):
        if file.is_dir():
            raise AgencyError(f"{file} is a folder. Name a file.")
        check_writable(file.parent)


def write_whole(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with drafted(file) as draft:
            draft.write_text(text, "utf-8")
    except OSError as error:
        raise AgencyError(f"Cannot write {file}: {error.strerror}. Name another file.") from None
