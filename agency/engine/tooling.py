"""A turn that runs one of a card's tool calls. Its intent was saved by the turn before."""

from dataclasses import replace

from agency.flow.notes import FROM_A_TOOL
from agency.flow.outcomes import Parked, Ran
from agency.roles.cast import Cast
from agency.store.claims import Claim
from agency.tools import Toolbox

MOST_TOKENS = 3000


async def run_tool(toolbox: Toolbox, claim: Claim, cast: Cast) -> Ran | Parked | None:
    """None if no call is waiting."""
    card = claim.card
    index, run = next(((i, run) for i, run in enumerate(card.runs) if not run.done), (0, None))
    if not run:
        return None
    spec = cast.setup.tools[run.tool]
    if card.crashes and not spec.only_reads:
        return Parked(
            "tool_outcome_unknown",
            f"A worker died while {run.tool} may have been running, and that tool changes things. "
            "Check what it did; a retry runs it again.",
        )
    room = min(cast.room(card).prompt // 3, MOST_TOKENS)
    found = await toolbox.run(claim.job.id, run.tool, spec, run.arguments, room)
    found = found.kept_as(f"{FROM_A_TOOL}{card.name}-{index + 1}")
    remark = " ".join((f"Error: {found.error}" if found.error else found.remark).split())
    run = replace(run, passages=found.passages, text=found.text, remark=remark)
    return Ran(index, replace(run, done=True, failed=bool(found.error)))
