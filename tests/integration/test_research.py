"""The research team, whose planner stays in the loop."""

import pytest

from tests.support.model import good_reply, issue, point, rework
from tests.support.reading import assert_quotes_hold, note

GOAL = "Should we choose Heron or Walrus?"
FACTS = {
    "heron.txt": "Heron answers a query in 12 ms.",
    "walrus.txt": "Walrus answers a query in 90 ms.",
    "prices.txt": "A licence for either costs $400 a year.",
}


@pytest.fixture
def papers(user):
    for name, text in FACTS.items():
        user.write(f"papers/{name}", text)
    return "papers"


def research(user, *inputs, team="research", **settings):
    return user.run(*inputs, "--goal", GOAL, team=team, **settings)


def asks(call, field):
    return field in call.schema["properties"]


def deciding(call, decision, **more):
    return good_reply(call) | {"decision": decision} | more


def step(id, goal, *needs):
    return {"id": id, "goal": goal, "needs": list(needs)}


def test_a_question_over_many_documents_is_answered_from_the_few_that_matter(user, model, papers):
    for number in range(300):
        user.write(
            f"papers/other/{number + 100}.txt", f"Minutes {number + 100} are about the car park."
        )
    user.write("papers/empty.txt", "")

    ran = research(user, papers)

    [result] = ran.results
    assert (ran.status, ran.json["inputs"], result["input"]) == (0, 1, GOAL)
    assert not any("car park" in call.user for call in model.calls)
    assert {c["source"] for c in result["citations"]} == {"papers/heron.txt", "papers/walrus.txt"}
    assert_quotes_hold(user, result)
    assert "empty.txt" in result["warnings"][0]
    assert note(ran, "report").startswith(f"# {GOAL}")
    assert "(papers/heron.txt)" in note(ran, "report")


def test_the_planner_has_a_step_redone_then_changes_route_and_is_capped(user, model, papers):
    decisions = [
        {"decision": "redo", "redo": [{"id": "s2", "change": "Give the speed."}]},
        {"decision": "change_route", "steps": [step("s1", "What does a licence cost?", "s2")]},
    ]

    def script(call):
        if asks(call, "redo"):
            return good_reply(call) | decisions.pop(0)
        return good_reply(call) | {"why": "Sound work."} if call.kind == "reviewer" else None

    model.script = script

    ran = research(user, papers)

    planning, *steering = model.calls_of("planner")
    workers = model.calls_of("worker")
    assert len(steering) == 2 and not asks(planning, "redo")
    assert "Review: Sound work." in steering[0].user and "12 ms" in steering[0].user
    assert len(workers) == 5
    assert "Goal 2." in workers[3].user and "Give the speed." in workers[3].user
    assert "$400" in model.calls_of("aggregator")[0].user
    assert ran.status == 0


@pytest.mark.parametrize("decision", ["reword", "add_tool", "skip"])
def test_a_step_rejected_twice_goes_up_to_the_planner(user, model, papers, decision):
    user.agency("team", "new", "mine", "--from", "research")
    file = user.folder / "mine/team.toml"
    file.write_text(file.read_text().replace('", "read"]', '"]\nspare_tools = ["read"]'))

    def script(call):
        if call.kind == "reviewer" and "Goal: Goal 2." in call.user:
            return rework(issue(0, "The search missed the goal.", "relevance"))
        if call.kind == "planner" and asks(call, "goal"):
            return deciding(call, decision, goal="What does a licence cost?")
        return None

    model.script = script

    [result] = research(user, papers, team="mine").results

    [ruling] = [call for call in model.calls_of("planner") if asks(call, "goal")]
    assert "missed the goal" in ruling.user and "search {" in ruling.user
    later = [call for call in model.calls_of("worker") if call.at > ruling.at]
    assert not any("Tool read(" in c.user for c in model.calls_of("worker") if c not in later)
    if decision == "skip":
        assert (later, result["status"]) == ([], "needs_human")
        assert "skipped step s2" in result["warnings"][0]
    else:
        assert result["status"] == "done" and "$400" in later[0].user
        assert ("Tool read(" in later[0].user) == (decision == "add_tool")


def test_a_contradiction_between_sections_is_sent_back(user, model, papers):
    clash = [rework(issue(1, "The answer and the evidence disagree.", "contradiction"))]
    model.script = lambda call: (
        clash.pop() if clash and call.kind == "reviewer" and "(answer," in call.user else None
    )

    ran = research(user, papers)

    assert ran.status == 0 and not clash
    assert any("disagree" in call.user for call in model.calls if call.kind != "reviewer")


def test_a_question_that_nothing_answers_needs_a_human(user, model):
    [result] = research(user, user.write("a.txt", "The car park is full.")).results

    assert (result["status"], result["citations"]) == ("needs_human", [])
    assert "No step found anything" in result["warnings"][0]


def test_twelve_steps_with_long_histories_finish_in_a_context_of_4096_tokens(user, model):
    filler = "and the ledger of the long shed was then counted again by the night shift " * 4
    for topic in range(4):
        lines = (f"Topic{'abcd'[topic]} crate {1000 + n} was moved {filler}." for n in range(30))
        user.write(f"papers/{topic}.txt", "\n\n".join(lines))
    user.agency("team", "new", "mine", "--from", "research")
    with (user.folder / "mine/team.toml").open("a") as file:
        file.write("\n[limits]\nmost_steps = 12\n")

    def script(call):
        reply = good_reply(call)
        if call.kind == "planner" and not asks(call, "decision"):
            ids = [f"s{n}" for n in range(12)]
            return reply | {
                "steps": [step(id, f"Topica {id}", *ids[:n]) for n, id in enumerate(ids)]
            }
        if call.kind == "worker":
            done = call.user.count("\n- search")
            search = {"tool": "search", "arguments": {"query": f"Topic{'abcd'[done % 4]}"}}
            facts = [point(line, n) for n, line in enumerate(call.lines[:3], 1)]
            return reply | {"facts": facts, "needs": [search] * (done < 4)}
        return reply

    model.script = script

    ran = research(user, "papers", team="mine", context_tokens=4096)

    assert ran.status == 0, ran.results
    assert max(call.prompt_tokens + call.max_tokens for call in model.calls) <= 4096
    last = model.calls_of("worker")[-1].user
    assert "From them you noted:" in last and "Topicd" in last
    assert "more)" in last.partition("Found in earlier steps")[2]
