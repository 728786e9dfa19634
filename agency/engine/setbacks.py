"""What a failed call means for its card: whose fault it is, and how long to wait."""

import random
from collections import defaultdict

from agency.flow.cards import Card
from agency.flow.outcomes import Delayed, Errored, Failed, Halted, Setback, TooLong
from agency.models.model import Model
from agency.models.request import CallFailed, Failure, Request
from agency.models.tokens import estimate_tokens

OUTAGE_CARDS = 3
LONGEST_ERROR_WAIT = 24
LONGEST_OUTAGE_WAIT = 4
"""Both as multiples of the first wait. An outage's end should be noticed soon."""


class Setbacks:
    def __init__(self, first_wait: float) -> None:
        self._first_wait = first_wait
        self._failing: defaultdict[str, set[int]] = defaultdict(set)
        """By URL, the cards with a clean record that have failed since the last answer."""

    def answered(self, model: Model) -> None:
        self._failing.pop(model.url, None)

    def of(
        self, failed: CallFailed, card: Card, model: Model, request: Request, window: int
    ) -> Setback:
        match failed.failure:
            case Failure.ACCOUNT:
                return Halted(failed.message)
            case Failure.REJECTED:
                return Failed("request_refused", failed.message)
            case Failure.TOO_LONG:
                return TooLong(failed.message, _smaller_window(failed, request, window))
            case Failure.TRANSIENT if not self._looks_like_an_outage(card, model):
                wait = self._wait(failed, card, model, min(2**card.errors, LONGEST_ERROR_WAIT))
                return Errored(failed.message, wait)
            case _:
                growth = min(card.waits + 1, LONGEST_OUTAGE_WAIT)
                return Delayed(failed.message, self._wait(failed, card, model, growth))

    def _looks_like_an_outage(self, card: Card, model: Model) -> bool:
        """When every card fails in the same way, none of them is at fault."""
        failing = self._failing[model.url]
        if not card.errors and len(failing) < OUTAGE_CARDS:
            failing.add(card.id)
        return len(failing) >= OUTAGE_CARDS

    def _wait(self, failed: CallFailed, card: Card, model: Model, growth: int) -> float:
        if model.fallback and (card.errors + card.waits) % 2 == 0:
            return 0  # The fallback is next.
        wait = self._first_wait * growth if failed.retry_after is None else failed.retry_after
        return wait * random.uniform(1, 1.3)


def _smaller_window(failed: CallFailed, request: Request, window: int) -> int:
    if failed.context_tokens and failed.context_tokens < window:
        return failed.context_tokens
    # The server's tokenizer makes more of this text than we estimate.
    size = estimate_tokens(request.system + request.user) + request.max_tokens
    return min(size, window) * 3 // 4
