"""The code that a card works on: the repository, the cards that it needs, and its fixes."""

from dataclasses import replace

from agency.flow.cards import Card, State
from agency.flow.outcomes import Failed, Worked
from agency.flow.software.work import WHOLE_RUN
from agency.roles.brief import Brief, one_line
from agency.workspace import git, testing


def baseline(brief: Brief) -> Worked | Failed:
    """So that no card is blamed for a test that failed already, and no call is paid for in vain."""
    results = testing.run(brief.cast.team.workspace, brief.code, {}, {})
    if trouble := results.failures.get(WHOLE_RUN):
        return Failed(
            "tests_do_not_run",
            "The test command fails on the repository as it is. Correct [workspace] in a copy of "
            f"the team: its test, its packages or its limits. {one_line(trouble)}",
        )
    work = replace(brief.work, repository=brief.code.id, known=list(results.failures))
    found = f"{len(results.passed)} passed and {len(results.failures)} failed"
    return Worked(work, f"Of the repository's own tests, {found}.")


def gather(brief: Brief) -> Worked | Failed:
    """With `needs` in the outcome, those cards conflict."""
    sound = [need for need in brief.needs if need.state != State.FAILED]
    for need in brief.needs:
        dispensable = brief.card.final and sound and need.building.purpose == "story"
        if need.state == State.FAILED and not dispensable:
            return Failed("dependency_failed", f"It needs {need.name}, which failed: {need.reason}")
    cards = {card.id: card for card in brief.board if card.building.purpose != "fix"}
    versions = {
        id: git.Version(card.building.files, [need for need in card.needs if need in cards])
        for id, card in cards.items()
    }
    merged = git.merge(brief.code, versions, [need.id for need in sound if need.id in cards])
    parts = [cards[id].building for id in merged.merged]
    failed = [name for part in parts if part.report for name in part.report.failures]
    work = replace(
        brief.work,
        repository=brief.code.id,
        base=merged.files,
        files=merged.files,
        declared=merged.conflicts,
        tests={path: text for part in parts for path, text in part.tests.items()},
        expected={path: starts for part in parts for path, starts in part.expected.items()},
        known=list(dict.fromkeys([*brief.work.known, *failed])),
    )
    names = ", ".join(cards[id].name for id in sorted(merged.merged))
    if merged.conflicts:
        return Worked(work, f"{names} conflict in {', '.join(merged.conflicts)}.", merged.merged)
    return Worked(work, f"It starts from the code of {names or 'the repository'}.")


def adopt(brief: Brief) -> Worked:
    """Take over the code of the fix card that has just ended."""
    work, fix = brief.work, _latest_fix(brief)
    if fix.state == State.FAILED:
        left = [f"Not fixed ({fix.name}): {defect.text}" for defect in fix.building.found]
        most = brief.cast.team.limits.fixes
        return Worked(replace(work, fixes=most, objections=work.objections + left), str(fix.reason))
    done = fix.building
    work = replace(
        work,
        files=done.files,
        declared=list(dict.fromkeys(work.declared + done.declared)),
        notes=work.notes + done.notes,
        faults=done.faults,
        wishes=done.wishes,
        caution=done.caution,
        patch=done.patch,
    )
    return Worked(work, f"It takes over the code of {fix.name}.")


def _latest_fix(brief: Brief) -> Card:
    return next(need for need in reversed(brief.needs) if need.building.purpose == "fix")
