"""What roles hand each other: notes made of cited points, and comments on them."""

from dataclasses import dataclass, field, replace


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


@dataclass(frozen=True, slots=True)
class Point:
    section: str
    text: str
    spans: list[int]
    """Indexes into the input's spans."""
    origins: list[int] = field(default_factory=list)
    """For a merged point, the cards that it came from."""
    doubt: str | None = None
    """Why the point is only an unconfirmed assumption."""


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
    """Comments on the whole note that still stand."""
    gaps: list[str] = field(default_factory=list)
    """The parts of the input that the note does not cover, and why."""

    def confirmed(self) -> list[tuple[int, Point]]:
        return [(index, point) for index, point in enumerate(self.points) if not point.doubt]

    def doubted(self, comments: list[Comment]) -> "Note":
        """This note with the comments standing against it."""
        points = list(self.points)
        for comment in comments:
            if comment.point is not None:
                points[comment.point] = replace(points[comment.point], doubt=comment.text)
        objections = [comment.text for comment in comments if comment.point is None]
        return replace(self, points=points, objections=objections)

    def approved(self) -> "Note":
        return replace(self, points=[replace(p, doubt=None) for p in self.points], objections=[])

    def merit(self) -> tuple[bool, int, int]:
        """Greater is better: something to show, then few faults, then many sound points."""
        sound = len(self.confirmed())
        return sound > 0, sound - len(self.points) - len(self.objections), sound
