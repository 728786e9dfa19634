"""Two jobs on one text, with a human who answers in the first."""

from dataclasses import replace
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from agency.engine.corrections.carrying import amend
from agency.engine.corrections.choosing import Choice
from agency.engine.corrections.notices import notices
from agency.engine.corrections.shapes import shape_of
from agency.flow import answers
from agency.flow import outcomes as o
from agency.flow.notes import Note, Point
from agency.jobs.answering.correcting import correction_of
from agency.roles.fields import record, verdicts
from agency.store.reruns.corrections import Found
from agency.teams.field_schema import plain_schema
from agency.teams.load import load_team
from tests.unit.flow.test_advance import TEAM, Board, plan

JOB = SimpleNamespace(id="job-1", setup=SimpleNamespace(goal=""))
FATES = st.sampled_from(["sound", "doubted", "stuck"])


def gated(workers, final):
    worker = TEAM.roles["worker"].model_copy(update={"gate": workers})
    return TEAM.revised(gate=final, roles=TEAM.roles | {"worker": worker})


def work(board, fates, wording=""):
    while board.ready:
        card = board.ready[0]
        fate = None if card.final else fates[card.first_span // 4]
        points = [point for need in board.needs(card) for point in need.result.points]
        own = Point("points", f"{card.step}{wording}", [card.first_span])
        points = points if card.final else [own, *points]
        if fate == "doubted":
            points[0] = replace(own, doubt="Unlikely.")
        note = Note(points, "Why.", ["Unlikely."] * (fate == "doubted"))
        board.turn(card.id, o.Parked("late", "Late.") if fate == "stuck" else o.Forwarded(note))


def waiting(board):
    return [card for card in board.cards.values() if card.needs_human]


def answer(board, card, given):
    final = board.final
    change = board.answer(card.id, given)
    return correction_of(JOB, change, card, final, given, "ann", False)


def choice(board, corrections, delivered=None):
    found = [Found(each, 0, False, True, delivered, bool(delivered)) for each in corrections]
    return Choice(board.team, "", list(board.cards.values()), found, lambda _: True)


def rerun(board, fates, corrections, delivered, wording=""):
    for _ in range(10):
        work(board, fates, wording)
        board.change(amend, choice(board, corrections, delivered))
        if not board.ready:
            assert not board.change(amend, choice(board, corrections, delivered)).changed
            return board
    raise AssertionError("It never comes to rest.")


def texts(note):
    return [(point.text, point.doubt) for point in note.points]


@given(st.lists(FATES, min_size=3, max_size=3), st.data())
def test_a_rerun_comes_to_the_settled_result_and_asks_nothing_again(fates, data):
    team = gated(data.draw(st.booleans()), data.draw(st.booleans()))
    planned = plan([], [], data.draw(st.sampled_from([[], [0]])))
    first, corrections = Board(planned, team), []
    work(first, fates)
    while cards := waiting(first):
        card, given = cards[0], answers.Approve()
        if not card.result or data.draw(st.booleans()):
            given = answers.Edit([Point("points", f"By hand on {card.step}.", [0])])
        corrections.append(answer(first, card, given))
        work(first, fates)
    delivered = data.draw(st.sampled_from([first.final.result, None]))

    second = rerun(Board(planned, team), fates, corrections, delivered)

    assert not waiting(second)
    assert texts(second.final.result) == texts(first.final.result)

    others = data.draw(st.lists(FATES, min_size=3, max_size=3))
    third = rerun(Board(planned, team), others, corrections, delivered, wording=" again")
    if delivered and any(each.parts for each in corrections) and third.final.result:
        assert texts(third.final.result) == texts(delivered)


def extraction(**item):
    items = {"type": "array", "items": {"type": "object", "properties": item}}
    team = load_team(
        "extract", schema=plain_schema({"type": "object", "properties": {"items": items}})
    )
    board = Board(team=team.revised(steps=team.steps[:1]))
    board.turn(1, o.Planned([o.Piece("read", "Read.", range(4), [], "extractor")], "Why."))
    return board


def test_a_list_is_carried_whole_with_its_open_doubts_unless_its_items_gain_a_field():
    text, name = {"type": "string"}, record.value_point("/items/0/name", "Bolt", [1])
    size = replace(record.value_point("/items/0/size", "M8", [1]), doubt="Unlikely.")

    def read(board, *points):
        root = shape_of(board.team, board.final).root
        board.turn(2, o.Forwarded(verdicts.note(root, points, "Why.")))
        return board

    first = read(extraction(name=text, size=text), size)
    edit = answer(first, first.final, answers.Edit([name, size]))
    settled = [replace(edit, is_whole=False)]

    same = rerun(read(extraction(name=text, size=text)), [], settled, None)
    assert texts(same.final.result) == [("Bolt", None), ("M8", "Unlikely.")] and waiting(same)
    fewer = rerun(read(extraction(name=text)), [], settled, None)
    assert texts(fewer.final.result) == [("Bolt", None)] and not waiting(fewer)
    more = choice(board := read(extraction(name=text, size=text, colour=text)), settled)
    assert not board.change(amend, more).changed
    assert "the field has changed: ann edited items" in notices(more, {}).left_out["/items"]
