"""Reading one of the job's documents. It comes from the database, never from a disk."""

from difflib import get_close_matches

from sqlalchemy import Connection

from agency.flow.tools import ToolSpec
from agency.store import documents, library
from agency.tools.found import Found, page_from, passage, plain
from agency.tools.tool import OFFSET, TEXT, Call, Tool, ToolError, arguments


class Read(Tool):
    def describe(self) -> ToolSpec:
        return ToolSpec(
            description="Read one of the job's documents by its name, from a character offset.",
            arguments=arguments({"file": TEXT}, {"start": OFFSET}),
            only_reads=True,
        )

    async def run(self, call: Call) -> Found:
        return await call.store(lambda db: _read(db, call))


def _read(db: Connection, call: Call) -> Found:
    name = call.arguments["file"]
    if "\0" in name or not (entry := library.named(db, call.job_id, name)):
        wanted = plain(name)[:200]
        nearest = get_close_matches(wanted, library.names(db, call.job_id), cutoff=0)
        advice = f"The nearest names are: {', '.join(nearest)}" if nearest else "It has none"
        raise ToolError(f"The job has no file named {wanted}. {advice}.")
    if not (document := documents.read(db, entry.document)):
        raise ToolError(f"{name} cannot be read. {entry.problem or 'It has not been sent yet.'}")
    passages = (passage(name, document, span) for span in range(len(document.spans)))
    found = page_from(
        call.arguments.get("start", 0), passages, len(document.text), call.most_tokens
    )
    return found.remarking(f"Part of the file is unread: {entry.problem}" if entry.problem else "")


PLUGIN = Read
