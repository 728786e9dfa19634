"""Points and fields as a page shows them: a claim, and the citations that lead to its source."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, NamedTuple
from urllib.parse import urlencode

from agency.documents import Document
from agency.flow.notes import FROM_A_TOOL, Cite, Point
from agency.jobs.output.revised_text import location
from agency.roles.fields import record, verdicts
from agency.roles.sections import OLD
from agency.teams.parts import Section
from agency.web.console import wording

LONGEST_TIP = 300


class Citation(NamedTuple):
    number: int
    address: str
    """Of the source pane, with the passage marked."""
    tip: str


class Rival(NamedTuple):
    value: Any
    citations: list[Citation]


@dataclass
class Claim:
    text: str | None
    """None for a field that has no value."""
    citations: list[Citation] = field(default_factory=list)
    doubt: str | None = None
    name: str = ""
    """Of a field."""
    badges: list[str] = field(default_factory=list)
    old: str | None = None
    """The words that an edit replaces."""
    details: dict[str, str] = field(default_factory=dict)
    rivals: list[Rival] = field(default_factory=list)


def beyond_doubts(reason: str, points: Iterable[Point]) -> str:
    """What a card's reason says that its points' own doubts do not."""
    for point in points:
        if point.doubt and record.is_value(point):
            reason = reason.replace(verdicts.objection(point), "")
        reason = reason.replace(point.doubt or "", "")
    return reason.strip()


@dataclass(frozen=True)
class Citing:
    """Makes the claims of one input."""

    address: str
    """Of the input's page."""
    document: Document | None
    number_of: Callable[[Cite], int]

    def citations(self, cites: Iterable[Cite], words: str = "") -> list[Citation]:
        """`words` are how the passages write a value."""
        return [self._citation(cite, words[:LONGEST_TIP]) for cite in cites]

    def _citation(self, cite: Cite, words: str) -> Citation:
        if isinstance(cite, int):
            assert self.document
            (start, end, page), quote = self.document.spans[cite], self.document.quote(cite)
            name = ""
        else:
            start, end, page, quote, name = cite.start, cite.end, cite.page, cite.text, cite.source
        short = "a tool's result" if name.startswith(FROM_A_TOOL) else PurePath(name).name
        place = ", ".join(filter(None, (short, f"page {page}" * bool(page))))
        query = urlencode({"name": name, "start": start, "end": end, "words": words})
        tip = f"{place}{': ' * bool(place)}{quote[:LONGEST_TIP]}"
        return Citation(self.number_of(cite), f"{self.address}/source?{query}", tip)

    def point(self, point: Point, section: Section | None) -> Claim:
        claim = Claim(point.text, self.citations(point.spans), point.doubt)
        if point.details and section:
            details = {key: str(value) for key, value in point.details.items()}
            choices = [key for key, each in section.details.items() if isinstance(each, list)]
            claim.badges = [details.pop(key) for key in choices if key in details]
            claim.old, claim.details = details.pop(OLD, None), details
            if self.document and (where := location(self.document, point)):
                claim.badges.append(where)
        return claim

    def value(self, pointer: str, point: Point | None) -> Claim:
        name = record.label(pointer)
        status = record.status(point) if point else record.Status.NOT_FOUND
        badges = [status.value] * (status not in (record.Status.FOUND, record.Status.UNCONFIRMED))
        if not point or (value := record.value_of(point)) is None:
            return Claim(None, name=name, badges=badges)
        own, *rivals = record.candidates(point)
        written = own["original"] not in ("", point.text)
        return Claim(
            wording.value(value),
            self.citations(point.spans, own["original"]),
            point.doubt,
            name,
            badges,
            details={"written as": own["original"]} if written else {},
            rivals=[Rival(r["value"], self.citations(r["spans"], r["original"])) for r in rivals],
        )
