"""What a worker tells its log and Flower: ids and codes, and never a document's text."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from contextvars import ContextVar

from celery import Celery

from agency.engine.broker import TROUBLED_CARDS, task_name
from agency.flow.cards import card_name
from agency.store.claims import Claim
from agency.store.operations.incidents import Event, Incident
from agency.teams.parts import Kind

NAMED_CARDS = 20
_WORDS: dict[str, str] = {
    Event.CARD_FAILED: "A card failed",
    Event.CARD_PARKED: "A card needs a human",
    Event.LEASE_EXPIRED: "A card's lease expired",
    Event.CALL_FAILED: "A call failed",
}

at_hand = ContextVar[Claim | None]("at_hand", default=None)
"""The card whose turn is being taken, for whatever is logged meanwhile."""

log = logging.getLogger(__name__)


def taken(kind: Kind, claims: Sequence[Claim]) -> None:
    """One line for each job in a bundle: a line for each turn would slow every call."""
    by_job = defaultdict[str, list[str]](list)
    for claim in claims:
        by_job[claim.job.id].append(claim.card.name)
    for job, names in by_job.items():
        log.info("Cards taken", extra={"job": job, "cards": names, "role": kind.value})


def report(app: Celery, noted: Sequence[Incident]) -> None:
    """A bundle's task must succeed for its other cards' sake, so failures get a task apart."""
    troubled = defaultdict[tuple[str, ...], list[str]](list)
    for event, subject, cause, job, card in noted:
        about = "model" if event == Event.CALL_FAILED else "role"
        facts = {"job": job, "card": card_name(card), about: subject, "cause": cause or None}
        log.warning(_WORDS[event], extra={"event": event, **facts})
        if event in (Event.CARD_FAILED, Event.CARD_PARKED):
            troubled[event, subject, cause, job].append(card_name(card))
    try:
        for (event, kind, cause, job), names in troubled.items():
            more = f" and {len(names) - NAMED_CARDS:,} more" * (len(names) > NAMED_CARDS)
            message = f"{_WORDS[event]} ({cause}): {', '.join(names[:NAMED_CARDS])}{more} of {job}"
            shown_as = f"{task_name(Kind(kind))}.{event}"
            app.send_task(TROUBLED_CARDS, [message], shadow=shown_as, ignore_result=True)
    except Exception as error:
        log.warning("Cannot reach the broker, so Flower will miss these cards: %s", error)
