"""The final delivery: the patch, and a report that code puts together from the cards."""

from collections.abc import Iterator
from dataclasses import replace

from agency.flow.cards import Card, State
from agency.flow.notes import Cite, Note, Passage, Point
from agency.flow.outcomes import Worked
from agency.flow.software.work import SOURCES, Ground
from agency.roles.brief import Brief, one_line
from agency.workspace import git

MOST_FAILURES = 20


def deliver(brief: Brief) -> Worked:
    work = brief.work
    cards = [card for card in brief.board if card.building.purpose != "plan"]
    built = [card for card in cards if card.state != State.FAILED]
    grounds = (g for card in built for each in card.building.story.criteria for g in each.grounds)
    sources, passages = _quoted(list(dict.fromkeys(grounds)))
    points = [point for card in built for point in _points(card, passages)]
    points += [Point("tests", text, []) for text in _tests(brief)]

    owners = [card for card in built if card.building.purpose != "fix"]
    objections = [f"{c.name}: {one_line(text)}" for c in owners for text in c.building.objections]
    if assumed := [point.text for point in points if point.doubt]:
        objections.append(f"Unconfirmed assumptions: {' '.join(assumed)}")
    gaps = [
        f"{card.name} was not built ({card.goal}): {card.reason}"
        for card in cards
        if card.state == State.FAILED and card.building.purpose == "story"
    ]
    patch = git.diff(brief.code, {}, {**work.files, **work.tests})
    why = f"Delivered code {work.fingerprint}."
    note = Note(points, why, objections, gaps)
    return Worked(replace(work, patch=patch, sources=sources), why, note=note)


def _quoted(grounds: list[Ground]) -> tuple[str, dict[Ground, Passage]]:
    text, passages = "", {}
    for ground in grounds:
        text += f"{one_line(ground.origin)}: "
        end = len(text) + len(ground.text)
        passages[ground] = Passage(SOURCES, len(text), end, None, ground.text)
        text += f"{ground.text}\n"
    return text, passages


def _points(card: Card, passages: dict[Ground, Passage]) -> Iterator[Point]:
    work = card.building
    for defect in work.defects:
        section = "defects" if defect.interrupts else "backlog"
        yield Point(section, f"{card.name}, {defect.severity}, from {defect.by}: {defect.text}", [])
    if work.purpose == "fix":
        return
    if work.purpose == "story":
        risks = "".join(f" Risk: {risk}" for risk in work.story.risks)
        yield Point("cards", f"{card.name}: {work.story.text}{risks}", [])
    for id, criterion in work.story.numbered.items():
        cites: list[Cite] = [passages[ground] for ground in criterion.grounds]
        yield Point("criteria", f"{card.name} {id}: {criterion.text}", cites, doubt=criterion.doubt)
    if work.notes:
        told = [note.approach for note in work.notes]
        told += [f"Risk: {risk}" for note in work.notes for risk in note.risks]
        told += [f"Unfinished: {each}" for each in work.notes[-1].unfinished]
        files = ", ".join(work.changed) or "no file"
        yield Point("changes", f"{card.name} ({files}): {' '.join(dict.fromkeys(told))}", [])


def _tests(brief: Brief) -> Iterator[str]:
    report = brief.work.valid_report
    assert report
    yield f"{report}."
    plan = next(card for card in reversed(brief.board) if card.building.purpose == "plan")
    for name, why in list(report.failures.items())[:MOST_FAILURES]:
        since = " before this job too" * (name in plan.building.known)
        yield f"{name} failed{since}: {one_line(why)[-200:]}"
