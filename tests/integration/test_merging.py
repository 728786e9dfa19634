import pytest

from tests.support.model import Error, good_reply, issue, point, rework
from tests.support.reading import (
    SMALL_CARDS,
    assert_cited,
    claiming,
    crates,
    first_half,
    ledger,
    note,
    two_halves,
)


@pytest.fixture
def run_halves(user, model):
    """Run a document of two cards and a merge under a script."""

    def run(script):
        model.script = lambda call: two_halves(call) if call.kind == "planner" else script(call)
        return user.run(user.write("a.md", ledger(4)), team=user.team(SMALL_CARDS))

    return run


def test_citations_survive_every_level_of_a_tree_that_fits_a_small_context(user, model):
    ran = user.run(user.write("a.md", ledger(300)), context_tokens=2048)

    [result] = ran.results
    assert ran.status == 0
    assert len(model.calls_of("aggregator")) > 2
    assert all(call.prompt_tokens + call.max_tokens <= 2048 for call in model.calls)
    assert_cited(user, result)
    points = [each for each in result["citations"] if each["at"].startswith("/points/")]
    assert [crates(each["quote"]) for each in points][-1] == [299]
    for each in points:
        text = result["output"]["points"][int(each["at"].split("/")[2])]
        assert crates(text) == crates(each["quote"])


def test_merged_text_is_checked_for_support_and_a_complete_template(run_halves, model):
    def script(call):
        if call.kind != "aggregator":
            return None
        replies = [claiming(call, "In all 9,876 crates moved."), claiming(call, " "), None]
        return replies[len(model.calls_of("aggregator")) - 1]

    ran = run_halves(script)

    assert ran.status == 0
    assert (len(model.calls_of("worker")), len(model.calls_of("aggregator"))) == (2, 3)
    assert "9,876" in model.calls_of("aggregator")[1].user
    assert not any("9,876" in call.user for call in model.calls_of("reviewer"))
    assert "9,876" not in note(ran, "a.md")


def test_a_contradiction_reopens_the_cards_that_made_it(run_halves, model):
    def script(call):
        if call.kind == "aggregator" and len(model.calls_of("aggregator")) == 1:
            clash = {"cites": [2, len(call.lines)], "comment": "Only one of them moved."}
            return good_reply(call) | {"contradictions": [clash]}
        return None

    ran = run_halves(script)

    told = ["Only one of them moved." in call.user for call in model.calls_of("worker")]
    assert ran.status == 0
    assert told == [False, False, True, True]
    assert len(model.calls_of("aggregator")) == 2


def test_the_review_of_a_merge_reopens_only_the_card_at_fault(run_halves, model):
    def script(call):
        if call.kind == "aggregator":
            return good_reply(call) | {"points": [point(call.lines[-1], len(call.lines))]}
        merged_once = len(model.calls_of("aggregator")) == 1
        if call.kind == "reviewer" and merged_once and len(model.calls_of("worker")) == 2:
            return rework(issue(2, "It never moved."))
        return None

    ran = run_halves(script)

    [again] = model.calls_of("worker")[2:]
    assert ran.status == 0
    assert "It never moved." in again.user
    assert crates(" ".join(again.lines)) == [2, 3]


def test_a_part_that_failed_is_named_as_a_gap(run_halves):
    ran = run_halves(lambda call: Error(400, "Not this part.") if first_half(call) else None)

    [result] = ran.results
    assert (ran.status, result["status"]) == (1, "needs_human")
    assert crates(" ".join(result["output"]["points"])) == [2, 3]
    assert "Characters 0 to" in result["warnings"][0]
    assert "Not this part." in note(ran, "a.md")
