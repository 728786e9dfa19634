"""What the last change of a job's goal did to its cards."""

from textwrap import shorten

from agency.cli.reports.parts import Part
from agency.flow.cards import card_name
from agency.local.session import Session
from agency.store import revisions
from agency.store.jobs import Job

MOST_LISTED = 40


def report(on: Session, job: Job) -> Part:
    if not job.setup.earlier:
        return Part()
    counts, fates = on.system.do(revisions.fates, job, MOST_LISTED)
    goal, kept, replaced = job.setup.goal_version, counts[True], counts[False]
    lines = [f"Goal {goal} replaced {replaced:,} card(s) and kept {kept:,}:"]
    for fate in fates:
        about = shorten(fate.goal, 60, placeholder="...")
        lines.append(f"  {card_name(fate.card)} ({about}): {'kept' if fate.kept else fate.reason}")
    if others := kept + replaced - len(fates):
        lines.append(f"  and {others:,} more")
    cards = [fate._asdict() | {"card": card_name(fate.card)} for fate in fates]
    keys = {"goal": goal, "kept": kept, "replaced": replaced, "cards": cards}
    return Part({"revision": keys}, lines)
