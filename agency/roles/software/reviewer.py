"""The reviewer of code: read the whole diff beside the criteria and the tests."""

from dataclasses import replace
from typing import Any

from agency.flow import plans
from agency.flow.outcomes import Malformed, Outcome, Worked
from agency.models.tokens import estimate_tokens
from agency.roles.background import clipped
from agency.roles.brief import Ask, Brief, why
from agency.roles.forms import a_choice, form
from agency.roles.software import showing
from agency.workspace import git


def review(brief: Brief) -> Ask:
    work = brief.work
    own_form = form(
        brief.role,
        {"verdict": a_choice(["pass", "rework"]), "defects": showing.defects_field()},
        [
            'verdict: "pass" or "rework".',
            f"{showing.DEFECTS_GUIDE} Rework needs a blocker or a major one. "
            "Never rewrite the code yourself.",
        ],
    )
    facts = clipped("\n".join(_facts(brief)), showing.room(brief, own_form) // 4)
    told = showing.story(brief)
    lines = git.diff(brief.code, work.base, work.files | _own_tests(brief)).splitlines()
    sizes = [estimate_tokens(line) + 1 for line in lines]
    room = max(showing.room(brief, own_form, facts, told), 1)
    part = plans.pack(range(work.reviewed, len(lines)), sizes, room)[0]

    def conclude(reply: dict[str, Any]) -> Outcome:
        defects = showing.defects(brief, reply["defects"])
        if reply["verdict"] == "rework" and not defects:
            return Malformed('A "rework" verdict needs a defect that says what to change.')
        if reply["verdict"] == "rework" and not any(each.interrupts for each in defects):
            defects = [replace(each, severity="major") for each in defects]
        reviewed = part.stop if part.stop < len(lines) else 0
        found = work.found * bool(part.start) + defects
        return Worked(replace(work, found=found, reviewed=reviewed), why(reply))

    title = "The diff:" if len(part) == len(lines) else "One part of the diff (judge only this):"
    diff = showing.fenced(title, "\n".join(lines[part.start : part.stop]))
    return Ask([diff, facts, told, brief.correction()], conclude, own_form)


def _own_tests(brief: Brief) -> dict[str, str]:
    """Without the card's number, so that a rerun asks the same and can reuse the review."""
    if not (text := brief.work.tests.get(brief.work.own_tests or "")):
        return {}
    path = brief.cast.team.workspace.tests.replace("{card}", "N")
    return {path: text.replace(f"test_{brief.card.id}_", "test_N_")}


def _facts(brief: Brief) -> list[str]:
    work = brief.work
    facts = [f"Tests: {work.valid_report}." if work.valid_report else "It is not yet tested."]
    facts += work.faults
    facts += [f"The developer ran out of rounds, and still wanted: {each}" for each in work.wishes]
    for note in work.notes:
        facts += [f"Approach: {note.approach}", *(f"Risk: {risk}" for risk in note.risks)]
        facts += [f"Unfinished: {each}" for each in note.unfinished]
    return facts
