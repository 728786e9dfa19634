"""What a provider is, and what the providers' protocols have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from agency.models.model import Model
from agency.models.request import Reply, Request
from agency.models.tokens import estimate_tokens

WRONG_SHAPE = (LookupError, TypeError, AttributeError)
Content = str | list[dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Provider:
    """One protocol, in which a call is a POST of JSON."""

    address: Callable[[str, str], str]
    """Of a call, from the base URL and the model's name."""
    headers: Callable[[str | None], dict[str, str]]
    """From the key."""
    encode: Callable[[Model, Request], bytes]
    decode: Callable[[Any, Request], Reply]
    """Raises one of WRONG_SHAPE for a body that is not the protocol's."""
    models_address: Callable[[str], str] | None = None
    """Of the server's list of models, from the base URL. `agency doctor` tries the key there."""


def marked(request: Request, system: str, marker: dict[str, Any]) -> tuple[Content, Content]:
    """The system text and the user's, with a cache marker where each lasting prefix ends.

    The first piece may be shared with other cards, and the last with this card's next turn. Those
    between stay apart, because a provider looks for earlier prefixes only at the ends of blocks.
    """
    if request.lasting is None:
        return system, request.user
    instructions = [{"type": "text", "text": system} | marker]
    if not request.lasting:
        return instructions, request.user
    ends = pairwise(dict.fromkeys((0, *request.lasting, len(request.user))))
    marked_ends = (request.lasting[0], request.lasting[-1])
    return instructions, [
        {"type": "text", "text": request.user[start:end]} | (marker if end in marked_ends else {})
        for start, end in ends
    ]


def count(usage: Any, *path: str) -> int:
    """A token count from a provider's usage, or 0 where it is missing or absurd."""
    for name in path:
        usage = usage.get(name) if isinstance(usage, dict) else None
    return int(usage) if isinstance(usage, int | float) and 0 < usage < 2**30 else 0


def guess_prompt_tokens(request: Request) -> int:
    return estimate_tokens(request.system + request.user + request.schema.wire.instruction)


def guess_reply_tokens(written: str, request: Request) -> int:
    return max(1, min(estimate_tokens(written), request.max_tokens))
