"""Identical inputs that pass a gate together: one goes on, and the others reuse its replies.

Before the first gate, `admission` keeps the others back.
"""

from sqlalchemy import Connection

from agency.store import cards, parking
from agency.store.cards import Ready
from agency.store.database import column, query

TWIN = "twin"
"""The code of a card that waits for an identical input."""


def hold_back(db: Connection, input_id: int, ready: list[Ready]) -> list[Ready]:
    """Park the locked input's ready cards if a twin is at work. Returns those to send."""
    twin_at_work = """
        SELECT FROM inputs own JOIN inputs twin USING (document, job)
            JOIN cards c ON c.input_id = twin.id
        WHERE own.id = :id AND twin.id <> own.id AND twin.status = 'running'
            AND due_at IS NOT NULL AND code IS DISTINCT FROM :twin
        LIMIT 1
    """
    own = [card.id for card in ready if card.input_id == input_id]
    if not (own and query(db, twin_at_work, id=input_id, twin=TWIN)):
        return ready
    parking.park(db, own, TWIN, "It waits for an identical input, to reuse its replies.")
    return [card for card in ready if card.input_id != input_id]


def release(db: Connection, job_id: str) -> list[Ready]:
    """Wake the cards whose twins have come to rest. The caller sends them."""
    waiting = column(
        db,
        """
        SELECT unnest(array_agg(c.id)) FROM inputs i JOIN cards c ON c.input_id = i.id
        WHERE i.job = :job AND i.status = 'running' AND due_at IS NOT NULL
        GROUP BY document HAVING bool_and(code IS NOT DISTINCT FROM :twin)
        """,
        job=job_id,
        twin=TWIN,
    )
    if not waiting:
        return []
    return parking.wake(db, [(id, version) for id, (_, version) in cards.lock(db, waiting).items()])
