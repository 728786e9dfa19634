"""What roles hand each other: notes made of cited points, and comments on them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

MOST_SPANS = 6
"""That a merged point cites."""
FROM_A_TOOL = "tool:"
"""Starts the source of a passage that is not from one of the job's documents."""
SCEPTIC = "the sceptic"
"""The author of a refutation, and the step of the card that makes it. No role has such a name."""


@dataclass(frozen=True, slots=True)
class Passage:
    """A quote from outside the input: another of the job's documents, or what a tool returned."""

    source: str
    start: int
    end: int
    page: int | None
    text: str
    unsure: bool = False
    """Whether OCR may have misread it."""


Cite = int | Passage
"""A number is an index into the input's own spans."""


def in_order(cites: Iterable[Cite]) -> list[Cite]:
    """Without repeats, and with the input's own spans first."""
    return sorted(set(cites), key=lambda c: ("", c) if isinstance(c, int) else (c.source, c.start))


@dataclass(frozen=True, slots=True)
class Point:
    section: str
    text: str
    spans: list[Cite]
    origins: list[int] = field(default_factory=list)
    """For a merged point, the cards that it came from."""
    doubt: str | None = None
    """Why the point is only an unconfirmed assumption."""
    details: dict[str, Any] | None = None

    @property
    def own_spans(self) -> list[int]:
        return [span for span in self.spans if isinstance(span, int)]


@dataclass(frozen=True, slots=True)
class Comment:
    by: str
    text: str
    point: int | None = None
    """An index into the note's points, or None for the note as a whole."""
    blames: list[int] = field(default_factory=list)
    """The cards at fault, where that is not the card under review."""


@dataclass(frozen=True, slots=True)
class Note:
    points: list[Point]
    why: str
    objections: list[str] = field(default_factory=list)
    """What stands against the whole note. A note that passes with any needs a human."""
    gaps: list[str] = field(default_factory=list)
    """The parts of the input that the note does not cover, and why."""
    review: str = ""
    """The reviewer's last word on it."""

    def confirmed(self) -> list[tuple[int, Point]]:
        return [(index, point) for index, point in enumerate(self.points) if not point.doubt]

    def doubted(self, comments: list[Comment]) -> "Note":
        """This note with the comments standing against it."""
        points = list(self.points)
        for comment in comments:
            if comment.point is not None:
                points[comment.point] = replace(points[comment.point], doubt=comment.text)
        objections = [comment.text for comment in comments if comment.point is None]
        return replace(self, points=points, objections=self.objections + objections)

    def approved(self) -> "Note":
        return replace(self, points=[replace(p, doubt=None) for p in self.points], objections=[])

    def merit(self) -> tuple[bool, int, int]:
        """Greater is better: something to show, then few faults, then many sound points."""
        sound = len(self.confirmed())
        return sound > 0, sound - len(self.points) - len(self.objections), sound


@dataclass(frozen=True, slots=True)
class ToolRun:
    """Saved once as an intent, before the tool runs, and again with what it gave."""

    tool: str
    arguments: dict[str, Any]
    found_before: list[Point] = field(default_factory=list)
    """What the role had noted when it asked. It stands in for results that no longer fit."""
    done: bool = False
    failed: bool = False
    counts: bool = True
    """Towards the cap on calls, which a human's answer lifts."""
    passages: list[Passage] = field(default_factory=list)
    text: str = ""
    """The text that the passages stand in, where that is not one of the job's documents."""
    remark: str = ""
    """An error, or what was left out."""
