"""Save a change together with all that follows from it. Every change to cards ends here."""

from collections import Counter

from sqlalchemy import Connection

from agency.flow.change import Change
from agency.store import cards, inputs, jobs
from agency.store.cards import Ready
from agency.store.jobs import Job


def apply(db: Connection, job: Job, change: Change, *, ends_lease: bool = False) -> list[Ready]:
    """The changed cards' inputs must be locked. The caller sends what it gets, after the commit."""
    ready = cards.write(db, change, ends_lease)
    if resting := {card.input_id for card in change.changed if card.wait is None}:
        ready += cards.unblock(db, resting)
    if idle := resting - {card.input_id for card in ready}:
        ended: Counter[str] = inputs.close(db, idle)
        if ended:
            ready += inputs.admit(db, job)
            jobs.tally(db, job.id, ended)
    return ready
