"""How a job stands, and what to do about it."""

from agency.cli.reports.parts import Part
from agency.flow.cards import GATE
from agency.jobs.progress import dollars
from agency.local.session import Session
from agency.store import exports, history
from agency.store.jobs import Job
from agency.store.summaries import Summary
from agency.teams.parts import Kind

NAMED_IN_TEXT, NAMED_IN_JSON = 20, 1000

_WAY_ON = {
    "ceiling": "Raise the ceiling to go on: agency resume {} --max-tokens N (or --max-cost USD)",
    GATE: "To see them: agency inbox --job {}",
    "account": "Put that right, then: agency resume {}",
}


def counts(job: Summary) -> str:
    others = {"need a human": job.needs_human, "failed": job.failed, "cancelled": job.cancelled}
    others["at a gate"] = job.gated
    parts = [f"{job.done:,} of {job.inputs:,} done"]
    return ", ".join(parts + [f"{count:,} {name}" for name, count in others.items() if count])


def counts_and_spending(job: Summary) -> str:
    cost = f", {dollars(job.cost)}" if job.cost else ""
    cached = f" ({job.cached_tokens:,} cached)" * bool(job.cached_tokens)
    reused = f", {job.reused:,} replies reused" * bool(job.reused)
    return f"{counts(job)}; {job.calls:,} calls, {job.tokens:,} tokens{cached}{cost}{reused}"


def next_steps(job: Summary) -> list[str]:
    lines = []
    if job.pause_code:
        way_on = _WAY_ON.get(job.pause_code, "To go on: agency resume {}")
        lines += [f"{job.pause_reason}", way_on.format(job.id)]
    if (job.needs_human or (job.gated and job.pause_code != GATE)) and job.state != "cancelled":
        lines.append(f"To see what needs a human: agency inbox --job {job.id}")
    if job.failed and job.state != "cancelled":
        lines.append(f"To try the failed inputs again: agency retry {job.id}")
    return lines


def lost_calls(on: Session, job: Job) -> Part:
    """Why the job's tokens may exceed the provider's bill."""
    lost = on.system.do(history.lost_calls, job.id)
    line = f"{lost:,} call(s) got no answer, and are counted at their worst case."
    return Part(lines=[line] * bool(lost))


def screening(on: Session, job: Job) -> Part:
    """For a team that reviews in two tiers."""
    team = job.setup.team
    reviewers = (name for name, role in team.roles.items() if role.kind == Kind.REVIEWER)
    if not (screens := list(filter(team.reviewer_of, reviewers))):
        return Part()
    saved, screened = on.system.do(history.screening, job.id, screens)
    share = saved / (screened or 1)
    return Part(
        {"screened": screened, "strong_calls_saved": saved},
        [f"Screening saved {saved:,} of {screened:,} strong reviews ({share:.0%})."],
    )


def changed_since_export(on: Session, job: Job) -> Part:
    if not (changed := on.system.do(exports.changes, job.id, NAMED_IN_JSON)).rows:
        return Part()
    lines = [f"{changed.rows:,} row(s) changed after the last export:"]
    lines += [f"  {name}" for name in changed.first[:NAMED_IN_TEXT]]
    lines += [f"  and {changed.rows - NAMED_IN_TEXT:,} more"] * (changed.rows > NAMED_IN_TEXT)
    lines.append(f"To write the results again: agency export {job.id}")
    return Part({"changed_since_export": {"rows": changed.rows, "inputs": changed.first}}, lines)
