"""Whatever the roles and the human do, the software flow ends, and never well on failing tests."""

from dataclasses import replace
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from agency.flow import answers
from agency.flow.advance import advance, begin
from agency.flow.cards import MOVES, NORMAL, SUPERSEDED, State
from agency.flow.change import Change
from agency.flow.notes import Note
from agency.flow.outcomes import Failed, Parked, Worked
from agency.flow.software.work import (
    KIND_OF,
    ChangeNote,
    Criterion,
    Defect,
    Report,
    Stage,
    Story,
)
from agency.teams.load import load_team

TEAM = load_team("software")
ENDED = (State.PASSED, State.FAILED)
MAJOR = [Defect("major", "Wrong.", "tester")]
ANSWERS = [answers.Approve(), answers.Reject("Again."), answers.Retry(), answers.Skip()]


def stories(*needs):
    return [Story(f"s{n}", "Do.", [Criterion("It does.", [])], on) for n, on in enumerate(needs)]


class Board:
    def __init__(self):
        self.cards, self.ids = {}, count(1)
        self.change(begin, 1, "Goal.", NORMAL, "plan")

    @property
    def live(self):
        return [card for card in self.cards.values() if card.code != SUPERSEDED]

    @property
    def ready(self):
        return [card for card in self.live if card.wait is not None]

    def change(self, decide, *arguments):
        decide(change := Change(TEAM, self.ids), *arguments)
        assert len({card.id for card in change.changed}) == len(change.changed)
        for card in change.changed:
            assert card.state in MOVES[self.cards[card.id].state] | {self.cards[card.id].state}
        self.cards |= {card.id: card for card in change.changed + change.created}
        for card in self.live:
            assert card.kind == KIND_OF[card.work.stage]
            assert card.result or card.state != State.IN_REVIEW
            assert card.code or card.state not in (State.FAILED, State.WAITING_HUMAN)
            assert card.wait is None or card.state not in (*ENDED, State.WAITING_HUMAN)
            blocked = card.wait is None and card.state not in (*ENDED, State.WAITING_HUMAN)
            if blocked and all(self.cards[need].state in ENDED for need in card.needs):
                assert card.needs and card.state != State.IN_REVIEW, "Nothing would wake it."
                card.wait = 0

    def turn(self, card, outcome):
        if card.state != State.IN_REVIEW:
            card.move(State.IN_PROGRESS)
        self.change(advance, card, outcome, self.live)
        return self.cards[card.id]

    def outcomes(self, card):
        """What a role could make of the card, the good outcome first."""
        work = card.work

        def worked(needs=(), **facts):
            return Worked(replace(work, **facts), "Why.", list(needs), Note([], "Why."))

        code = {"files": {"a.py": str(card.version)}, "notes": [ChangeNote("So.", [], [])]}
        tests = {"own_tests": "t.py", "tests": {"t.py": ""}, "test_faults": [], "questions": {}}
        others = [c.id for c in self.live if c.work.purpose == "story" and c.id not in card.needs]
        others = [id for id in others if id != card.id and work.purpose == "story"]
        settled = any(self.cards[need].work.purpose == "conflict" for need in card.needs)
        failing = worked(report=Report(work.fingerprint, 1, {"test": "No."}))
        return {
            Stage.SPECIFY: [worked(drafts=stories(["s1"], [], [])), worked(drafts=stories([]))],
            Stage.GATHER: [worked(), *[worked(card.needs)] * (len(card.needs) > 1 and not settled)],
            Stage.SURVEY: [worked(), worked(others[:1])],
            Stage.WRITE: [worked(**code, wishes=[]), worked(**code, wishes=["More."])],
            Stage.SELF_CHECK: [worked(faults=[]), worked(faults=["No."]), worked(caution="Big.")],
            Stage.ADOPT: [worked(**code, faults=[], wishes=[]), worked(**code, faults=["No."])],
            Stage.DESIGN: [worked(**tests), worked(questions={"C1": "Which?"})],
            Stage.RUN: [worked(report=Report(work.fingerprint, 1, {})), failing]
            + [worked(test_faults=["Invented."])] * (work.own_tests in work.tests),
            Stage.TRIAGE: [worked(found=MAJOR)]
            + [worked(test_faults=["Mine."])] * (work.own_tests in work.tests),
            Stage.REVIEW: [worked(found=[]), worked(found=MAJOR)],
        }.get(work.stage, [worked()])


@settings(max_examples=150)
@given(st.randoms(use_true_random=False), st.sampled_from([0, 0.2, 0.8]))
def test_every_run_ends_and_only_passing_tests_end_it_well(random, trouble):
    board, patience = Board(), 6
    for _ in range(3000):
        if board.ready:
            card = random.choice(board.ready)
            good, *others = board.outcomes(card)
            others += [Parked("deadline", "Late."), Failed("no", "No.")] * (random.random() < 0.03)
            board.turn(
                card, random.choice(others) if others and random.random() < trouble else good
            )
        elif (waiting := [card for card in board.live if card.needs_human]) and patience:
            patience -= 1
            given = random.choice(ANSWERS) if trouble else answers.Approve()
            if not answers.refusal(waiting[0], given):
                board.change(answers.answer, waiting[0], given, board.live)
        else:
            break
    assert not board.ready
    [final] = [card for card in board.live if card.final]
    if ended_well := final.state == State.PASSED and not final.code:
        assert final.work.valid_report.is_a_pass
    assert ended_well or trouble


def test_a_report_on_other_code_is_void():
    board = Board()
    while (card := board.ready[0]).work.stage != Stage.RUN:
        board.turn(card, board.outcomes(card)[0])
    stale = Worked(replace(card.work, report=Report("0" * 16, 5, {})), "Why.")
    assert board.turn(card, stale).work.stage == Stage.RUN
