"""An input's result as users get it. Quotes are copied from the document here."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from sqlalchemy import Connection

from agency.documents import Document
from agency.flow.cards import Card, State
from agency.flow.notes import Note, Point
from agency.store import cards, documents, ledger
from agency.store.inputs import Input
from agency.store.ledger import Totals
from agency.teams.team import Team

ASSUMPTIONS = "assumptions"


@dataclass
class Result:
    input: Input
    totals: Totals
    error: dict[str, str] | None
    card: str | None = None
    """The card from which `agency trace` tells the input's story."""
    warnings: list[str] = field(default_factory=list)
    document: Document | None = None
    sections: dict[str, list[Point]] | None = None
    """Confirmed points by section, and the others under ASSUMPTIONS."""

    @property
    def title(self) -> str:
        return (self.document and self.document.title) or PurePath(self.input.name).name

    def as_json(self) -> dict[str, Any]:
        texts = {name: [p.text for p in points] for name, points in (self.sections or {}).items()}
        return {
            "input": self.input.name,
            "status": "pending" if self.input.status == "running" else self.input.status,
            "output": {"title": self.title, **texts} if self.sections else None,
            "warnings": self.warnings,
            "error": self.error,
            "rounds": self.totals.rounds,
            "tokens": self.totals.tokens,
            "citations": list(self._citations()),
            "card": self.card,
        }

    def _citations(self) -> Iterator[dict[str, Any]]:
        for name, points in (self.sections or {}).items():
            for index, point in enumerate(points):
                for span in point.spans:
                    assert self.document
                    start, end, page = self.document.spans[span]
                    yield {
                        "at": f"/{name}/{index}",
                        "source": self.input.name,
                        "page": page,
                        "start": start,
                        "end": end,
                        "quote": self.document.text[start:end],
                    }


def load(db: Connection, team: Team, listed: Sequence[Input]) -> list[Result]:
    ids = [each.id for each in listed]
    totals = ledger.totals(db, ids)
    notable = defaultdict(list)
    for card in cards.of_inputs(db, ids, notable_only=True):
        notable[card.input_id].append(card)
    wanted = {each.document for each in listed if each.document and _has_output(each)}
    stored = documents.load(db, wanted, most_bytes=0)
    return [
        _result(
            team,
            each,
            totals.get(each.id, Totals()),
            notable[each.id],
            stored.get(each.document or ""),
        )
        for each in listed
    ]


def _has_output(listed: Input) -> bool:
    return listed.status in ("done", "needs_human")


def _result(
    team: Team, listed: Input, totals: Totals, notable: list[Card], document: object
) -> Result:
    final = next((card for card in notable if card.final), None)
    result = Result(listed, totals, listed.error, final.name if final else None)
    if final and listed.status == "failed":
        result.error = result.error or _error(final)
    if not (final and _has_output(listed)):
        return result

    waiting = [card for card in notable if card.needs_human]
    if isinstance(document, Document):
        result.document, result.warnings = document, list(document.warnings)
    if final.result and final.state in (State.PASSED, State.DONE):
        result.sections = _sections(team, final.result)
        result.warnings += final.result.gaps
    else:
        result.error = next((_error(c) for c in waiting if c.state == State.WAITING_HUMAN), None)
    shown_already = ("gap", "unread_content")
    result.warnings += [f"{c.name}: {c.reason}" for c in waiting if c.code not in shown_already]
    return result


def _error(card: Card) -> dict[str, str]:
    return {"code": card.code or "failed", "message": card.reason or ""}


def _sections(team: Team, note: Note) -> dict[str, list[Point]]:
    sections: dict[str, list[Point]] = {name: [] for name in (*team.sections, ASSUMPTIONS)}
    for point in note.points:
        sections[ASSUMPTIONS if point.doubt else point.section].append(point)
    return sections
