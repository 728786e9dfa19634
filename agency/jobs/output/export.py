"""Write a job's results to a folder: a note for each input, and `results.jsonl`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import orjson

from agency.drafts import drafted
from agency.errors import AgencyError
from agency.jobs.endings import COMMIT_LAG, PAGE, Endings
from agency.jobs.output import changes, markdown, overview, results, spreadsheet
from agency.jobs.output.destination import (
    CHANGES,
    LISTING,
    OVERVIEW,
    PATCH,
    SPREADSHEETS,
    check_no_input_is_overwritten,
    check_outside_repository,
    check_writable,
    holds_inputs,
    note_path,
    revision_paths,
)
from agency.jobs.output.results import Result, tool_file
from agency.jobs.paging import pages
from agency.jobs.system import System
from agency.store import exports, jobs
from agency.store.inputs import Input
from agency.store.jobs import Folders, Job
from agency.teams.field_tree import field_tree
from agency.teams.team import Team


class Export:
    def __init__(self, system: System, job: Job, out: Path | None = None) -> None:
        self._system = system
        self._job = job
        stored = system.do(jobs.folders, job.id)
        self.folders = Folders(stored.root, out.absolute() if out else stored.out)
        check_writable(self.folders.out)
        if self.folders != stored:
            check_outside_repository(job.setup.team, self.folders)
            if holds_inputs(self.folders.out, (path.parent for path in self._paths())):
                check_no_input_is_overwritten(self.folders, list(self._paths()))
        self.changes: changes.Changes | None = None
        self.overview: Result | None = None
        self._endings = Endings(system, job.id)

    def news(self) -> Iterator[Result]:
        """Write the notes of the inputs that have ended since the last time."""
        for ended in self._endings.news():
            yield from self._write_notes(ended)

    def everything(self) -> None:
        team, out = self._job.setup.team, self.folders.out
        names = [LISTING, *(SPREADSHEETS if team.output else ())]
        as_of = self._system.do(exports.moment, self._job.id, COMMIT_LAG)
        with _explained():
            out.mkdir(parents=True, exist_ok=True)
            with ExitStack() as drafts:
                self._write_listings(*(drafts.enter_context(drafted(out / n)) for n in names))
            self._write_changes(out / CHANGES)
            self.overview = self._system.do(overview.load, self._job)
            if self.overview:
                self._write_note(self.overview, out / f"{OVERVIEW}.md")
                listing = orjson.dumps(self.overview.as_json(team, out))
                (out / f"{OVERVIEW}.json").write_bytes(listing + b"\n")
        self._system.do(exports.record, self._job.id, as_of)

    def _write_listings(self, listing: Path, *tables: Path) -> None:
        team, out = self._job.setup.team, self.folders.out
        with listing.open("wb") as lines, ExitStack() as stack:
            add_row = None
            if team.output:
                sheets = spreadsheet.spreadsheets(field_tree(team.output), tables)
                add_row = stack.enter_context(sheets)
            for listed in self._pages():
                for result in self._write_notes(listed):
                    lines.write(orjson.dumps(result.as_json(self._team_of(result), out)) + b"\n")
                    if add_row:
                        add_row(result)

    def _write_changes(self, path: Path) -> None:
        with drafted(path) as draft:
            self.changes = self._system.do(changes.write, self._job, self.folders.root, draft)
        if not self.changes:  # Nor may one that another job left pass for this job's.
            path.unlink(missing_ok=True)

    def _paths(self) -> Iterator[Path]:
        return (each.path for listed in self._pages() for each in listed)

    def _team_of(self, result: Result) -> Team:
        return self._job.arm(result.input.canary).setup.team

    def _pages(self) -> Iterator[list[Input]]:
        return pages(self._system, self._job.id, PAGE)

    def _write_notes(self, listed: Sequence[Input]) -> list[Result]:
        found = self._system.do(results.load, self._job, listed)
        with _explained():
            for result in found:
                self._write_note(result, note_path(self.folders, result.input.path))
        return found

    def _write_note(self, result: Result, path: Path) -> None:
        team, out = self._team_of(result), self.folders.out
        if result.note:
            files = {out / tool_file(name): text for name, text in result.tool_results.items()}
            if result.revision:
                files |= zip(revision_paths(path, result.input.path), result.revision, strict=True)
            if result.delivery:
                files[out / PATCH] = result.delivery.patch
            if not team.output:
                files[path] = markdown.render(team, result)
            for file, text in files.items():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text, "utf-8", newline="")
        elif (result.error or self._job.setup.earlier) and path.is_file():
            patch = [out / PATCH] * team.builds_software
            for file in (path, *revision_paths(path, result.input.path), *patch):
                file.unlink(missing_ok=True)  # It shows a result that has since been withdrawn.


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AgencyError(
            f"Cannot write {error.filename or 'the results'}: {error.strerror}. They are safe in "
            "the database: `agency export JOB --out DIR` writes them elsewhere."
        ) from None
