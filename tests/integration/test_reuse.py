"""Running again pays only for what changed."""

import json
from itertools import count

import pytest

from agency.jobs.output.destination import OVERVIEW
from tests.support.fields import cited, extract, filled
from tests.support.model import Error, Gate, Text, good_reply, issue, point, rework
from tests.support.reading import (
    ROOF,
    SMALL_CARDS,
    WRONG,
    assert_cited,
    claiming,
    kinds,
    ledger,
    note,
)
from tests.support.regress import invoices, reads, team_with
from tests.support.user import eventually

GATED = ("overview =", "gate = true\noverview =")


def varied(script=lambda call: None):
    """Like a real model, it never gives the same words twice."""
    replies = count()

    def reply(call):
        if scripted := script(call):
            return scripted
        good, word = good_reply(call), "".join(chr(97 + int(n)) for n in str(next(replies)))
        if good.get("points"):
            good["points"][0] = point(f"It tells of the roof, and of {word}.", 1)
        return good

    return reply


def outputs(ran):
    return [(each["status"], each["output"], each["citations"]) for each in ran.results]


def bill(ran):
    return ran.json["calls"], ran.json["tokens"]


def test_an_unchanged_folder_takes_no_call_even_with_no_budget_left(user, model):
    model.script, team = varied(), user.team(SMALL_CARDS, name=user.folder.name)
    user.write("notes/long.md", ledger(12))
    first = user.agency("run", team, user.notes(2), "--json")
    paid = len(model.calls)

    again = user.agency("run", team, "notes", "--json", "--max-tokens", 1)

    assert (again.status, bill(again), len(model.calls)) == (0, (0, 0), paid)
    assert (again.json["reused"], outputs(again)) == (paid, outputs(first))
    assert note(again, OVERVIEW) == note(first, OVERVIEW)
    card = next(each for each in user.cards(again.job) if each["role"] == "worker")
    assert f"in {first.job}, which asked the same" in user.agency("trace", card["id"]).stdout
    [counts] = user.agency("metrics", "--team", team, "--by", "team", "--json").json["rows"]
    assert (counts["calls"], counts["reviews"]) == (paid, len(model.calls_of("reviewer")))


def test_an_edit_pays_for_its_own_part_and_the_merges_above_it(user, model):
    model.script, team = varied(), user.team(SMALL_CARDS)
    text = ledger(60)
    user.run(user.write("a.md", text), team=team)
    whole = len(model.calls_of("worker"))
    model.calls.clear()

    added = "# Entry\nA barrel turned up behind the door, and nobody knows whose it is.\n\n"
    user.write("a.md", text.replace("# Entry\nCrate 1005", f"{added}# Entry\nCrate 1005"))
    edited = user.run("a.md", team=team)

    read = model.calls_of("worker")
    assert any("barrel" in call.user for call in read) and len(read) <= 2 < whole // 5
    assert len(model.calls_of("reviewer")) <= len(read) + len(model.calls_of("aggregator"))
    assert edited.status == 0
    assert_cited(user, edited.results[0])


def test_rework_and_bad_replies_are_replayed_and_no_bad_reply_is_kept(user, model):
    def script(call):
        if call.kind == "reviewer":
            return None if "you asked for" in call.user else rework(issue(1, "Say more."))
        if "was refused" not in call.user:
            return Text(json.dumps(good_reply(call)), finish_reason="length")
        return claiming(call, WRONG) if "round" not in call.user else None

    model.script = varied(script)
    first = user.run(user.write("a.txt", ROOF))
    assert (first.status, first.results[0]["rounds"]) == (0, 3)
    assert user.calls(first.job) == {"ok": 5, "bad_reply": 3}

    again = user.run("a.txt")
    assert (bill(again), outputs(again), again.results[0]["rounds"]) == ((0, 0), outputs(first), 3)

    model.script = lambda call: Text("Hm.")
    assert user.run(user.write("b.txt", WRONG)).json["needs_human"] == 1
    model.script = varied()
    assert user.run("b.txt").json.items() >= {"done": 1, "calls": 2}.items()


def test_a_kept_reply_that_the_checks_now_refuse_is_paid_for_again(user, model):
    first = user.run(user.write("a.txt", ROOF))
    user.sql("UPDATE calls SET reply = '{}' WHERE job = %s AND role = 'worker'", first.job)

    again = user.run("a.txt")

    assert (user.calls(again.job), outputs(again)) == ({"ok": 1}, outputs(first))


def test_fresh_pays_again_its_replies_win_and_deleted_ones_are_gone(user, model):
    model.script = varied()
    first, fresh = user.run(user.write("a.txt", ROOF)), user.run("a.txt", "--fresh")
    again = user.run("a.txt")

    assert (fresh.json["calls"], again.json["calls"]) == (2, 0)
    assert outputs(again) == outputs(fresh) != outputs(first)

    user.agency("delete", fresh.job)
    assert outputs(user.run("a.txt")) == outputs(first)
    user.agency("delete", first.job)
    assert user.run("a.txt").json["calls"] == 2


def test_each_document_gets_back_its_own_reply_to_a_shared_question(user, model):
    """The reviews that follow depend on the words of that reply."""
    both = Gate(lambda call: call.kind == "worker")
    script = varied()

    async def held(call):
        return await both(call) or script(call)

    model.script = held
    running, _ = user.begin(user.write("a.txt", ROOF), user.write("b.txt", f"{ROOF}\n"))
    eventually(lambda: len(both.held) == 2)
    both.open()
    first = user.finish(running)
    borrowed = user.run(user.write("c.txt", f"{ROOF}\n\n"))
    user.run(user.write("d.txt", f"{ROOF}\n\n\n"), "--fresh")

    again = user.run("a.txt", "b.txt", "c.txt")

    assert (bill(again), outputs(again)) == ((0, 0), outputs(first) + outputs(borrowed))
    assert outputs(first)[0][1] != outputs(first)[1][1]


def test_identical_inputs_are_paid_for_once_even_with_fresh(user, model):
    model.script = varied()
    for number in range(40):
        user.write(f"in/{number:02}.txt", (ROOF, WRONG)[number % 2])
    assert user.run("in", "--estimate").json["calls"] == 4

    ran = user.run("in", "--fresh")

    assert (ran.json["done"], ran.json["calls"], len(model.calls)) == (40, 4, 4)
    points = [each["output"]["points"] for each in ran.results]
    assert points == points[:2] * 20
    assert all(c["source"] == each["input"] for each in ran.results for c in each["citations"])


@pytest.mark.parametrize("stop", ["gate", "inbox"])
def test_a_twin_does_not_wait_for_a_human(user, model, stop):
    if stop == "inbox":
        model.script = lambda call: claiming(call, WRONG) if call.kind == "worker" else None
    team = user.team(GATED) if stop == "gate" else "digest"

    ran = user.run(user.write("a.txt", ROOF), user.write("b.txt", ROOF), team=team)

    waiting = user.agency("inbox", "--job", ran.job, "--json").json
    assert [each["input"] for each in waiting] == ["a.txt", "b.txt"]
    assert not model.repeats


@pytest.mark.parametrize("ceiling", [False, True])
def test_twins_that_pass_a_gate_together_pay_once_for_what_follows(user, model, ceiling):
    team = user.own_team("""
        steps = [
            { id = "read", role = "reader", gate = true },
            { id = "polish", role = "polisher", needs = ["read"] },
        ]
        [cast]
        reader = "worker"
        polisher = "aggregator"
    """)
    gated = user.run(*(user.write(f"{name}.txt", ROOF) for name in "abc"), team=team)
    if ceiling:
        user.agency("resume", gated.job, "--max-tokens", 1)
    model.script = polishing = Gate()

    user.agency("inbox", "approve", "--job", gated.job)
    if ceiling:
        assert "ceiling" in user.agency("wait", gated.job, "--json").json["reason"]
        resumed = user.start("resume", gated.job, "--max-tokens", 100_000)
    eventually(lambda: polishing.held)
    assert [card["code"] for card in user.cards(gated.job)].count("twin") == 2
    polishing.open()

    assert not ceiling or user.finish(resumed).status == 0
    assert user.agency("wait", gated.job, "--json").json.items() >= {"done": 3, "calls": 2}.items()


def test_retry_asks_again_and_its_replies_win(user, model):
    model.script = lambda call: Error(400)
    failed = user.run(user.write("a.txt", ROOF))
    model.script = varied()
    between = user.run("a.txt")

    retried = user.agency("retry", failed.job, "--json")

    assert user.calls(failed.job) == {"error": 1, "ok": 2}
    assert outputs(user.run("a.txt")) == outputs(retried) != outputs(between)


def test_a_humans_retry_of_a_reused_result_asks_again(user, model):
    model.script = lambda call: claiming(call, WRONG) if call.kind == "worker" else None
    user.run(user.write("a.txt", ROOF))
    model.script = varied()
    again = user.run("a.txt")
    assert (again.json["needs_human"], bill(again)) == (1, (0, 0))

    user.agency("inbox", "retry", "--job", again.job)

    assert user.agency("wait", again.job, "--json").json.items() >= {"done": 1, "calls": 2}.items()


def test_trials_of_a_team_take_no_reply_and_leave_none(user, model):
    model.script, team = reads, team_with(user, invoices(1))
    for _ in range(2):
        user.agency("regress", team, "--repeats", 2)
    assert set(model.repeats.values()) == {3}

    model.script = varied()
    user.run(user.write("a.txt", ROOF))
    model.calls.clear()
    user.agency("team", "try", "worker", "a.txt")
    assert kinds(model.calls) == ["worker"]


def test_extract_reuses_until_its_schema_changes(user, model):
    def script(call):
        return filled(call, cost=cited(call, 184000, "$184")) if call.kind == "worker" else None

    model.script = script
    fields = ["cost:number", "buyer:text"]
    first = extract(user, user.write("a.txt", ROOF), fields=fields)
    again = extract(user, "a.txt", fields=fields)
    other = extract(user, "a.txt", fields=["cost:integer", "buyer:text"])

    assert (bill(again), outputs(again)) == ((0, 0), outputs(first))
    assert other.json["calls"] > 0 and other.results[0]["output"]["cost"] == 184000


@pytest.mark.parametrize("team", ["research", "review"])
def test_tools_run_again_and_what_they_find_decides(user, model, team):
    model.script = varied()
    user.write("library/roof.txt", ROOF)
    asked = {
        "research": ("library", "--goal", "What will the roof cost?"),
        "review": (user.write("a.txt", "The roof is dear."), "--reference", "library"),
    }[team]
    first, again = user.run(*asked, team=team), user.run(*asked, team=team)
    assert (first.status, bill(again), outputs(again)) == (0, (0, 0), outputs(first))

    user.write("library/roof.txt", WRONG)
    user.run(*asked, team=team)
    assert any(WRONG in call.user for call in model.calls)


def test_checks_cost_a_rerun_nothing_and_a_refutation_stands(user, model):
    def script(call):
        if "sceptic" in call.system and "shed 0" in call.user:
            line = next(n for n, text in enumerate(call.lines, 1) if "leaks" in text)
            found = {"point": 2, "cites": [line], "says": "The roof leaks."}
            return {"verdict": "refuted", "issues": [found], "why": "It was corrected."}
        if call.kind == "worker" and "Refuted" in call.user:
            return {"points": [point("The roof leaks.", 2)], "why": "It was corrected."}
        return None

    model.script = script
    rates = ("sceptic = 0.01\nprobes = 0.01", "sceptic = 1\nprobes = 0.5\nleast_inputs = 4")
    team = user.team(rates, name=user.folder.name)
    for n in range(6):
        user.write(
            f"in/{n}.md", f"# A\nShed {n}'s roof is sound.\n\n# B\nThe roof leaks.\n\n# C\nOk."
        )
    user.write("in/0.md", "# A\nThe roof of shed 0 is sound.\n\n# B\nThe roof leaks.\n\n# C\nOk.")
    first = user.run("in", team=team)
    assert first.json["checks"].items() >= {"probes": 3, "refuted": 1}.items()

    again = user.run("in", team=team)
    assert (bill(again), outputs(again)) == ((0, 0), outputs(first))

    grown = user.run(user.write("a.txt", ROOF), "in", team=team)
    assert (grown.json["calls"], outputs(grown)[1:]) == (2, outputs(first))


def test_a_sample_of_reused_inputs_does_not_project_a_free_job(user, model):
    tried = user.run(user.notes(20), "--sample", 4)
    sampled = user.run("notes", "--sample", 4)

    whole = user.agency("resume", sampled.job, "--json").json

    low, high = sampled.json["projection"]["tokens"]
    assert (sampled.json["calls"], whole["calls"]) == (0, 32)
    assert low <= whole["tokens"] <= high < tried.json["projection"]["tokens"][1]
