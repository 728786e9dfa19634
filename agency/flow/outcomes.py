"""The ways in which one turn on a card can end."""

from dataclasses import dataclass, field

from agency.flow.notes import Comment, Note, ToolRun
from agency.flow.plans import Piece
from agency.flow.software.work import Work


@dataclass(frozen=True, slots=True)
class Planned:
    pieces: list[Piece]
    why: str
    unread: str | None = None
    """What the reader had to leave out of the document, if that calls for a human."""
    by_model: bool = True
    goal: str | None = None
    """For the merge, in place of its role's."""


@dataclass(frozen=True, slots=True)
class Steered:
    redo: dict[str, str]
    """By step, what to do differently. With none, the merge goes ahead."""
    why: str


@dataclass(frozen=True, slots=True)
class Ruled:
    goal: str | None
    """None skips the step."""
    tool: str | None
    why: str


@dataclass(frozen=True, slots=True)
class Requested:
    runs: list[ToolRun]


@dataclass(frozen=True, slots=True)
class Ran:
    index: int
    run: ToolRun


@dataclass(frozen=True, slots=True)
class Wrote:
    note: Note
    faults: list[Comment]
    """What code found wrong with it."""


@dataclass(frozen=True, slots=True)
class Forwarded:
    """Code made the result from earlier ones, so nothing in it needs a review."""

    note: Note


@dataclass(frozen=True, slots=True)
class Reviewed:
    verdict: str
    comments: list[Comment]
    why: str
    upto: int
    """How many of the result's points have now been reviewed."""


@dataclass(frozen=True, slots=True)
class Worked:
    """A stage of a software card has ended, with these facts."""

    work: Work
    why: str
    needs: list[int] = field(default_factory=list)
    """Cards that it has found it must wait for, or that conflict."""
    note: Note | None = None
    """The delivery's report."""


@dataclass(frozen=True, slots=True)
class Split:
    """The card's work does not fit one call. Parts are runs of its spans, or of its needs."""

    parts: list[range]


@dataclass(frozen=True, slots=True)
class TooLong:
    reason: str
    context_tokens: int


@dataclass(frozen=True, slots=True)
class Malformed:
    reason: str


@dataclass(frozen=True, slots=True)
class Errored:
    """A transport error that may be this card's own."""

    reason: str
    wait: float


@dataclass(frozen=True, slots=True)
class Delayed:
    """The provider is busy or down, which uses up no attempts."""

    reason: str
    wait: float


@dataclass(frozen=True, slots=True)
class Starved:
    """The call does not fit under the job's or the month's ceiling."""

    reason: str


@dataclass(frozen=True, slots=True)
class Halted:
    """No call can succeed until the user acts, so the job pauses."""

    reason: str


@dataclass(frozen=True, slots=True)
class Parked:
    code: str
    reason: str


@dataclass(frozen=True, slots=True)
class Failed:
    code: str
    reason: str


Progress = (
    Planned | Steered | Ruled | Requested | Ran | Wrote | Forwarded | Reviewed | Worked | Split
)
Setback = TooLong | Malformed | Errored | Delayed | Starved | Halted | Parked | Failed
Outcome = Progress | Setback
