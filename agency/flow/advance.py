"""The flow: given a card and how a turn on it ended, decide what happens next."""

from collections.abc import Sequence
from typing import assert_never

from agency.flow import outcomes as o
from agency.flow.cards import Card, State, card_name
from agency.flow.change import Change, clear_setbacks
from agency.flow.notes import Comment, Note
from agency.teams.team import CODE, Kind, MessageType

SMALLEST_CONTEXT = 1024


def begin(change: Change, input_id: int, priority: int) -> None:
    """Open an input with its planner's card."""
    change.create(
        change.team.planner, input_id=input_id, step="plan", priority=priority, final=True, wait=0
    )


def ids_needed(outcome: o.Outcome | None) -> int:
    if isinstance(outcome, o.Planned):
        return len(outcome.pieces) + 1
    return len(outcome.parts) if isinstance(outcome, o.Split) else 0


def advance(change: Change, card: Card, outcome: o.Outcome, needs: Sequence[Card] = ()) -> None:
    card = change.edit(card)
    if isinstance(outcome, o.Progress):
        clear_setbacks(card)
    match outcome:
        case o.Wrote():
            _wrote(change, card, outcome, needs)
        case o.Reviewed():
            _reviewed(change, card, outcome, needs)
        case o.Planned():
            _planned(change, card, outcome)
        case o.Forwarded():
            card.result = outcome.note
            _pass(change, card, "There was a single result, so nothing had to be merged.")
        case o.Split():
            _split(change, card, outcome.parts, needs)
        case _:
            _set_back(change, card, outcome)


def _planned(change: Change, card: Card, plan: o.Planned) -> None:
    team = change.team
    shared = {"input_id": card.input_id, "priority": card.priority}
    cards = [
        change.create(
            team.worker,
            step=piece.step,
            goal=piece.goal,
            first_span=piece.spans.start,
            end_span=piece.spans.stop,
            wait=None if piece.needs else 0,
            context_tokens=card.context_tokens,
            **shared,
        )
        for piece in plan.pieces
    ]
    for work, piece in zip(cards, plan.pieces, strict=True):
        work.needs = [cards[index].id for index in piece.needs]
        change.send(work, MessageType.ACTION, card.role, work.role, goal=work.goal)
    merge = change.create(
        team.aggregator,
        step="merge",
        end_span=max(work.end_span for work in cards),
        needs=[work.id for work in cards],
        final=True,
        **shared,
    )
    names = [work.name for work in cards]
    change.send(
        card, MessageType.PLAN, card.role, merge.role, cards=names, merge=merge.name, why=plan.why
    )
    card.final = False
    if plan.unread:
        card.code, card.reason = "unread_content", plan.unread
    change.decide(card, State.PASSED, f"Planned {len(cards)} card(s), then {merge.name}.")


def _split(change: Change, card: Card, parts: list[range], needs: Sequence[Card]) -> None:
    """Hand the parts to new cards, and make this one their merge."""
    children = []
    for part in parts:
        merging = card.kind == Kind.AGGREGATOR
        spans = _extent(needs[part.start : part.stop]) if merging else part
        child = change.create(
            card.role,
            input_id=card.input_id,
            step=card.step,
            goal=card.goal,
            priority=card.priority,
            context_tokens=card.context_tokens,
            first_span=spans.start,
            end_span=spans.stop,
            needs=card.needs[part.start : part.stop] if merging else card.needs,
            wait=0,
        )
        change.send(child, MessageType.ACTION, CODE, child.role, goal=child.goal, part_of=card.name)
        children.append(child)
    card.role = change.team.aggregator
    card.criteria = change.team.roles[card.role].criteria
    card.needs = [child.id for child in children]
    card.result, card.best, card.comments, card.round = None, None, [], 1
    change.hand_to(card, card.role)
    reason = f"Too much for one call: split into {children[0].name} to {children[-1].name}."
    change.decide(card, State.UNASSIGNED, reason)


def _extent(cards: Sequence[Card]) -> range:
    return range(min(card.first_span for card in cards), max(card.end_span for card in cards))


def _wrote(change: Change, card: Card, wrote: o.Wrote, needs: Sequence[Card]) -> None:
    note = card.result = wrote.note
    card.comments, card.reviewed = [], 0
    receiver = change.team.route(card.role, MessageType.RESULT)
    change.send(
        card,
        MessageType.RESULT,
        card.role,
        CODE if wrote.faults else receiver,
        points=note.points,
        why=note.why,
    )
    if wrote.faults:
        change.send(card, MessageType.REVIEW, CODE, card.role, comments=wrote.faults)
        _reject(change, card, note, wrote.faults, needs)
    elif change.team.reviewer_of(card.role):
        change.hand_to(card, receiver)
        change.decide(card, State.IN_REVIEW, "The result passed the checks in code.", wait=0)
    else:
        _pass(change, card, "The result passed the checks in code, and has no reviewer.")


def _reviewed(change: Change, card: Card, review: o.Reviewed, needs: Sequence[Card]) -> None:
    assert card.result
    change.send(
        card,
        MessageType.REVIEW,
        card.turn,
        card.role,
        verdict="rework" if review.comments else "pass",
        comments=review.comments,
        why=review.why,
    )
    card.comments = card.comments + review.comments
    card.reviewed = review.upto
    if review.upto < len(card.result.points):
        change.decide(card, State.IN_REVIEW, "The other points take another call.", wait=0)
    elif card.comments:
        _reject(change, card, card.result, card.comments, needs)
    else:
        _pass(change, card, "The reviewer passed it.")


def _reject(
    change: Change, card: Card, note: Note, comments: list[Comment], needs: Sequence[Card]
) -> None:
    rounds = change.team.limits.rounds
    card.best = max(filter(None, (note.doubted(comments), card.best)), key=Note.merit)
    blamed = {card_id for comment in comments for card_id in comment.blames}
    at_fault = [need for need in needs if need.id in blamed and need.round < rounds]
    summary = " ".join(comment.text for comment in comments)
    change.hand_to(card, card.role)

    if card.round >= rounds:
        card.result = card.best
        standing = [p.doubt for p in card.best.points if p.doubt] + card.best.objections
        card.code, card.reason = "unconfirmed", " ".join(dict.fromkeys(standing))
        _pass(change, card, f"Still rejected after {rounds} round(s): the best version is kept.")
        return
    card.round += 1
    if at_fault:
        for need in at_fault:
            _reopen(change, need, card, comments)
        card.result, card.comments = None, []
        names = ", ".join(card_name(need.id) for need in at_fault)
        change.decide(card, State.REJECTED, f"The fault is in {names}: {summary}")
    else:
        card.comments = comments
        change.decide(card, State.REJECTED, f"Sent back for round {card.round}: {summary}", wait=0)


def _reopen(change: Change, need: Card, merge: Card, comments: list[Comment]) -> None:
    need = change.edit(need)
    clear_setbacks(need)
    need.comments = [Comment(c.by, c.text) for c in comments if need.id in c.blames]
    need.round += 1
    change.send(need, MessageType.REVIEW, need.comments[0].by, need.role, comments=need.comments)
    change.reopen(need, f"The check of {merge.name} found a fault here.")


def _pass(change: Change, card: Card, reason: str) -> None:
    assert card.result
    card.best, card.comments = None, []
    change.hand_to(card, card.role)
    if card.final:
        if card.result.gaps and not card.code:
            card.code, card.reason = "gap", " ".join(card.result.gaps)
        receiver = change.team.route(card.role, MessageType.DONE)
        change.send(card, MessageType.DONE, card.role, receiver, why=card.result.why)
    change.decide(card, State.PASSED, reason)


def _set_back(change: Change, card: Card, setback: o.Setback) -> None:
    limits = change.team.limits

    def again(code: str, wait: float) -> None:
        card.code, card.reason = code, setback.reason
        change.send(card, MessageType.RETRY, CODE, card.turn, cause=code, reason=setback.reason)
        change.decide(card, card.state, f"Next try in {wait:.0f} s. {setback.reason}", wait)

    def stop(state: State, code: str) -> None:
        card.code, card.reason, card.starved = code, setback.reason, False
        change.decide(card, state, setback.reason)

    match setback:
        case o.Malformed():
            card.bad_replies, card.complaint, card.waits = card.bad_replies + 1, setback.reason, 0
            if card.bad_replies > limits.bad_replies:
                stop(State.WAITING_HUMAN, "bad_replies")
            else:
                again("bad_reply", 0)
        case o.Errored():
            card.errors += 1
            if card.errors > limits.transport_errors:
                stop(State.WAITING_HUMAN, "transport_errors")
            else:
                again("transport_error", setback.wait)
        case o.Delayed():
            card.waits += 1
            again("provider_wait", setback.wait)
        case o.TooLong() if setback.context_tokens < SMALLEST_CONTEXT:
            stop(State.FAILED, "context_too_small")
        case o.TooLong():
            card.context_tokens = setback.context_tokens
            again("too_long", 0)
        case o.Starved() | o.Halted():
            card.starved = True
            card.code = "ceiling" if isinstance(setback, o.Starved) else "account"
            card.reason = setback.reason
            change.decide(card, card.state, f"Waits for `resume`. {setback.reason}", wait=0)
        case o.Parked():
            stop(State.WAITING_HUMAN, setback.code)
        case o.Failed():
            stop(State.FAILED, setback.code)
        case _:
            assert_never(setback)
