"""The software team when its roles get things wrong."""

from tests.support.software import (
    TOTAL,
    WRONG_TOTAL,
    Crew,
    applied,
    approved,
    build,
    cards,
    cart,
    defect,
    inbox,
    messages,
    page,
    repository,
    written,
)


def in_turn(*replies):
    """Each is a reply's changes, or a function of the call. Good replies follow."""
    left = list(replies)

    def script(call, task):
        reply = left.pop(0) if left else None
        return reply(call) if callable(reply) else reply

    return script


def writing(files, **more):
    return lambda call: written(call, files, **more)


def test_a_developer_who_keeps_improving_is_stopped_for_the_reviewer(user, model):
    ideas = [{"text": "Faster.", "tied_to": "C1"}, {"text": "Add a cache.", "tied_to": "nothing"}]

    def write(call, task):
        reply = written(call, task.files, ideas=ideas)
        if "tied_to" in reply["changes"][0]:
            reply["changes"][0] |= {"code": "x = 1", "tied_to": "nothing"}
        return reply

    crew = Crew(model, cart(), write=write)
    ran = approved(user, build(user))

    assert ran.status == 0 and len(crew.calls("write")) == 3
    assert "ran out of rounds, and still wanted: Faster." in crew.calls("review")[0].user
    assert crew.calls("review")[0].at < crew.calls("design")[0].at
    backlog = " ".join(ran.results[0]["output"]["backlog"])
    assert all(text in backlog for text in ("Add a cache.", "Faster.", "not made: x = 1"))
    assert (applied(ran, user.folder / "new") / "cart.py").read_text() == TOTAL


def test_tests_against_an_api_that_does_not_exist_go_back_to_the_tester(user, model):
    design = in_turn(
        {"imports": "from cart import grand_sum", "C1": "assert grand_sum([1]) == 1"},
        {"C1": "def test_it():\n    total([1])"},
        {"imports": ""},
    )
    crew = Crew(model, cart(), design=design)
    ran = approved(user, build(user))

    _, second, third = crew.calls("design")
    assert "cart.grand_sum does not exist" in second.user
    assert "asserts nothing" in third.user
    assert ran.status == 0 and not cards(user, ran, "fix") and not crew.calls("triage")


def test_a_skipped_test_is_no_pass_and_no_approval_makes_it_one(user, model):
    skipped = "import pytest\n@pytest.mark.skip\ndef test_it():\n    assert total([]) == 0"
    team = user.team(("fixes = 3", "fixes = 0"), of="software")
    Crew(model, cart(test=skipped))
    ran = approved(user, build(user, team=team))

    assert (ran.status, ran.results[0]["status"]) == (1, "needs_human")
    [waiting] = inbox(user, ran)
    assert waiting["code"] == "tests_fail"
    assert user.agency("inbox", "approve", waiting["card"]).status == 2
    assert "It was skipped" in (ran.out / "report.md").read_text()


def test_a_failing_test_interrupts_whatever_the_tester_calls_it(user, model):
    triage = in_turn({"defects": [defect("suggestion", "Rename prices.")]})
    review = in_turn(
        {"verdict": "rework", "defects": [defect("blocker", "It is unsafe.")]},
        {"defects": [defect("normal", "Add types.")]},
    )
    write = in_turn(writing({"cart.py": WRONG_TOTAL}))
    crew = Crew(model, cart(), write=write, triage=triage, review=review)
    ran = approved(user, build(user))

    assert ran.status == 0
    assert [card["priority"] for card in cards(user, ran, "fix")] == [0, 0]
    assert "assert 0 == 3" in crew.calls("write")[1].user
    assert "blocker: It is unsafe." in crew.calls("write")[2].user
    backlog = ran.results[0]["output"]["backlog"]
    assert [text.rpartition(": ")[2] for text in backlog] == ["Rename prices.", "Add types."]
    copies = [m["content"] for m in messages(user, ran) if m["receiver"] == "product"]
    assert {c["topic"] for c in copies if c.get("defects")} == {"test.reported", "review.rejected"}


def test_code_holds_the_developer_to_its_files_and_its_self_check(user, model):
    repository(user, **{"REQUIREMENTS.md": "Add.", "cart.py": "RATE = 1\r\nLAST = 2\r\n"})
    survey = in_turn(
        {"files": ["cart.py", "REQUIREMENTS.md"]},
        {"files": ["tests/acceptance/test_task_1.py"]},
        {"files": ["../cart.py"]},
    )
    unsafe = (
        "def total(prices):\n    try:\n        return eval(prices)\n    except:\n        pass\n"
    )
    unsafe += "# More, to make it a long file.\n" * 50
    replacing = {"path": "cart.py", "old": unsafe, "code": TOTAL, "tied_to": "D1"}
    write = in_turn(
        writing({"other.py": TOTAL}),
        writing({"cart.py": unsafe}),
        {"changes": [replacing]},
    )
    crew = Crew(model, cart(), survey=survey, write=write)
    ran = approved(user, build(user, "shop"))

    refusals = ("may not change REQUIREMENTS.md", "is the tester's", "not a plain path")
    for call, refusal in zip(crew.calls("survey")[1:], refusals, strict=True):
        assert refusal in call.user
    assert "other.py" in crew.calls("write")[1].user.partition("was refused")[2]
    assert all(f"({item})" in crew.calls("write")[2].user for item in ("security", "error paths"))
    delivered = (applied(ran, user.folder / "shop") / "cart.py").read_bytes()
    assert delivered == TOTAL.replace("\n", "\r\n").encode()


def test_the_self_check_finds_a_function_that_was_dropped_or_left_empty(user, model):
    old = "def discount(price):\n    return price / 2\n"
    repository(user, **{"cart.py": old})
    write = in_turn(
        writing({"cart.py": "def total(prices):\n    pass\n"}),
        {"changes": [{"path": "cart.py", "code": old + TOTAL, "tied_to": "D1"}]},
    )
    crew = Crew(model, cart(), write=write)
    ran = approved(user, build(user, "shop"))

    assert "total has no code" in crew.calls("write")[1].user
    assert "discount is gone" in crew.calls("write")[1].user
    assert (applied(ran, user.folder / "shop") / "cart.py").read_text() == old + TOTAL


def test_earlier_tests_run_again_and_those_that_failed_before_are_nobodys_fault(user, model):
    repository(user, **{"tests/test_old.py": "def test_old():\n    assert not [1]\n"})
    showing = page()
    showing.files["cart.py"] = TOTAL
    breaking = writing(showing.files | {"cart.py": WRONG_TOTAL})
    crew = Crew(model, cart(), showing, write=in_turn(None, breaking))
    ran = approved(user, build(user, "shop"))

    correction = crew.calls("write", showing)[1].user
    assert "(unit tests)" in correction and "_c1" in correction and "test_old" not in correction
    assert not cards(user, ran, "fix")
    assert ran.results[0]["status"] == "needs_human"
    assert "test_old failed before this job too" in ran.results[0]["output"]["tests"][1]


def test_a_test_command_that_cannot_run_costs_no_call(user, model):
    repository(user, **{"conftest.py": "import not_installed\n"})
    ran = build(user, "shop")

    error = ran.results[0]["error"]
    assert error["code"] == "tests_do_not_run" and "not_installed" in error["message"]
    assert not model.calls


def test_criteria_are_made_testable_cited_or_marked_and_never_guessed(user, model):
    question = {"ambiguous": [{"criterion": "C1", "question": "With tax?"}]}

    def clarify(call, task):
        cites = [number for number, line in enumerate(call.lines, 1) if "No tax" in line]
        return {"C1": {"text": "Prices are added with no tax.", "cites": cites}}

    crew = Crew(
        model,
        cart(criterion="Adding prices feels quick."),
        page(criterion="The page shows within 200 ms."),
        audit=in_turn({"issues": [{"criterion": "cart.C1", "rewritten": "It adds prices."}]}),
        design=in_turn(question, question, question),
        clarify=clarify,
    )
    ran = build(user)
    [waiting] = inbox(user, ran)
    assert waiting["code"] == "ambiguous" and "With tax?" in waiting["reason"]
    assert "C1: It adds prices." in crew.calls("write")[0].user
    user.agency("inbox", "reject", waiting["card"], "-m", "No tax.")
    assert user.agency("wait", ran.job).status == 3

    [delivery] = inbox(user, ran)
    assert "assumptions" in delivery["reason"] and "200 ms" in delivery["reason"]
    assert "no tax" not in delivery["reason"]
    assert approved(user, ran).results[0]["citations"][0]["quote"] == "No tax."
