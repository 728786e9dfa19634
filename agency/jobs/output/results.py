"""An input's result as users get it. Quotes are copied from the document here."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from textwrap import shorten
from typing import Any

from sqlalchemy import Connection

from agency.documents import Document
from agency.flow.cards import Card, State
from agency.flow.notes import FROM_A_TOOL, Cite, Note, Passage, Point
from agency.flow.software.work import SOURCES, Work
from agency.jobs.output.extracted import Extracted
from agency.jobs.output.revised_text import Revision, location, revise
from agency.store import cards, documents, ledger, library
from agency.store.database import allow_slow_work
from agency.store.inputs import Input
from agency.store.jobs import Job
from agency.store.ledger import Totals
from agency.store.reruns import carryovers
from agency.teams.field_tree import field_tree
from agency.teams.team import Team

ASSUMPTIONS = "assumptions"
MOST_PROBLEMS = 20
LONGEST_TITLE = 200


@dataclass
class Result:
    input: Input
    totals: Totals
    error: dict[str, str] | None
    card: str | None = None
    """The card from which `agency trace` tells the input's story."""
    warnings: list[str] = field(default_factory=list)
    document: Document | None = None
    note: Note | None = None
    title: str = ""
    revision: Revision | None = None
    extracted: Extracted | None = None
    delivery: Work | None = None
    tool_results: dict[str, str] = field(default_factory=dict)
    """By source, the whole text of those that are cited."""

    @property
    def status(self) -> str:
        return "pending" if self.input.is_open else self.input.status

    def sections(self, team: Team) -> dict[str, list[Point]]:
        """Confirmed points by section, and the others under ASSUMPTIONS."""
        found: dict[str, list[Point]] = {name: [] for name in (*team.sections, ASSUMPTIONS)}
        for point in self.note.points if self.note else ():
            found.setdefault(ASSUMPTIONS if point.doubt else point.section, []).append(point)
        return found

    def passage(self, cite: Cite) -> Passage:
        if isinstance(cite, Passage):
            return cite
        assert self.document
        return Passage(self.input.name, *self.document.spans[cite], self.document.quote(cite))

    def as_json(self, team: Team, out: Path) -> dict[str, Any]:
        output, cited = self._output(team)
        fields = self.extracted.statuses() if self.extracted else None
        return {
            "input": self.input.name,
            "status": self.status,
            "output": output if self.note else None,
            "warnings": self.warnings,
            "error": self.error,
            "rounds": self.totals.rounds,
            "tokens": self.totals.tokens,
            "citations": [each for at, point in cited for each in self.citations(at, point, out)],
            "card": self.card,
            "version": team.version or None,
        } | ({"fields": fields} if team.output else {})

    def _output(self, team: Team) -> tuple[dict[str, Any], list[tuple[str, Point]]]:
        """With the points in it, by JSON Pointer."""
        if self.extracted:
            return self.extracted.output, self.extracted.delivered()
        sections = self.sections(team)
        output = {name: list(map(self._item, points)) for name, points in sections.items()}
        revised = self.revision._asdict() if self.revision else {}
        revised |= _code(self.delivery) if self.delivery else {}
        cited = [(f"/{name}/{n}", p) for name in sections for n, p in enumerate(sections[name])]
        return {"title": self.title, **output, **revised}, cited

    def citations(self, at: str, point: Point, out: Path) -> Iterator[dict[str, Any]]:
        for passage in map(self.passage, point.spans):
            saved = passage.source in self.tool_results
            yield {
                "at": at,
                "source": str(out / tool_file(passage.source)) if saved else passage.source,
                "page": passage.page,
                "start": passage.start,
                "end": passage.end,
                "quote": passage.text,
            }

    def _item(self, point: Point) -> str | dict[str, Any]:
        if not point.details:
            return point.text
        assert self.document
        return {"text": point.text, **point.details, "location": location(self.document, point)}


def _code(work: Work) -> dict[str, Any]:
    assert work.report
    counts = {"tests_passed": work.report.passed, "tests_failed": len(work.report.failures)}
    return {"patch": work.patch, "fingerprint": work.fingerprint} | counts


def tool_file(source: str) -> PurePath:
    """Where, among the results, a tool's result is kept."""
    return PurePath("sources", f"{source.removeprefix(FROM_A_TOOL)}.txt")


def load(db: Connection, job: Job, listed: Sequence[Input]) -> list[Result]:
    ids = [each.id for each in listed]
    totals = ledger.totals(db, ids)
    own = defaultdict(list)
    for card in cards.of_inputs(db, ids, notable_only=not job.setup.tools):
        own[card.input_id].append(card)
    wanted = {each.document for each in listed if each.document and _has_output(each)}
    stored = documents.load(db, wanted, most_bytes=0)
    problems, told = _library_problems(db, job), carryovers.of_inputs(db, job.id, ids)
    if any(section.style == "edits" for section in job.setup.team.sections.values()):
        allow_slow_work(db)  # A long text's diff takes half a second.
    results = [Result(each, totals.get(each.id, Totals()), each.error) for each in listed]
    for result in results:
        document = stored.get(result.input.document or "")
        if isinstance(document, Document) and _has_output(result.input):
            result.document, result.warnings = document, document.warnings + problems
        _fill_in(result, job.arm(result.input.canary).setup.team, own[result.input.id])
        if result.note and (notices := told.get(result.input.id)):
            result.warnings += [*notices.left_out.values(), *notices.carried.values()]
    return results


def _has_output(listed: Input) -> bool:
    return listed.status in ("done", "needs_human")


def _library_problems(db: Connection, job: Job) -> list[str]:
    problems = library.overview(db, job.id).problems if job.setup.tools else []
    told = [f"Not fully searched: {problem}" for problem in problems[:MOST_PROBLEMS]]
    others = len(problems) - len(told)
    return told + [f"Not fully searched: {others:,} more files."] * bool(others)


def _fill_in(result: Result, team: Team, own: list[Card]) -> None:
    listed, document = result.input, result.document
    final = next((card for card in own if card.final), None)
    result.card = final.name if final else None
    if final and listed.status == "failed":
        result.error = result.error or _error(final)
    if not (final and _has_output(listed)):
        return

    waiting = [card for card in own if card.needs_human]
    if final.result and final.is_delivered and document:
        result.note, result.revision = (
            final.result,
            revise(team, listed.name, document, final.result),
        )
        result.warnings += final.result.gaps
        if team.output:
            result.extracted = Extracted(field_tree(team.output), final.result)
            told = " ".join(card.reason or "" for card in waiting)
            result.warnings += [each for each in result.extracted.warnings if each not in told]
        result.tool_results = _cited_tool_results(final.result, own)
        untitled = listed.name if team.works_on == "goal" else PurePath(listed.name).name
        result.title = (team.works_on == "documents" and document.title) or untitled
        if final.work:
            result.delivery, result.tool_results = final.work, {SOURCES: final.work.sources}
            result.title = shorten(listed.name.partition("\n")[0], LONGEST_TITLE, placeholder="...")
    else:
        result.error = next((_error(c) for c in waiting if c.state == State.WAITING_HUMAN), None)
    shown_already = ("gap", "unread_content", "skipped_by_planner")
    result.warnings += [f"{c.name}: {c.reason}" for c in waiting if c.code not in shown_already]


def _cited_tool_results(note: Note, own: list[Card]) -> dict[str, str]:
    cited = {cite.source for p in note.points for cite in p.spans if isinstance(cite, Passage)}
    return {source: text for source, text in tool_results(own).items() if source in cited}


def tool_results(own: list[Card]) -> dict[str, str]:
    """By source, the texts that an input's cards may cite and that are no document of the job."""
    runs = (run for card in own for run in card.runs if run.text and run.passages)
    delivered = [(SOURCES, card.work.sources) for card in own if card.final and card.work]
    return dict([(run.passages[0].source, run.text) for run in runs] + delivered)


def _error(card: Card) -> dict[str, str]:
    return {"code": card.code or "failed", "message": card.reason or ""}
