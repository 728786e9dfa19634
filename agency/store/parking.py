"""A card that waits in its row, at the same version, until something else has happened."""

from collections.abc import Collection

from sqlalchemy import Connection

from agency.store.cards import Ready, as_ready
from agency.store.database import execute, query


def park(db: Connection, card_ids: Collection[int], code: str, reason: str) -> None:
    """End the locked cards' leases. If nothing wakes them, they look again after 30 days."""
    execute(
        db,
        """
        UPDATE cards SET lease_until = NULL, sent_at = NULL, due_at = now() + interval '30 days',
            deadline = now() + interval '30 days' + time_limit * interval '1 s',
            code = :code, reason = :reason
        WHERE id = ANY(:ids)
        """,
        ids=list(card_ids),
        code=code,
        reason=reason,
    )


def wake(db: Connection, parked: Collection[tuple[int, int]]) -> list[Ready]:
    """By locked card and version. The caller sends them, and their deadlines count afresh."""
    rows = query(
        db,
        """
        UPDATE cards c SET due_at = now(), sent_at = now(), code = NULL, reason = NULL,
            deadline = now() + time_limit * interval '1 s'
        FROM unnest(CAST(:cards AS bigint[]), CAST(:versions AS int[])) w (card, version)
        WHERE c.id = w.card AND c.version = w.version AND due_at > now()
        RETURNING id, kind, input_id, priority
        """,
        cards=[card for card, _ in parked],
        versions=[version for _, version in parked],
    )
    return as_ready(rows)
