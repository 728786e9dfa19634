"""The flow: given a card and how a turn on it ended, decide what happens next."""

from collections.abc import Sequence

from agency.flow import outcomes as o
from agency.flow import planning, reviewing
from agency.flow.cards import Card
from agency.flow.change import Change, clear_setbacks
from agency.flow.setbacks import set_back
from agency.flow.software.assigning import first_work
from agency.flow.software.stages import worked
from agency.teams.parts import CODE, MessageType

OVERVIEW = "overview"
"""The step of the first card of a job's overview."""


def begin(
    change: Change, input_id: int, name: str, priority: int, step: str, kept: Sequence[int] = ()
) -> None:
    """`kept` are the cards from before a change of the goal, which the new plan may use."""
    team = change.team
    card = change.create(
        team.first_role, input_id=input_id, step=step, priority=priority, final=True, wait=0
    )
    if team.builds_software:
        card.work = first_work(team, name)
        change.hand_back(card)
    else:
        card.needs = list(kept)


def ids_needed(outcome: o.Outcome | None) -> int:
    if isinstance(outcome, o.Planned):
        return len(outcome.pieces) + 1
    return len(outcome.parts) if isinstance(outcome, o.Split) else 0


def advance(change: Change, card: Card, outcome: o.Outcome, needs: Sequence[Card] = ()) -> None:
    """For a software card, `needs` are all the cards of its input."""
    card = change.edit(card)
    if isinstance(outcome, o.Progress):
        clear_setbacks(card)
    match outcome:
        case o.Wrote():
            reviewing.wrote(change, card, outcome, needs)
        case o.Reviewed():
            reviewing.reviewed(change, card, outcome, needs)
        case o.Worked():
            worked(change, card, outcome, needs)
        case o.Forwarded():
            card.result = outcome.note
            reviewing.accept(change, card, "Code made the result, with no need of a model.")
        case o.Planned():
            planning.planned(change, card, outcome, needs)
        case o.Split():
            planning.split(change, card, outcome.parts, needs)
        case o.Steered():
            planning.steered(change, card, outcome, needs)
        case o.Ruled():
            planning.ruled(change, card, outcome)
        case o.Requested():
            _requested(change, card, outcome)
        case o.Ran():
            _ran(change, card, outcome)
        case _:
            set_back(change, card, outcome)


def _requested(change: Change, card: Card, asked: o.Requested) -> None:
    card.runs = card.runs + asked.runs
    for run in asked.runs:
        change.send(
            card, MessageType.ACTION, card.role, CODE, tool=run.tool, arguments=run.arguments
        )
    change.decide(card, card.state, f"To run: {', '.join(r.tool for r in asked.runs)}.", wait=0)


def _ran(change: Change, card: Card, ran: o.Ran) -> None:
    run = ran.run
    card.runs = [run if index == ran.index else each for index, each in enumerate(card.runs)]
    sources = list(dict.fromkeys(passage.source for passage in run.passages))
    change.send(
        card, MessageType.RESULT, CODE, card.role, tool=run.tool, sources=sources, why=run.remark
    )
    change.decide(card, card.state, f"{run.tool} gave {len(run.passages)} passage(s).", wait=0)
