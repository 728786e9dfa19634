"""Fill a batch from a lane's queue, reserving each request at its worst case."""

from dataclasses import dataclass

from sqlalchemy import Connection

from agency.engine.provider_batches.desk import PAGE, Desk
from agency.engine.provider_batches.room import Item, Room
from agency.flow.budget import Ceilings, Verdict
from agency.models.batch.api import ITEM_BYTES
from agency.models.model import Model
from agency.models.request import CallFailed, Failure
from agency.store import ledger, parking, reservations
from agency.store.cards import Ready
from agency.store.ledger import Settlement
from agency.store.provider_batches import batch_queue
from agency.store.provider_batches.batch_lanes import Lane
from agency.store.provider_batches.batch_queue import FRONT, Place, Stored
from agency.store.reservations import Bid

_NOT_SENT = CallFailed(Failure.TRANSIENT, "It was withdrawn before its batch was accepted.")


@dataclass
class Gathering:
    lane: Lane
    mark: str
    model: Model
    ceilings: Ceilings
    room: Room
    requests: int = 0
    is_full: bool = False
    _after: Place | None = FRONT

    async def fill(self, desk: Desk) -> None:
        while self._after:
            desk.send(await desk.do(self._take_page, self._after))

    def _take_page(self, db: Connection, after: Place) -> list[Ready]:
        places = batch_queue.unsent(db, self.lane.id, after, PAGE)
        page = _lock_unsent(db, places)
        # A card that is awake is about to queue its request again.
        wanted = [each for each in page if each.is_current and each.is_awaited]
        fitting = wanted[: self.room.fitting(map(_item, wanted))]
        new = [each for each in fitting if not each.reserved]
        bids = [Bid(each.intent, self.ceilings, self.lane.revision) for each in new]
        verdicts = dict(zip((each.key for each in new), reservations.hold(db, bids), strict=True))

        taken = [each for each in fitting if verdicts.get(each.key, Verdict.GO) is Verdict.GO]
        batch_queue.assign(db, [each.key for each in taken], self.mark)
        self.room, self.requests = self.room.less(map(_item, taken)), self.requests + len(taken)
        self.is_full = len(fitting) < len(wanted)
        # What waits for room under a ceiling stays in the queue, until a batch has come back.
        at_ceiling = not taken and Verdict.WAIT in verdicts.values()
        self._after = None if self.is_full or at_ceiling or not places else places[-1]

        # Its card's next turn meets the same ceiling, and says so.
        refused = [each for each in new if not isinstance(verdicts[each.key], Verdict)]
        return _drop(db, self.model, refused + [each for each in page if not each.is_current])


async def withdraw(desk: Desk, lane: Lane, model: Model) -> None:
    """Empty the queue. Should the job go on, its cards queue their requests again."""

    def withdraw_page(db: Connection) -> list[Ready] | None:
        places = batch_queue.unsent(db, lane.id, FRONT, PAGE)
        return _drop(db, model, _lock_unsent(db, places)) if places else None

    while (ready := await desk.do(withdraw_page)) is not None:
        desk.send(ready)


def _lock_unsent(db: Connection, places: list[Place]) -> list[Stored]:
    locked = batch_queue.lock(db, [(card, version) for _, _, card, version in places])
    return [each for each in locked if each.size and not each.batch]


def _drop(db: Connection, model: Model, requests: list[Stored]) -> list[Ready]:
    if not (keys := [each.key for each in requests]):
        return []
    batch_queue.remove(db, keys)
    ledger.settle(db, [Settlement.of(r.intent, model, _NOT_SENT) for r in requests if r.reserved])
    return parking.wake(db, keys)


def _item(request: Stored) -> Item:
    return (request.size or 0) + ITEM_BYTES, request.tokens
