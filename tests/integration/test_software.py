"""The software team: from a goal to a patch, with its gates."""

import subprocess
import sys

from tests.support.model import Gate
from tests.support.reading import assert_quotes_hold
from tests.support.software import (
    GOAL,
    PAGE,
    TOTAL,
    Crew,
    applied,
    approved,
    build,
    cards,
    cart,
    contents,
    inbox,
    messages,
    page,
    repository,
    word,
    written,
)
from tests.support.user import eventually


def test_a_page_that_arrives_before_its_module_waits_for_it(user, model):
    shop = repository(user)
    before = contents(shop)
    crew = Crew(model, showing := page(), adding := cart())
    ran = build(user, "shop")

    assert ran.status == 3
    assert not (ran.out / "changes.patch").exists()
    assert "+    return sum(prices)" in user.agency("inbox", "--job", ran.job).stdout
    assert crew.calls("survey", showing)[0].at > crew.calls("review", adding)[0].at
    assert "cart.py: total" in crew.calls("survey", showing)[0].user
    assert "return sum" not in crew.calls("design", adding)[0].user

    ran = approved(user, ran)
    [result] = ran.results
    assert (ran.status, ran.json["calls"], result["output"]["tests_passed"]) == (0, 10, 3)
    assert [each["quote"] for each in result["citations"]] == GOAL.split("\n")
    assert_quotes_hold(user, result)
    assert result["output"]["fingerprint"] in (ran.out / "report.md").read_text()
    assert contents(shop) == before
    assert (applied(ran, shop) / "page.py").read_text() == PAGE
    tests = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=shop, capture_output=True)
    assert b"3 passed" in tests.stdout

    sent = [m for m in messages(user, ran) if m["step"] == "cart"]
    assert [(m["type"], m["content"]["topic"], m["receiver"]) for m in sent] == [
        ("assignment", "task.assigned", "developer"),
        ("delivery", "delivery.submitted", "tester"),
        *(("defect", "test.reported", to) for to in ("developer", "product", "reviewer")),
        ("completion", "review.passed", "product"),
    ]
    assert sent[1]["content"]["fingerprint"] == sent[2]["content"]["report"]["fingerprint"]
    assert sent[1]["content"]["files"] == ["cart.py"]


def test_the_dependency_check_finds_a_need_that_product_left_out(user, model):
    def survey(call, task):
        missing = task is showing and "cart.py" not in call.user
        return {"needs": ["cart"], "dependencies": "It uses the cart."} if missing else None

    crew = Crew(model, showing := page(needs=[]), cart(), survey=survey)
    user.agency("blackboard", "set", "Style", "Use plain functions.", "--team", "software")
    ran = approved(user, build(user))
    user.agency("blackboard", "remove", "Style", "--team", "software")

    assert ran.status == 0
    assert len(crew.calls("write", showing)) == 1
    assert "Style: Use plain functions." in crew.calls("survey")[0].system
    card = next(card for card in cards(user, ran, "story") if card["step"] == "page")
    story = user.agency("trace", card["id"]).stdout
    assert "Dependency check: It uses the cart. Constraints: Style." in story


def test_cards_run_at_once_and_keep_their_notes_to_themselves(user, model):
    both_began = Gate()

    async def survey(call, task):
        await both_began(call)
        return {"dependencies": f"Secret of {task.id}.", "private_note": f"Hidden {task.id}."}

    team = user.team(
        ('"developer"\ngoal', '"developer"\nwrites = ["private"]\ngoal'), of="software"
    )
    noted = lambda call, task: {"private_note": ""}  # noqa: E731
    crew = Crew(model, red := word("red"), blue := word("blue"), survey=survey, write=noted)
    process, _ = user.begin("--goal", GOAL, team=team)
    eventually(lambda: len(both_began.held) == 2)
    both_began.open()
    ran = approved(user, user.finish(process))

    assert ran.status == 0
    assert {"red.py", "blue.py"} < {
        path.name for path in applied(ran, user.folder / "new").iterdir()
    }
    for task, other in ((red, "blue"), (blue, "red")):
        [write], [design], [review] = (crew.calls(s, task) for s in ("write", "design", "review"))
        assert f"Hidden {task.id}" in write.user and f"Secret of {task.id}" in design.user
        assert "Hidden" not in design.user + review.user
        assert other not in write.user + design.user + review.user


def test_changes_to_one_file_are_merged_and_a_conflict_becomes_a_card(user, model):
    def defining(*names):
        return "".join(f'def {name}():\n    return "{name}"\n\n\n' for name in names)

    middle = defining("one", "two", "three")
    repository(user, **{"words.py": middle})
    tasks = [
        word("red", {"words.py": defining("red") + middle}),
        word("blue", {"words.py": middle + defining("blue")}),
        word("green", {"words.py": middle + defining("green")}),
    ]

    def write(call, task):
        if not task:
            assert "<<<<<<<" in call.user
            return written(call, {"words.py": middle + defining("blue", "green")})
        return None

    Crew(model, *tasks, write=write)
    ran = approved(user, build(user, "shop"))

    assert ran.status == 0
    [conflict] = cards(user, ran, "conflict")
    assert "conflict in words.py" in conflict["goal"]
    merged = (applied(ran, user.folder / "shop") / "words.py").read_text()
    assert merged == defining("red") + middle + defining("blue", "green")


def test_configuration_and_a_large_refactor_wait_at_a_gate(user, model):
    old = "".join(f"A{number} = {number}\n" for number in range(250))
    repository(user, **{"cart.py": old})
    settings = word("red", {"red.py": 'def red():\n    return "red"\n', "tox.ini": "[tox]\n"})
    crew = Crew(model, cart(), settings, showing := page())
    ran = build(user, "shop")

    refactor, configuration = inbox(user, ran)
    assert "large refactor: 250 lines" in refactor["reason"]
    assert "configuration: tox.ini" in configuration["reason"]
    assert "-A249 = 249" in user.agency("inbox", "show", refactor["card"]).stdout
    assert not crew.calls("survey", showing)
    edit = user.agency("inbox", "edit", refactor["card"], user.write("edit.json", "{}"))
    assert edit.status == 2 and "holds code" in edit.stderr
    assert approved(user, ran).status == 3
    assert approved(user, ran).status == 0


def test_a_rejected_delivery_gets_a_fix_card_and_a_review(user, model):
    def stage(reply):
        return lambda call, task: None if task else reply(call)

    better = f'"""Sums."""\n{TOTAL}'
    crew = Crew(
        model,
        cart(),
        survey=stage(lambda call: {"files": ["cart.py"]}),
        write=stage(lambda call: written(call, {"cart.py": better})),
    )
    ran = build(user)
    user.agency("inbox", "reject", "--job", ran.job, "-m", "Add a docstring.")
    assert user.agency("wait", ran.job).status == 3
    ran = approved(user, ran)

    assert "Add a docstring." in crew.calls("write")[-1].user
    assert '+"""Sums."""' in crew.calls("review")[-1].user
    assert (applied(ran, user.folder / "new") / "cart.py").read_text() == better


def test_results_keys_and_ignored_files_stay_out_of_the_repository(user, model):
    private = {".env": "KEY=sk-1", "agency.toml": "", ".gitignore": "data/\n", "data/big.txt": "x"}
    shop = repository(user, **private)
    before = contents(shop)
    crew = Crew(model, cart())
    user.folder = shop
    assert "choose an --out outside it" in build(user, ".", "--out", "out").stderr
    ran = approved(user, build(user, "."))

    assert ran.status == 0 and contents(shop) == before
    assert sorted(shop.iterdir()) == sorted({shop / p.relative_to(shop).parts[0] for p in before})
    listing = crew.calls("specify")[0].user
    assert "README.md" in listing and not any(n in listing for n in (".env", "toml", "big.txt"))
    [job] = user.sql("SELECT repository FROM jobs WHERE id = %s", ran.job)
    assert user.agency("delete", ran.job).status == 0
    assert not user.sql("SELECT 1 FROM documents WHERE id = %s", job["repository"])


def test_one_role_is_tried_alone_and_the_job_is_estimated(user, model):
    crew = Crew(model, cart(story="Add prices."))
    arguments = ("--team", "software", "--goal", "Add prices.")
    tried = user.agency("team", "try", "developer", *arguments)

    assert tried.status == 0 and "return sum(prices)" in tried.stdout
    assert len(model.calls) == len(crew.calls("survey") + crew.calls("write")) == 2
    assert build(user, "--estimate").json["calls"] > 0 and len(model.calls) == 2
