"""The one dispatcher: ready cards become Celery canvas."""

import logging
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from celery import Celery, chord
from celery.canvas import Signature

from agency.engine.broker import task_name
from agency.store.cards import Ready
from agency.teams.parts import Kind

LARGEST_BUNDLE = 128

log = logging.getLogger(__name__)


def dispatch(app: Celery, ready: Iterable[Ready], slots: int) -> None:
    """Call this after the commit. `slots` is the size of one worker.

    A message is only a hint: if it cannot be sent, the sweep sends another.
    """
    # Bundles no larger than a worker's slots spread a job over all workers.
    size = min(slots, LARGEST_BUNDLE)
    ordered = sorted(ready, key=lambda card: (card.kind, card.priority, card.input_id, card.id))
    try:
        for (kind, priority), cards in groupby(ordered, lambda card: (card.kind, card.priority)):
            for ids in _by_input(cards, size):
                bundles = [ids[start : start + size] for start in range(0, len(ids), size)]
                for canvas in _canvas(app, kind, priority, bundles):
                    canvas.apply_async()
    except Exception as error:
        log.warning("Cannot reach the broker, so the sweep will send these cards: %s", error)


def _canvas(
    app: Celery, kind: Kind, priority: int, bundles: list[list[int]]
) -> list["Signature[Any]"]:
    def task(kind: Kind, *args: object) -> "Signature[Any]":
        return app.signature(task_name(kind), args, priority=priority, ignore_result=True)

    if kind == Kind.WORKER:
        chains = [task(Kind.WORKER, ids) | task(Kind.REVIEWER) for ids in bundles]
        return [chord(chains, task(Kind.AGGREGATOR), app=app)]
    if kind == Kind.DEVELOPER:
        return [task(kind, ids) | task(Kind.TESTER) | task(Kind.REVIEWER) for ids in bundles]
    return [task(kind, [ids] if kind == Kind.AGGREGATOR else ids) for ids in bundles]


def _by_input(cards: Iterable[Ready], size: int) -> Iterator[list[int]]:
    """Fill groups of up to `size` with whole inputs, so that no merge waits on another's work."""
    group: list[int] = []
    for _, same_input in groupby(cards, lambda card: card.input_id):
        ids = [card.id for card in same_input]
        if group and len(group) + len(ids) > size:
            yield group
            group = []
        group += ids
    yield group
