"""A reply that has been paid for, in place of a call that would ask the same."""

import hashlib
from urllib.parse import urlsplit

import orjson
from sqlalchemy import Engine

from agency.engine.batching import in_transactions
from agency.flow.cards import Card
from agency.flow.outcomes import Malformed, Outcome
from agency.flow.records import Entry
from agency.models.model import Model
from agency.models.request import Request
from agency.roles import kinds
from agency.roles.brief import Ask, Brief
from agency.settings import LOCAL
from agency.store.claims import Claim
from agency.store.reruns import reuse
from agency.store.setup import Setup


class Reuse:
    def __init__(self, database: Engine) -> None:
        self._find = in_transactions(database, reuse.find)
        self._record = in_transactions(database, reuse.record)

    async def conclude(
        self, claim: Claim, key: str, brief: Brief, ask: Ask, request: Request
    ) -> tuple[Outcome, list[Entry]] | None:
        """None if no reply is kept under the key, or if the checks now refuse it."""
        if not (found := await self._find.submit(reuse.Wanted(claim, key))):
            return None
        outcome, entries = kinds.conclude(brief, ask, request, found.reply)
        if isinstance(outcome, Malformed):
            return None
        await self._record.submit((claim, found))
        return outcome, entries


def key_of(setup: Setup, card: Card, model: Model, request: Request) -> str:
    # Which of a role's prompts a card gets is chance, so a reply to any of them will do.
    prompts = setup.prompts_of(card.turn)
    settings = (
        model.name,
        model.family,
        urlsplit(model.url).hostname if model.alias == LOCAL else model.url,  # Its port changes.
        prompts if request.system in prompts else request.system,
        request.schema.name,
        request.schema.schema,
        orjson.Fragment(request.schema.wire.plain),
        request.max_tokens,
        request.temperature,
        card.attempt,
    )
    asked = orjson.dumps(settings) + request.user.encode(errors="surrogatepass")
    return hashlib.sha256(asked).hexdigest()[:32]
