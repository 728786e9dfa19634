"""The inbox: a queue of waiting cards, one of them beside its source, and the alerts."""

from typing import Any

from fastapi import APIRouter, Request, Response

from agency.flow import answers
from agency.flow.cards import card_id
from agency.flow.notes import Passage
from agency.jobs.answering import editing, inbox, settling
from agency.jobs.system import System
from agency.store import history
from agency.store.history import Place
from agency.store.operations import alerts
from agency.store.web import boards
from agency.teams.parts import Kind
from agency.web.access import Account, Backend, Viewer
from agency.web.console import editor
from agency.web.console.claims import Citing, beyond_doubts
from agency.web.console.rendering import render
from agency.web.routes.inbox import barred

router = APIRouter()

QUEUE = 30
MOST_COUNTED = 1000
MOST_ALERTS = 20
MOST_PASSAGES = 200
_ANSWERS: dict[str, answers.Answer] = {
    "approve": answers.Approve(),
    "edit": answers.Edit([]),
    "reject": answers.Reject(""),
    "retry": answers.Retry(),
    "skip": answers.Skip(),
}


@router.get("/inbox")
def inbox_page(
    request: Request,
    account: Viewer,
    system: Backend,
    job: str | None = None,
    start: str | None = None,
    card: str | None = None,
) -> Response:
    """The queue begins at the card `start`. It shows `card`, or else its first."""
    chosen, first = (system.do(history.place, card_id(n)) if n else None for n in (card, start))
    queue = inbox.items(system, job, first, QUEUE + 1)
    places = [item.place for item in queue]
    if chosen and not first and chosen not in places[:QUEUE]:
        queue = inbox.items(system, job, first := chosen, QUEUE + 1)
    elif not (queue or chosen) and first:  # The last card was answered, but earlier ones wait.
        queue = inbox.items(system, job, first := None, QUEUE + 1)
    chosen = chosen or (queue[0].place if queue else None)
    standing = system.do(alerts.standing)
    return render(
        request,
        account,
        "inbox.html",
        job=job,
        queue=queue[:QUEUE],
        onward=queue[QUEUE].card.name if len(queue) > QUEUE else None,
        is_later=first is not None,
        count=len(system.do(history.waiting_for_human, job, None, MOST_COUNTED + 1)),
        most_counted=MOST_COUNTED,
        alerts=standing[::-1][:MOST_ALERTS],
        alert_count=len(standing),
        place=chosen,
        **(_opened(system, account, chosen) if chosen else {}),
    )


def _opened(system: System, account: Account, place: Place) -> dict[str, Any]:
    desk = system.do(editing.desk_of, place.card)
    card, address = desk.card, f"/jobs/{place.job}/inputs/{place.position}"
    may_answer = account.may("checker") and card.needs_human
    offered = [
        verdict
        for verdict, given in _ANSWERS.items()
        if may_answer
        and not (inbox.refusal(card, given) or barred(account, desk, given))
        and (verdict == "retry" or not inbox.is_another_try(card, given))
    ]
    passages = [cite for cite in desk.cites if isinstance(cite, Passage)][:MOST_PASSAGES]
    # A plan's steps are in its reason.
    has_items = card.kind != Kind.PLANNER and (card.result or "edit" in offered)
    return {
        "card": card,
        "reason": beyond_doubts(card.reason or "", desk.points),
        "address": address,
        "sections": editor.items(desk, address) if has_items else {},
        "offered": offered,
        "by_item": "edit" in offered and not settling.refusal(card),
        "passages": Citing(address, desk.document, desk.number).citations(passages),
        "first": [
            tile.name
            for tile in system.do(boards.tiles, [place.input_id])
            if tile.needs_human and tile.id in card.needs
        ],
        "answers": [
            (each.at, inbox.told(each.by, each.verdict, each.item))
            for each in system.do(history.answers, place.input_id)
            if each.card == card.id
        ],
    }
