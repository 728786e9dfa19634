"""Files for a job, streamed to disk and then kept in Postgres, where any web process finds them."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import File, FormParser, parse_options_header
from starlette.requests import ClientDisconnect

from agency.documents.limits import FILE_BYTES, MEGABYTE
from agency.errors import AgencyError
from agency.jobs.submitting import uploads
from agency.jobs.submitting.files import is_clutter
from agency.web.access import Backend, Operator
from agency.web.names import Names, relative
from agency.web.refusal import Refusal

MOST_FILES = 10_000
FORM = "multipart/form-data"
_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_BODY = {"content": {FORM: {"schema": {"type": "object", "properties": {"files": _FILES}}}}}

router = APIRouter(prefix="/api", tags=["jobs"])


class Upload(BaseModel):
    upload: str = Field(description="Give it as `upload` or `references`, within a day.")
    files: list[str] = Field(description="The names that results and citations will use.")
    skipped: list[str] = Field(description="Hidden files, and what file managers leave behind.")


@router.post(
    "/uploads",
    status_code=201,
    openapi_extra={"requestBody": _BODY},
    max_body_size=2**63,  # The limit is a setting, so it is kept below.
)
async def upload(_: Operator, request: Request, system: Backend) -> Upload:
    """A file's name may have folders in it. The same files always give the same id."""
    with TemporaryDirectory(prefix="agency-upload-") as scratch:
        received = _Received(Path(scratch))
        try:
            await _read(request, received, system.settings.upload_megabytes)
        except (FormParserError, ClientDisconnect):
            raise AgencyError(f"The upload is not whole, valid {FORM}. Send it again.") from None
        if not received.files:
            raise AgencyError("The upload has no files, or only hidden ones. Add a document.")
        kept = await run_in_threadpool(uploads.keep, system, received.files)
    return Upload(upload=kept, files=list(received.files), skipped=received.skipped)


class _Received:
    def __init__(self, folder: Path) -> None:
        self.files: dict[str, Path] = {}
        self.skipped: list[str] = []
        self._folder, self._names = folder, Names()

    def add(self, file: File) -> None:
        with file.file_object as content:
            name, count = relative(file.file_name or b""), len(self.files) + len(self.skipped)
            if count == MOST_FILES:
                raise _too_large(f"An upload may have {MOST_FILES:,} files")
            if file.size > FILE_BYTES:
                raise _too_large(f"{name} is over {FILE_BYTES // MEGABYTE} MB, a file's limit")
            # A form's empty file field arrives as a file with no name and no content.
            if any(map(is_clutter, name.parts)) or not (file.file_name or file.size):
                self.skipped.append(str(name))
                return
            path = self.files[self._names.take(name)] = self._folder / str(count)
            content.seek(0)
            with path.open("wb") as copy:
                shutil.copyfileobj(content, copy)


async def _read(request: Request, received: _Received, megabytes: int) -> None:
    too_large = _too_large(f"An upload may have {megabytes:,} MB (AGENCY_UPLOAD_MEGABYTES)")
    if int(request.headers.get("Content-Length", 0)) > megabytes * MEGABYTE:
        raise too_large
    kind, options = parse_options_header(request.headers.get("Content-Type"))
    if kind != FORM.encode():
        raise Refusal(415, "not_a_form", f"Send the files as {FORM}.")
    ends: list[None] = []
    parser = FormParser(
        FORM, None, received.add, lambda: ends.append(None), options.get(b"boundary")
    )
    async for chunk in request.stream():
        if parser.bytes_received + len(chunk) > megabytes * MEGABYTE:
            raise too_large
        await run_in_threadpool(parser.write, chunk)
    if not ends:
        raise FormParserError


def _too_large(limit: str) -> Refusal:
    return Refusal(413, "too_large", f"{limit}. Divide it, or use the command line.")
