import json
import tomllib
from xml.etree import ElementTree

import pytest

from agency.jobs.submitting import submit
from agency.jobs.system import System
from agency.local.stack import Need
from agency.quality.regress import runs
from agency.store import removal
from agency.store.database import execute
from agency.store.quality import regressions, trials
from tests.support import software
from tests.support.fields import edit, extract
from tests.support.model import Error, issue, point, rework
from tests.support.regress import FIELDS, invoice, invoices, reads, team_with
from tests.support.user import eventually


@pytest.fixture
def system(user):
    with user.stack.use(Need.WORKERS) as settings:
        handle = System(settings, lambda tries: None)
        yield handle
        handle.database.dispose()


def regress(user, team, *arguments, **settings):
    return user.agency("regress", team, "--json", *arguments, **settings)


def states(user, run):
    return {row["state"] for row in user.sql("SELECT state FROM jobs WHERE part_of = %s", run)}


def test_a_drop_in_one_field_is_a_regression_and_an_unchanged_team_is_not(user, model):
    team, model.script = team_with(user, invoices(3)), reads
    first = regress(user, team, "--set-baseline", price='{"input": 1, "output": 2}')
    figures = first.json["figures"]
    assert (first.status, first.json["verdict"]) == (0, "no_baseline")
    assert figures["fields"] == {"seller": 1, "total": 1, "note": 1}
    assert figures["tokens"] == round(model.billed_tokens / 4) and figures["cost"] > 0
    assert figures["tokens_by_role"].keys() == {"extractor", "reviewer"}
    assert (figures["rework_rate"], figures["rounds_per_card"]) == (0, 1)
    assert figures["hand_offs_per_card"] >= 1

    calls = len(model.calls)
    same = regress(user, team)
    assert (same.status, same.json["verdict"], same.json["changed"]) == (0, "passed", [])
    assert len(model.calls) == 2 * calls

    model.script = lambda call: reads(call, total="Deposit")
    user.write(f"{team}/prompts/extractor.md", "Take the first amount.")
    user.write(f"{team}/cases.toml", invoices(4).replace("total = 100", "total = 99"))
    worse = user.agency("regress", team, "--junit", "out/junit.xml", model="other")
    assert worse.status == 1
    for words in (
        "field total from 100% to 0%",
        "field total: 101 (right) -> 11 (wrong)",
        "not compared: bill-0, bill-3",
        "The model of extractor was scripted, and is other.",
        "The team's version was",
    ):
        assert words in worse.stdout
    suite = ElementTree.parse(user.folder / "out/junit.xml").find("testsuite")
    failed = [case.get("name") for case in suite if case.find("failure") is not None]
    assert failed == ["verdict", "bill-1", "bill-2"]
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("5", "3", "2")


def test_a_baseline_in_a_file_catches_a_team_that_stops_finishing(user, model):
    cases = "".join(
        f'[[cases]]\nid = "n{n}"\ntext = "The roof costs {n}40 pounds."\nmentions = ["{n}40"]\n'
        f'omits = ["40"]\ncites = ["ROOF costs"]\n'
        for n in (1, 2, 3)
    )
    team, options = team_with(user, cases, "digest"), ("--baseline", "b.json", "--repeats", 1)
    assert regress(user, team, *options).status == 2
    assert regress(user, team, *options, "--set-baseline").json["figures"]["correctness"] == 1
    assert not user.sql("SELECT FROM baselines WHERE team = %s", team)
    kept = json.loads((user.folder / "b.json").read_text())
    assert kept["models"]["worker"] == ["scripted"] and "points" in str(kept["schemas"])

    model.script = lambda call: rework(issue(1, "No.")) if call.kind == "reviewer" else None
    worse = regress(user, team, *options)
    assert (worse.status, worse.json["dropped"]) == (1, ["success"])
    assert worse.json["figures"]["rework_rate"] == 1
    assert worse.json["changed"][0]["after"]["example"]["status"] == "needs_human"
    assert not any(team in str(each) for each in user.agency("inbox", "--json").json)


@pytest.mark.parametrize(
    ("error", "options", "cause"),
    [
        (Error(503), (), "provider did not answer"),
        (Error(401), (), "refused"),
        (None, ("--max-tokens", 500), "budget"),
    ],
)
def test_an_outage_or_a_spent_budget_is_no_regression(user, model, error, options, cause):
    team, model.script = team_with(user, invoices(2)), lambda call: error
    ran = regress(user, team, "--set-baseline", "--junit", "j.xml", "--repeats", 1, *options)
    assert (ran.status, ran.json["verdict"]) == (3, "could_not_run")
    assert cause in ran.json["summary"]
    assert states(user, ran.json["run"]) == {"cancelled"}
    assert not user.sql("SELECT FROM baselines WHERE team = %s", team)
    suite = ElementTree.parse(user.folder / "j.xml").find("testsuite")
    assert (suite.get("errors"), suite.get("failures")) == ("1", "0")


def test_a_crashed_start_is_finished_once_and_its_report_outlives_its_jobs(
    user, model, system, monkeypatch
):
    cases = 'goal = "When does the office move?"\n' + "".join(
        f'[[cases]]\nid = "q{n}"\nmentions = ["March"]\n'
        'documents = { "notes/move.md" = "The office will move in March." }\n'
        for n in (1, 2)
    )
    team, run = str(user.folder / team_with(user, cases, "research")), f"run-{user.folder.name}"
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(submit, "send_all", lambda *_: 1 / 0)
        runs.start(system, team, repeats=2, run_id=run)
    assert runs.report(system, run) is None
    for _ in range(2):
        assert runs.start(system, team, repeats=2, run_id=run) == run
    report = eventually(lambda: runs.report(system, run))
    assert (report.figures.success, report.figures.correctness) == (1, 1)
    assert len(model.calls_of("aggregator")) == 4

    for job in system.do(trials.jobs_of, run):
        assert removal.delete_job(system.database, job.id)
    assert runs.report(system, run) == report
    assert not runs.can_compare(system, team)
    runs.adopt(system, run)
    assert runs.can_compare(system, team)
    [ended] = system.do(regressions.history, report.team)
    assert (ended.version, ended.verdict, ended.success) == (report.version, "no_baseline", 1)


def test_a_run_with_no_worker_is_unattended_only_after_a_while(user, system):
    run = f"run-{user.folder.name}"
    with system.database.connect() as db:  # Never committed.
        execute(db, "UPDATE workers SET alive_until = now()")
        execute(
            db,
            "INSERT INTO jobs (id, part_of, setup, root, out, created_at) "
            "VALUES (:run, :run, '{}', '', '', now() - interval '1 min')",
            run=run,
        )
        assert trials.unattended(db, run, 30) and not trials.unattended(db, run, 90)


def test_software_is_judged_by_tests_that_it_never_sees_and_waits_at_no_gate(user, model):
    software.Crew(model, software.cart(files={"cart.py": software.TOTAL, "shop.ini": "[a]\n"}))
    case = (
        '[[cases]]\nid = "{0}"\ndocuments = {{ "rate.py" = "RATE = 7\\n" }}\ntests = """\n'
        "from cart import total\nfrom rate import RATE\n"
        'def test_secret(): assert total([RATE]) == {0}"""\n'
    )
    cases = f'goal = "The shop adds up prices."\n{case.format(7)}{case.format(8)}'
    ran = regress(user, team_with(user, cases, "software"), "--repeats", 1)
    assert [each["failed"] for each in ran.json["cases"]] == [[], ["tests"]]
    assert not any("test_secret" in call.user for call in model.calls)


def test_cases_are_made_from_a_file_a_job_and_a_correction(user, model):
    team = team_with(user, "# Kept as it is.\n")
    add = lambda *arguments: user.agency("regress", "add", team, *arguments)  # noqa: E731
    for number in range(3):
        user.write(f"in/{number}.txt", invoice(number))
    model.script = lambda call: (
        rework(issue(1, "No."))
        if call.kind == "reviewer" and "Firm C" in call.user
        else reads(call)
    )
    job = extract(user, "in/1.txt", "in/2.txt", fields=FIELDS).job
    [card, *_] = [each["card"] for each in user.agency("inbox", "--job", job, "--json").json]
    corrected = {"seller": {"value": "Firm C", "cites": [1]}, "total": {"value": 12, "cites": [1]}}
    assert edit(user, card, corrected).status == 0
    assert user.agency("wait", job).status == 0

    assert "agency team new" in user.agency("regress", "add", "extract", "in/0.txt").stderr
    assert "several inputs" in add("--job", job).stderr
    assert "give fields or schema" in add("in/0.txt").stderr
    assert "write 'total'" in add("in/0.txt", "--field=total:number", "--value=totl=1").stderr
    assert not list((user.folder / team).glob("cases/*"))
    assert add("in/0.txt", "--field=total:number", "--value=total=100").status == 0
    (user.folder / "in/1.txt").unlink()
    assert add("--job", job, "1.txt").status == add("--card", card, "--id", "fixed").status == 0

    text = (user.folder / team / "cases.toml").read_text()
    assert text.startswith("# Kept as it is.\n")
    assert [(case["id"], case["values"]) for case in tomllib.loads(text)["cases"]] == [
        ("0", {"total": 100}),
        ("1", {"seller": "Firm B", "total": 101}),
        ("fixed", {"seller": "Firm C", "total": 12}),
    ]
    model.script = reads
    failed = [each["failed"] for each in regress(user, team, "--repeats", 1).json["cases"]]
    assert failed == [[], [], ["field total"]]


def test_a_corrected_note_expects_the_new_figure_and_not_the_old(user, model):
    team = team_with(user, "", "digest")
    model.script = lambda call: {
        "summary": [point("It is about a roof.", 1)],
        "points": [point("The roof costs 500 pounds.", 1)],
        "why": "So it says.",
    }
    job = user.run(user.write("roof.txt", "The roof costs 240 pounds.")).job
    [item] = user.agency("inbox", "--job", job, "--json").json
    form = {"summary": [point("It is about a roof.", 1)], "points": [point("It costs 240.", 1)]}
    assert edit(user, item["card"], form).status == 0
    assert user.agency("wait", job).status == 0
    [case] = tomllib.loads(user.agency("regress", "add", team, "--card", item["card"]).stdout)[
        "cases"
    ]
    assert (case["mentions"], case["omits"]) == (["240"], ["500"])
