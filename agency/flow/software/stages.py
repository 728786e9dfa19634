"""What follows each stage of a software card. A role reports facts, and the way on is code's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from agency.flow import reviewing
from agency.flow.cards import Card, State, card_name, dependants
from agency.flow.change import Change
from agency.flow.notes import Note
from agency.flow.outcomes import Worked
from agency.flow.records import Entry
from agency.flow.software.assigning import assign, hand_out
from agency.flow.software.work import KIND_OF, TESTS_FAIL, Defect, Stage, Story, Work
from agency.teams.parts import Kind, MessageType

_ENDS_A_TRIAL = (Stage.AUDIT, Stage.WRITE, Stage.DESIGN, Stage.REVIEW)


@dataclass
class Move:
    change: Change
    card: Card
    board: Sequence[Card] = ()

    @property
    def work(self) -> Work:
        return self.card.building

    def update(self, **facts: Any) -> None:
        self.card.work = replace(self.work, **facts)

    def go(self, stage: Stage, reason: str, state: State | None = None) -> None:
        card = self.card
        self.update(stage=stage)
        self.change.hand_back(card)
        if self.work.purpose != "plan" and KIND_OF[stage] != Kind.DEVELOPER:
            card.result, state = Note([], reason), state or State.IN_REVIEW
        self.change.decide(card, state or card.state, reason, wait=0)

    def wait(self, others: list[int], stage: Stage, state: State, reason: str) -> None:
        self.card.needs = [*self.card.needs, *others]
        self.go(stage, f"{reason} It waits for {', '.join(map(card_name, others))}.", state)
        self.card.wait = None

    def publish(self, type: MessageType, sender: Kind, **content: Any) -> None:
        self.change.publish(self.card, type, sender, fingerprint=self.work.fingerprint, **content)

    def file(self, defects: list[Defect]) -> list[Defect]:
        """Keep the defects on the card, and return those that interrupt."""
        self.update(found=[], defects=list(dict.fromkeys([*self.work.defects, *defects])))
        return [defect for defect in defects if defect.interrupts]


def worked(change: Change, card: Card, done: Worked, board: Sequence[Card]) -> None:
    move, stage = Move(change, card, board), card.building.stage
    if stage == Stage.GATHER and done.needs:
        _conflict(move, done)
        return
    card.work = done.work
    if change.team.tried and stage in _ENDS_A_TRIAL:
        card.result = Note([], done.why)
        change.decide(card, State.PASSED, f"The role was tried alone: {done.why}")
    else:
        _AFTER[stage](move, done)


def _specified(move: Move, done: Worked) -> None:
    if move.work.stage == Stage.SPECIFY and move.work.drafts:
        move.go(Stage.AUDIT, f"Wrote {len(move.work.drafts)} card(s): {done.why}")
    else:
        assign(move.change, move.card, move.work, move.board, done.why)


def _conflict(move: Move, done: Worked) -> None:
    story = Story("conflict", f"{done.why} Keep what each side does.")
    work = replace(
        done.work, purpose="conflict", stage=Stage.WRITE, story=story, owner=move.card.id
    )
    conflict = hand_out(move.change, move.card, work, needs=done.needs)
    conflict.wait = 0
    move.wait([conflict.id], Stage.GATHER, State.UNASSIGNED, done.why)


def _gathered(move: Move, done: Worked) -> None:
    move.go(Stage.RUN if move.card.final else Stage.SURVEY, done.why)


def _surveyed(move: Move, done: Worked) -> None:
    """Two cards may name each other at the same time, and then only the first one waits."""
    move.change.entries.append(Entry(move.card.id, "card", move.card.role, done.why))
    later = {each.id for each in dependants([move.card], move.board)}
    if awaited := [each for each in move.board if each.id in done.needs and each.id not in later]:
        story = move.work.story
        move.update(story=replace(story, needs=story.needs + [each.step for each in awaited]))
        move.wait([each.id for each in awaited], Stage.GATHER, State.UNASSIGNED, done.why)
    else:
        move.go(Stage.WRITE, f"{done.why} It will change {', '.join(move.work.declared)}.")


def _self_checked(move: Move, done: Worked) -> None:
    card, work, rounds = move.card, move.work, move.change.team.limits.rounds
    wanted = work.faults + work.wishes
    if wanted and card.round < rounds:
        card.round += 1
        move.go(Stage.WRITE, f"Round {card.round}: {' '.join(wanted)}", State.REJECTED)
        return
    move.file([Defect("suggestion", wish, card.role) for wish in work.wishes])
    move.publish(
        MessageType.DELIVERY,
        Kind.DEVELOPER,
        files=work.changed,
        note=work.notes[-1],
        self_check=work.faults or "passed",
    )
    if work.purpose == "fix":
        card.result = Note([], done.why)
        move.change.decide(card, State.PASSED, f"Delivered code {work.fingerprint}.")
    else:
        _delivered(move, done)


def _delivered(move: Move, _: Worked) -> None:
    work, team = move.work, move.change.team
    if (work.faults or work.wishes) and Kind.REVIEWER in team.crew:
        move.go(Stage.REVIEW, f"Stopped for the reviewer after {team.limits.rounds} round(s).")
    else:
        _to_the_tester(move, f"Delivered code {work.fingerprint}.")


def _to_the_tester(move: Move, reason: str) -> None:
    untested = move.work.story.criteria and not move.work.own_tests
    move.go(Stage.DESIGN if untested else Stage.RUN, reason)


def _designed(move: Move, done: Worked) -> None:
    card, questions = move.card, move.work.questions
    if not questions:
        move.go(Stage.RUN, f"Wrote {move.work.own_tests}: {done.why}")
        return
    move.publish(MessageType.DEFECT, Kind.TESTER, ambiguous=questions)
    reason = " ".join(f"{id} is ambiguous: {question}" for id, question in questions.items())
    if move.work.asked < move.change.team.limits.replans:
        move.update(asked=move.work.asked + 1)
        move.go(Stage.CLARIFY, reason)
    else:
        move.update(asked=0)
        move.go(Stage.CLARIFY, reason, State.WAITING_HUMAN)
        card.code, card.wait = "ambiguous", None
        card.reason = f"{reason} Give your answer as the comment of `agency inbox reject`."


def _clarified(move: Move, done: Worked) -> None:
    story = move.work.story
    move.card.criteria = [criterion.text for criterion in story.criteria]
    move.publish(MessageType.ASSIGNMENT, Kind.PRODUCT, story=story, why=done.why)
    move.go(Stage.DESIGN, f"Product answered: {done.why}")


def _ran(move: Move, _: Worked) -> None:
    work, team = move.work, move.change.team
    if work.test_faults:
        _rewrite(move)
        return
    if not (report := work.valid_report):
        move.go(Stage.RUN, "The report is on other code, so it is void.")
        return
    testable = not work.story.criteria or work.own_tests in work.tests
    if work.new_failures(report) and testable and work.fixes < team.limits.fixes:
        move.go(Stage.TRIAGE, f"Tests: {report}.")
        return
    move.publish(MessageType.DEFECT, Kind.TESTER, report=report, defects=[])
    wants_review = work.changed or work.purpose == "story"
    if wants_review and Kind.REVIEWER in team.crew and not work.new_failures(report):
        move.go(Stage.REVIEW, f"Tests: {report}.")
    else:
        _finish(move, f"Tests: {report}.")


def _rewrite(move: Move) -> None:
    work, faults = move.work, " ".join(move.work.test_faults)
    if work.rewrites + 1 < move.change.team.limits.rounds:
        move.update(rewrites=work.rewrites + 1)
        move.go(Stage.DESIGN, f"The tests go back to the tester: {faults}")
        return
    # Their names stay expected, so that no later run counts as a pass.
    tests = {path: text for path, text in work.tests.items() if path != work.own_tests}
    objection = f"The tester wrote no tests that could run: {faults}"
    move.update(tests=tests, test_faults=[], objections=[*work.objections, objection])
    move.go(Stage.RUN, objection)


def _triaged(move: Move, done: Worked) -> None:
    defects = move.work.found
    move.publish(
        MessageType.DEFECT, Kind.TESTER, report=move.work.report, defects=defects, why=done.why
    )
    urgent = move.file(defects)
    if move.work.test_faults:
        _rewrite(move)
    else:
        interrupt(move, urgent, State.REJECTED)


def _reviewed(move: Move, done: Worked) -> None:
    work, defects = move.work, move.work.found
    if work.reviewed:
        move.go(Stage.REVIEW, "The rest of the diff takes another call.")
    elif urgent := move.file(defects):
        move.publish(MessageType.REVIEW_COMMENT, Kind.REVIEWER, defects=defects, why=done.why)
        if work.fixes < move.change.team.limits.fixes:
            interrupt(move, urgent, State.REJECTED)
            return
        move.update(objections=[*work.objections, *(defect.text for defect in urgent)])
        _once_tested(move, "The reviewer still objects, and no fix is left.")
    else:
        if work.valid_report:
            move.publish(MessageType.COMPLETION, Kind.REVIEWER, backlog=defects, why=done.why)
        _once_tested(move, f"The reviewer passed it: {done.why}")


def _once_tested(move: Move, reason: str) -> None:
    if move.work.valid_report:
        _finish(move, reason)
    else:
        _to_the_tester(move, f"{reason} There is no report on this code yet.")


def interrupt(move: Move, defects: list[Defect], state: State) -> None:
    """Have a fix card deal with the defects, while this one waits."""
    move.update(fixes=move.work.fixes + 1)
    work = replace(move.work, purpose="fix", stage=Stage.SURVEY, owner=move.card.id, found=defects)
    fresh = replace(work, defects=[], notes=[], wishes=[], patch="", sources="")
    fix = hand_out(move.change, move.card, fresh, needs=[])
    move.wait([fix.id], Stage.ADOPT, state, " ".join(f"{d.severity}: {d.text}" for d in defects))


def _finish(move: Move, reason: str) -> None:
    card, work = move.card, move.work
    move.update(objections=list(dict.fromkeys([*work.objections, *work.faults])))
    if card.final:
        move.go(Stage.DELIVER, reason)
        return
    card.result, card.reason = Note([], reason), work.caution
    card.gate = bool(work.caution) or move.change.team.role(card.role).gate
    reviewing.accept(move.change, card, reason)


def _reported(move: Move, done: Worked) -> None:
    card, work = move.card, move.work
    card.result, card.gate = done.note, move.change.team.gate or bool(work.caution)
    card.reason = work.caution
    if failing := failing_tests(work):
        assert done.note
        card.code, card.reason = TESTS_FAIL, " ".join([failing, *done.note.objections])
    reviewing.accept(move.change, card, done.why)


def failing_tests(work: Work) -> str | None:
    report = work.valid_report
    if report and report.is_a_pass:
        return None
    return f"Tests fail: {report}." if report and report.failures else "No test has passed."


_AFTER: dict[Stage, Callable[[Move, Worked], None]] = {
    Stage.BASELINE: lambda move, done: move.go(Stage.SPECIFY, done.why),
    Stage.SPECIFY: _specified,
    Stage.AUDIT: _specified,
    Stage.CLARIFY: _clarified,
    Stage.GATHER: _gathered,
    Stage.SURVEY: _surveyed,
    Stage.WRITE: lambda move, done: move.go(Stage.SELF_CHECK, f"Wrote the code: {done.why}"),
    Stage.SELF_CHECK: _self_checked,
    Stage.ADOPT: _delivered,
    Stage.DESIGN: _designed,
    Stage.RUN: _ran,
    Stage.TRIAGE: _triaged,
    Stage.REVIEW: _reviewed,
    Stage.DELIVER: _reported,
}
