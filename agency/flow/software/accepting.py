"""What follows once a developer has delivered: tests, triage, the review and the report."""

from agency.flow import reviewing
from agency.flow.cards import State
from agency.flow.notes import Note
from agency.flow.outcomes import Worked
from agency.flow.software.move import Move, interrupt
from agency.flow.software.work import TESTS_FAIL, Stage, Work
from agency.teams.parts import Kind, MessageType


def delivered(move: Move, _: Worked) -> None:
    work, team = move.work, move.change.team
    if (work.faults or work.wishes) and Kind.REVIEWER in team.crew:
        move.go(Stage.REVIEW, f"Stopped for the reviewer after {team.limits.rounds} round(s).")
    else:
        _to_the_tester(move, f"Delivered code {work.fingerprint}.")


def _to_the_tester(move: Move, reason: str) -> None:
    untested = move.work.story.criteria and not move.work.own_tests
    move.go(Stage.DESIGN if untested else Stage.RUN, reason)


def designed(move: Move, done: Worked) -> None:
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


def clarified(move: Move, done: Worked) -> None:
    story = move.work.story
    move.card.criteria = [criterion.text for criterion in story.criteria]
    move.publish(MessageType.ASSIGNMENT, Kind.PRODUCT, story=story, why=done.why)
    move.go(Stage.DESIGN, f"Product answered: {done.why}")


def ran(move: Move, _: Worked) -> None:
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


def triaged(move: Move, done: Worked) -> None:
    defects = move.work.found
    move.publish(
        MessageType.DEFECT, Kind.TESTER, report=move.work.report, defects=defects, why=done.why
    )
    urgent = move.file(defects)
    if move.work.test_faults:
        _rewrite(move)
    else:
        interrupt(move, urgent, State.REJECTED)


def reviewed(move: Move, done: Worked) -> None:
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


def _finish(move: Move, reason: str) -> None:
    card, work = move.card, move.work
    move.update(objections=list(dict.fromkeys([*work.objections, *work.faults])))
    if card.final:
        move.go(Stage.DELIVER, reason)
        return
    card.result, card.reason = Note([], reason), work.caution
    card.gate = bool(work.caution) or move.change.team.role(card.role).gate
    reviewing.accept(move.change, card, reason)


def reported(move: Move, done: Worked) -> None:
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
