"""The inbox: what waits for a human, the answers, and the alerts."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from agency.errors import AgencyError
from agency.flow import answers
from agency.flow.cards import card_id
from agency.jobs.answering import editing, inbox, settling
from agency.jobs.answering.editing import Desk
from agency.store import history
from agency.store.operations import alerts
from agency.text import storable
from agency.web.access import Account, Backend, Checker, Viewer
from agency.web.refusal import Refusal

router = APIRouter(prefix="/api", tags=["inbox"])


class Waiting(BaseModel):
    card: str
    version: int
    job: str
    input: str
    code: str | None
    reason: str | None


class Draft(BaseModel):
    version: int
    result: dict[str, Any] = Field(description="In the form that an edit takes.")
    spans: dict[int, str]


class Answer(BaseModel, extra="forbid"):
    version: int = Field(description="Of the card as you saw it. If it has changed, you get 409.")
    verdict: Literal["approve", "edit", "reject", "skip", "retry"]
    at: str | None = Field(None, description="A JSON Pointer into the draft, to settle one item.")
    content: Any = Field(None, description="For an edit: the whole draft, or the item at `at`.")
    comment: str = Field("", max_length=10_000, description="For a whole card's rejection.")


@router.get("/inbox")
def list_inbox(
    _: Viewer,
    system: Backend,
    job: str | None = None,
    start: Annotated[str | None, Query(description="The card to begin with.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[Waiting]:
    """The cards that wait for a human."""
    place = system.do(history.place, card_id(start)) if start else None
    return [
        Waiting(
            card=item.card.name,
            version=item.card.version,
            job=item.place.job,
            input=item.place.input,
            code=item.card.code,
            reason=item.card.reason,
        )
        for item in inbox.items(system, job, place, limit)
    ]


@router.get("/inbox/{card}")
def show_draft(card: str, _: Viewer, system: Backend) -> Draft:
    """A card's result, with the numbered spans that go with it."""
    desk = system.do(editing.desk_of, card_id(card))
    result, spans = editing.draft_of(desk)
    return Draft(version=desk.card.version, result=result, spans=spans)


@router.post("/inbox/{card}", status_code=204)
def answer_card(card: str, asked: Answer, account: Checker, system: Backend) -> None:
    """Answer a card, or one point or field of it. Only an operator may ask for another try."""
    desk = system.do(editing.desk_of, card_id(card))
    try:
        # An edit of an old version must hear of that, and not of how it misfits the new one.
        system.do(inbox.check_unchanged, desk.card, asked.version)
        given = _given(desk, asked)
        if reason := barred(account, desk, given):
            raise Refusal(403, "forbidden", reason)
        inbox.answer(system, [desk.card.id], given, account.name, {desk.card.id: asked.version})
    except inbox.Overtaken as error:
        raise Refusal(409, "overtaken", str(error)) from None


def barred(account: Account, desk: Desk, given: answers.Answer | settling.Settle) -> str | None:
    """Why this account may not give this answer over the web, if it may not."""
    again = inbox.is_another_try(desk.card, given)
    if desk.team.builds_software and (again or isinstance(given, answers.Reject)):
        return (
            "That would run new code on a worker, so it takes `agency inbox` on the command line."
        )
    if again and not account.may("operator"):
        return "Another try spends money, so it needs an operator."
    return None


def _given(desk: Desk, asked: Answer) -> answers.Answer | settling.Settle:
    match asked.verdict:
        case "approve" | "edit" | "reject" if asked.at is not None:
            return settling.settled(desk, asked.at, asked.verdict, asked.content)
        case _ if asked.at is not None:
            raise AgencyError("Only a whole card can be skipped or retried. Leave out `at`.")
        case "edit":
            return editing.edit_from(desk, asked.content)
        case "reject" if not asked.comment.strip():
            raise AgencyError("The comment is empty. Say what to change.")
        case "reject":
            return answers.Reject(" ".join(storable(asked.comment).split()))
        case "approve":
            return answers.Approve()
        case "skip":
            return answers.Skip()
        case "retry":
            return answers.Retry()


@router.get("/alerts")
def list_alerts(_: Viewer, system: Backend) -> list[dict[str, Any]]:
    """Those that no one has dismissed."""
    return [alert._asdict() for alert in system.do(alerts.standing)]


@router.delete("/alerts/{alert}", status_code=204)
def dismiss_alert(alert: int, _: Checker, system: Backend) -> None:
    system.do(alerts.dismiss, [alert])
