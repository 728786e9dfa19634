import json

import pytest

from tests.support.model import Error, Text, good_reply, issue, point, rework
from tests.support.reading import ROOF, WRONG, assert_cited, claiming, crates, kinds, ledger, note


@pytest.fixture
def roof(user):
    return user.write("a.txt", ROOF)


def test_a_wrong_figure_is_reworked_before_any_reviewer_runs(user, model, roof):
    model.script = lambda call: claiming(call, WRONG) if len(model.calls) == 1 else None

    ran = user.run(roof)

    assert kinds(model.calls) == ["worker", "worker", "reviewer"]
    assert WRONG in model.calls[1].user
    assert (ran.status, ran.results[0]["rounds"]) == (0, 2)
    assert "500,000" not in model.calls[2].user + note(ran, roof)


def test_a_figure_that_stays_wrong_is_shown_as_an_unconfirmed_assumption(user, model, roof):
    model.script = lambda call: claiming(call, ROOF, WRONG) if call.kind == "worker" else None

    ran = user.run(roof)

    [result] = ran.results
    assert (ran.status, result["status"], result["rounds"]) == (1, "needs_human", 3)
    assert len(model.calls_of("worker")) == 3
    assert not any(WRONG in call.user for call in model.calls_of("reviewer"))
    assert (result["output"]["points"], result["output"]["assumptions"]) == ([ROOF], [WRONG])
    assert "500,000" in result["warnings"][0]
    assert f"## Unconfirmed assumptions\n\n- {WRONG}" in note(ran, roof)
    assert f"agency inbox --job {ran.job}" in ran.stderr


def test_a_note_that_only_copies_the_examples_dots_is_never_done(user, model, roof):
    dots = [{"text": "...", "cites": [1]}]
    model.script = lambda call: (
        good_reply(call) | {"summary": dots, "points": dots} if call.kind == "worker" else None
    )

    ran = user.run(roof)

    [result] = ran.results
    assert (ran.status, result["status"], result["rounds"]) == (1, "needs_human", 3)
    assert result["output"]["points"] == []


def test_rework_carries_the_comments_and_the_draft_and_the_best_round_is_kept(user, model, roof):
    drafts = [["Apples.", "Pears."], ["Plums.", "Figs.", "Dates."], ["Limes.", "Melons."]]
    verdicts = [
        rework(issue(2, "Name the cost."), issue(3, "Drop this.")),
        rework(issue(4, "Not in the text.")),
        rework(issue(2, "Worse."), issue(3, "Worse still.")),
    ]
    model.script = lambda call: (
        claiming(call, *drafts.pop(0)) if call.kind == "worker" else verdicts.pop(0)
    )

    ran = user.run(roof)

    output = ran.results[0]["output"]
    assert kinds(model.calls) == ["worker", "reviewer"] * 3
    assert all(text in model.calls[2].user for text in ("Name the cost.", "Apples.", "Pears."))
    assert (output["points"], output["assumptions"]) == (["Plums.", "Figs."], ["Dates."])
    assert (ran.status, ran.json["needs_human"]) == (1, 1)


def test_a_rework_writes_only_the_faulty_point_and_code_keeps_the_rest(user, model, roof):
    drafts = [["Apples.", WRONG, "Pears."], [ROOF]]
    model.script = lambda call: claiming(call, *drafts.pop(0)) if call.kind == "worker" else None

    [result] = user.run(roof).results

    asked = model.calls[1].schema["properties"]
    assert (list(asked), asked["points"]["maxItems"]) == (["points", "why"], 1)
    assert (result["status"], result["output"]["points"]) == ("done", ["Apples.", ROOF, "Pears."])
    assert result["output"]["summary"]


def test_a_missing_verdict_is_never_a_pass(user, model, roof):
    replies = [
        {"issues": [], "why": "Looks good."},
        Text("Looks good to me."),
        {"verdict": None, "issues": [], "why": "Fine."},
        rework(),
    ]
    model.script = lambda call: replies.pop(0) if call.kind == "reviewer" else None

    [result] = user.run(roof).results

    assert kinds(model.calls) == ["worker"] + ["reviewer"] * 4
    assert (result["status"], result["error"]["code"]) == ("needs_human", "bad_replies")


def test_a_reviewers_outage_is_never_a_rejection(user, model, roof):
    outage = [Error(503), Error(500), Error(429), Error(502)]
    model.script = lambda call: outage.pop() if call.kind == "reviewer" and outage else None

    ran = user.run(roof)

    assert kinds(model.calls) == ["worker"] + ["reviewer"] * 5
    assert (ran.status, ran.results[0]["rounds"]) == (0, 1)


def test_a_bad_reply_is_retried_three_times_with_the_reason_and_then_waits(user, model, roof):
    def script(call):
        whole = json.dumps(good_reply(call))
        replies = [Text(whole, "length"), {"why": "No points."}, Text(whole[:-30]), Text("")]
        return replies[len(model.calls) - 1]

    model.script = script

    ran = user.run(roof)

    [waiting] = user.agency("inbox", "--job", ran.job, "--json").json
    events = user.agency("trace", waiting["card"], "--json").json["events"]
    reasons = [event["error"] for event in events if event["event"] == "call"]
    assert kinds(model.calls) == ["worker"] * 4
    assert all(why in call.user for why, call in zip(reasons, model.calls[1:], strict=False))
    assert (ran.status, ran.results[0]["output"], waiting["code"]) == (1, None, "bad_replies")


def test_a_card_past_its_deadline_waits_for_a_human(user, model, roof):
    model.script = lambda call: Error(429, headers={"Retry-After": "0.2"})

    ran = user.run(roof, team=user.team(("[limits]", "[limits]\ndeadline_hours = 0.0005")))

    [result] = ran.results
    assert (ran.status, result["status"], result["error"]["code"]) == (1, "needs_human", "deadline")


def test_a_draft_that_comes_back_unchanged_and_is_rejected_again_goes_to_a_human(user, model, roof):
    model.script = lambda call: (
        claiming(call, "Apples.")
        if call.kind == "worker"
        else rework(issue(2, f"Not in the text{'!' * len(model.calls)}"))
    )

    [result] = user.run(roof).results

    assert kinds(model.calls) == ["worker", "reviewer"] * 2
    assert (result["status"], result["output"]["assumptions"]) == ("needs_human", ["Apples."])


def test_a_remark_on_a_point_that_does_not_exist_is_dropped_only_beside_a_real_one(
    user, model, roof
):
    verdicts = [rework(issue(7, "Which?")), rework(issue(9, "What?"), issue(2, "Name the cost."))]
    model.script = lambda call: verdicts.pop(0) if call.kind == "reviewer" and verdicts else None

    ran = user.run(roof)

    asked = model.calls[1].schema["properties"]["issues"]["items"]["properties"]["point"]
    assert (ran.status, asked["maximum"]) == (0, 2)
    assert kinds(model.calls) == ["worker", "reviewer", "reviewer", "worker", "reviewer"]
    assert "Name the cost." in model.calls[3].user


def test_a_fault_in_a_long_text_is_reworked_from_the_lines_that_bear_on_it(user, model):
    def script(call):
        if len(model.calls) == 1:
            return claiming(call, "Crate 1000 was moved.", "Crate 1040 was lost on 3 May.")
        if call.kind == "worker":
            line = crates(" ".join(call.lines)).index(40) + 1
            unasked = point("A crate was moved.", line)
            return good_reply(call) | {"points": [point("Crate 1040 was counted.", line), unasked]}
        return None

    model.script = script

    [result] = user.run(user.write("a.md", ledger(60)), context_tokens=32_000).results

    first, again = model.calls_of("worker")
    assert len(again.user) < len(first.user) / 2
    assert result["output"]["points"] == ["Crate 1000 was moved.", "Crate 1040 was counted."]
    assert crates(result["citations"][-1]["quote"]) == [40]
    assert_cited(user, result)


def test_a_point_that_only_repeats_the_cards_goal_is_dropped(user, model, roof):
    def script(call):
        told = [line for line in call.user.splitlines() if line.startswith(("Goal:", "Criteria:"))]
        return claiming(call, *told, ROOF) if call.kind == "worker" else None

    model.script = script

    [result] = user.run(roof).results

    assert (result["output"]["points"], result["rounds"]) == ([ROOF], 1)


def test_sound_points_outlive_a_rework_that_gives_one_item_too_many(user, model, roof):
    drafts = [["Apples.", "Pears.", "Plums and figs.", "Limes."], ["Plums.", "Figs."]]
    verdicts = [rework(issue(4, "Name one fruit."))]

    def script(call):
        if call.kind == "worker":
            return claiming(call, *drafts.pop(0))
        return verdicts.pop() if verdicts else None

    model.script = script
    [result] = user.run(roof).results

    assert result["output"]["points"] == ["Apples.", "Pears.", "Plums.", "Limes."]
