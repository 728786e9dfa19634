"""Flows that a team file lays out."""

from tests.support.model import good_reply, issue, point, rework
from tests.support.reading import ROOF, assert_cited, claiming, ledger, note

PIPELINE = """
    routes = [{ from = "reader", type = "result", to = "judge" }]
    steps = [
        { id = "read", role = "reader", gate = GATE },
        { id = "polish", role = "polisher", needs = ["read"] },
    ]
    [cast]
    reader = "worker"
    judge = "reviewer"
    polisher = "aggregator"
"""


def roles(calls):
    return [call.role for call in calls]


def waiting(user, job):
    return user.agency("inbox", "--job", job, "--json").json


def test_a_pipeline_hands_each_result_to_the_next_step_alone(user, model):
    model.script = lambda call: claiming(call, "A dear roof.") if call.role == "reader" else None
    team = user.own_team(PIPELINE.replace("GATE", "false"))

    ran = user.run(user.write("a.txt", ROOF), team=team)

    assert roles(model.calls) == ["reader", "judge", "polisher"]
    assert model.calls[2].lines == ["A dear roof."]
    assert ran.status == 0
    assert_cited(user, ran.results[0])


def test_fixed_steps_a_plan_and_a_join_mix_and_long_text_is_split(user, model):
    team = user.own_team("""
        divide = "goals"
        routes = [
            { from = "chief", type = "action", to = "digger" },
            { from = "chief", type = "plan", to = "merger" },
        ]
        steps = [
            { id = "skim", role = "skimmer" },
            { id = "aside", role = "bystander" },
            { id = "dig", role = "chief", needs = ["skim"] },
            { id = "all", role = "join", needs = ["aside", "dig"] },
        ]
        limits.card_tokens = 200
        [cast]
        skimmer = "worker"
        bystander = "worker"
        chief = "planner"
        digger = "worker"
        merger = "aggregator"
    """)
    said = {"skimmer": "Skimmed it.", "bystander": "Stood by.", "merger": "Merged it."}
    model.script = lambda call: claiming(call, said[call.role]) if call.role in said else None

    ran = user.run(user.write("a.md", ledger(5)), team=team)

    prompts = {role: [c.user for c in model.calls if c.role == role] for role in roles(model.calls)}
    assert {role: len(each) for role, each in prompts.items()} == {
        **{"skimmer": 2, "bystander": 2, "chief": 1},
        **{"digger": 6, "merger": 1},
    }
    assert "Goal: Be the merger." in prompts["merger"][0]
    assert all("Skimmed it." in text for text in prompts["chief"] + prompts["digger"])
    assert not any("Stood by." in call.user for call in model.calls)
    assert ran.results[0]["output"]["points"] == ["Stood by.", "Stood by.", "Merged it."]


def test_gates_hold_a_step_and_the_delivery_until_a_human_answers(user, model):
    team = user.own_team("    gate = true" + PIPELINE.replace("GATE", "true"))

    ran = user.run(user.write("a.txt", ROOF), team=team)

    assert (ran.status, ran.json["state"], ran.results[0]["status"]) == (3, "paused", "pending")
    assert roles(model.calls) == ["reader", "judge"]
    [step] = waiting(user, ran.job)
    user.agency("inbox", "reject", step["card"], "-m", "Say who pays.")
    assert user.agency("wait", ran.job).status == 3
    assert "Say who pays." in model.calls[2].user

    user.agency("inbox", "approve", step["card"])
    held = user.agency("wait", ran.job, "--json")
    assert (held.status, held.results[0]["output"]) == (3, None)
    assert not (held.out / "a.txt.md").exists()
    assert "delivery waits" in waiting(user, ran.job)[0]["reason"]

    user.agency("inbox", "approve", "--job", ran.job)
    assert user.agency("wait", ran.job).status == 0
    assert roles(model.calls) == ["reader", "judge"] * 2 + ["polisher"]
    assert ROOF in note(ran, "a.txt")


def test_a_mended_file_is_retried_while_the_others_wait_at_a_gate(user):
    team = user.own_team(PIPELINE.replace("GATE", "true"))
    ran = user.run(user.write("a.txt", ROOF), user.write("b.txt", ""), team=team)
    assert (ran.status, len(waiting(user, ran.job))) == (3, 1)

    user.write("b.txt", "It has words now.")
    user.agency("retry", ran.job)

    assert (user.agency("wait", ran.job).status, len(waiting(user, ran.job))) == (3, 2)


def test_a_plan_waits_at_its_gate_and_no_step_is_paid_for(user, model):
    team = user.own_team("""
        divide = "goals"
        routes = [{ from = "chief", type = "action", to = "digger" }]
        [cast]
        chief = "planner;gate = true"
        digger = "worker"
    """)

    ran = user.run(user.write("a.txt", ROOF), team=team)

    [plan] = waiting(user, ran.job)
    assert (ran.status, roles(model.calls)) == (3, ["chief"])
    assert "s3 (digger): Goal 3." in plan["reason"]
    user.agency("inbox", "reject", plan["card"], "-m", "Ask who pays.")
    assert (user.agency("wait", ran.job).status, roles(model.calls)) == (3, ["chief"] * 2)
    assert "Ask who pays." in model.calls[1].user and "Goal 3." in model.calls[1].user

    user.agency("inbox", "approve", plan["card"])
    assert user.agency("wait", ran.job).status == 0
    assert roles(model.calls) == ["chief"] * 2 + ["digger"] * 3


def test_a_sample_ends_when_its_inputs_reach_a_gate(user):
    team = user.own_team(PIPELINE.replace("GATE", "true"))

    ran = user.run(user.notes(4), "--sample", 2, team=team)

    assert (ran.status, len(waiting(user, ran.job))) == (3, 2)
    assert "2 at a gate" in ran.stderr


def test_a_screen_sends_on_only_what_it_passes_or_doubts(user, model):
    team = user.own_team("""
        routes = [
            { from = "reader", type = "result", to = "screen" },
            { from = "screen", type = "result", to = "judge" },
        ]
        steps = [{ id = "read", role = "reader" }]
        [cast]
        reader = "worker"
        screen = "reviewer"
        judge = "reviewer"
    """)
    unsure = {"verdict": "unsure", "issues": [], "why": "Hard to tell."}
    screens, judges = [rework(issue(1, "No.")), unsure, None], [rework(issue(0, "Nor that.")), None]
    model.script = lambda call: {"screen": screens, "judge": judges}.get(call.role, [None]).pop(0)

    ran = user.run(user.write("a.txt", ROOF), team=team)

    assert roles(model.calls) == ["reader", "screen"] + ["reader", "screen", "judge"] * 2
    assert (ran.status, ran.json["screened"], ran.json["strong_calls_saved"]) == (0, 3, 1)
    assert "saved 1 of 3 strong reviews (33%)" in user.agency("status", ran.job).stdout


def test_a_better_version_may_pass_but_its_objection_needs_a_human(user, model):
    lenient = PIPELINE.replace('"reviewer"', '"reviewer;accepts_better = true"')
    better = rework(issue(0, "Still vague.")) | {"verdict": "better"}
    model.script = lambda call: better if call.role == "judge" else None

    ran = user.run(user.write("a.txt", ROOF), team=user.own_team(lenient.replace("GATE", "false")))

    [result] = ran.results
    assert roles(model.calls) == ["reader", "judge"] * 2 + ["polisher"]
    assert (result["status"], result["output"]["points"]) == ("needs_human", [ROOF])
    assert "Still vague." in result["warnings"][0]


def test_a_private_note_is_shared_only_once_it_is_published(user, model):
    keeper = "\"worker;writes = ['private'];may_publish = true\""
    team = user.own_team(PIPELINE.replace("GATE", "false").replace('"worker"', keeper))
    turns = [{"private_note": "My hunch."}, rework(issue(1, "Again.")), {"publish": True}, {}, {}]
    model.script = lambda call: good_reply(call) | turns.pop(0)

    user.run(user.write("a.txt", ROOF), team=team)

    assert ["My hunch." in call.user for call in model.calls] == [False, False, True, True, False]


def test_rows_are_inputs_whose_quotes_can_be_read_and_a_bad_one_fails_alone(user, model):
    table = user.write(
        "t.csv", "Claims in March\n\nid;note\n007;Roof leak\n\n008;屋顶漏水\n".encode("gbk")
    )
    lines = user.write("l.jsonl", '{"note": "Broken gate"}\n{"note": \n')
    model.script = lambda call: (
        good_reply(call) | {"points": [point("A claim.", 1)]} if call.kind == "worker" else None
    )

    ran = user.run(table, lines, user.write("x.pdf", "%PDF"), "--rows")

    assert [(result["input"], result["status"]) for result in ran.results] == [
        *[("t.csv#4", "done"), ("t.csv#6", "done"), ("l.jsonl#1", "done")],
        *[("l.jsonl#2", "failed"), ("x.pdf", "failed")],
    ]
    assert "id: 007" in ran.results[0]["citations"][0]["quote"]
    assert "屋顶漏水" in note(ran, "t.csv#6")
    assert_cited(user, ran.results[0])
