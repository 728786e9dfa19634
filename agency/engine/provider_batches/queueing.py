"""A turn's call in a job that uses batches: queue it, or take the result that has come."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from agency.flow.budget import Verdict
from agency.flow.outcomes import Errored, Parked, Starved
from agency.models.client import encode
from agency.models.model import Model
from agency.models.request import CallFailed, Failure, Reply, Request
from agency.models.tokens import estimate_tokens
from agency.store import ledger, parking, reservations
from agency.store.ledger import Settlement
from agency.store.provider_batches import batch_lanes, batch_queue
from agency.store.provider_batches.batch_queue import IN_BATCH, Key, Stored
from agency.store.reservations import Bid, Paid

Served = tuple[Reply | Paid | CallFailed | Parked | Starved | Errored | None, Settlement | None]


@dataclass(slots=True)
class Order:
    bid: Bid
    kind: str
    model: Model
    request: Request

    @property
    def key(self) -> Key:
        return self.bid.intent.card, self.bid.intent.version


def take_orders(db: Connection, orders: Sequence[Order]) -> list[Served]:
    """A card that has to wait loses its lease here, so that no crash can come between the two."""
    stored = {each.key: each for each in batch_queue.lock(db, [order.key for order in orders])}
    held = reservations.still_held(db, [order.bid for order in orders])
    own = {place: order for place, order in enumerate(orders) if held[place]}
    answered = [each.intent for each in stored.values() if each.is_current and each.result]
    rows = ledger.settled(db, answered)
    served: dict[int, Served] = {}
    new: dict[int, Order] = {}
    for place, order in own.items():
        if not (earlier := stored.get(order.key)) or not earlier.reserved:
            new[place] = order
        elif earlier.result:
            served[place] = _result(order, earlier, rows[earlier.intent.card])

    # Nothing is reserved until a batch is gathered, but what can never fit is refused now.
    verdicts = reservations.judge(db, [order.bid for order in new.values()])
    queued: list[tuple[Order, bytes]] = []
    for (place, order), verdict in zip(new.items(), verdicts, strict=True):
        if not isinstance(verdict, Verdict):
            served[place] = verdict, None
            continue
        try:
            queued.append((order, encode(order.model, order.request)))
        except CallFailed as failed:
            served[place] = failed, None
    if queued:
        _queue(db, queued)
    waiting = [order.bid.intent.card for place, order in own.items() if place not in served]
    parking.park(db, waiting, IN_BATCH, "It waits for the provider's batch.")
    return [served.get(place, (None, None)) for place in range(len(orders))]


def _queue(db: Connection, queued: list[tuple[Order, bytes]]) -> None:
    kinds = {(order.bid.intent.job, order.model.alias): order.kind for order, _ in queued}
    lanes = {lane: batch_lanes.open_lane(db, *lane, kinds[lane]) for lane in sorted(kinds)}
    requests = []
    for order, body in queued:
        intent, request = order.bid.intent, order.request
        tokens = estimate_tokens(request.system + request.user + request.schema.wire.instruction)
        requests.append((lanes[intent.job, order.model.alias], intent, body, tokens))
    batch_queue.add(db, requests)


def _result(order: Order, earlier: Stored, row: Settlement) -> Served:
    result, intent = earlier.result or {}, order.bid.intent
    if row.reply is None or row.usage is None:
        failure, window = Failure(result["failure"]), result["context_tokens"]
        return CallFailed(failure, row.error or "", context_tokens=window), None
    if earlier.intent.prompt != intent.prompt:  # The reply cites lines by number.
        return Errored("Its prompt changed while it waited for the batch.", 0), None
    if earlier.intent.model != intent.model and not result["cut_off"]:
        return Paid(row.reply), None  # It must not be kept as the new model's.
    return Reply(row.reply, row.usage, result["cut_off"]), replace(row, status="ok")
