"""What goes into a call, and the two things that can come out."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from agency.models.model import Usage
from agency.models.replies import ReplySchema
from agency.text import storable

FRAMING_TOKENS = 400
"""Room for a chat template and a provider's own instructions about structured output."""


@dataclass(frozen=True, slots=True)
class Request:
    system: str
    user: str
    schema: ReplySchema
    max_tokens: int
    temperature: float
    lasting: tuple[int, ...] | None = ()
    """The ends of the pieces at the start of `user` that later calls will repeat, after `system`.

    None if they will repeat nothing, so that writing to a provider's cache would only cost more.
    """

    def most_prompt_tokens(self) -> int:
        """An upper bound on the billed prompt: no token is shorter than a byte."""
        text = (self.system + self.user).encode(errors="replace")
        return len(text) + self.schema.wire.most_bytes + FRAMING_TOKENS


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    usage: Usage
    cut_off: bool

    @classmethod
    def refusal(cls, reason: str, usage: Usage) -> Self:
        """A reply that cannot parse, even if the reason quotes JSON."""
        braceless = storable(reason).translate(str.maketrans("{}｛｝", "()()"))
        return cls(f"The model refused: {braceless}", usage, cut_off=True)


class Failure(StrEnum):
    THROTTLED = "throttled"
    """The provider asks for fewer calls."""
    UNAVAILABLE = "unavailable"
    """The provider is down or overloaded."""
    TRANSIENT = "transient"
    """This attempt went wrong, and the next may not."""
    TOO_LONG = "too_long"
    """The prompt was refused as too long, or was cut."""
    ACCOUNT = "account"
    """No call can succeed until the user acts."""
    REJECTED = "rejected"
    """This request itself is refused."""


class CallFailed(Exception):
    def __init__(
        self,
        failure: Failure,
        message: str,
        *,
        retry_after: float | None = None,
        usage: Usage | None = None,
        maybe_billed: bool = False,
        context_tokens: int | None = None,
    ) -> None:
        super().__init__(message)
        self.failure = failure
        self.message = message
        self.retry_after = retry_after
        self.usage = usage
        """What is known to be billed."""
        self.maybe_billed = maybe_billed
        """The request was sent and no readable answer came, so it may have been billed."""
        self.context_tokens = context_tokens
        """The real window, where the failure reveals it."""
