import pytest

from tests.support.model import Gate, issue, rework
from tests.support.regress import invoices, reads, team_with
from tests.support.user import eventually

SLOPPY = "Take the first amount."


@pytest.fixture
def team(user, request):
    """Versions go by the folder's name, so each test has its own."""
    rule = "[release]\ncanary_inputs = 8\n\n[limits]"
    return user.team(("[limits]", rule), name=request.node.name[-30:])


def history(user, team):
    return user.agency("team", "history", team, "--json").json


def release(user, team, *options):
    return user.agency("team", "release", team, *options)


def test_a_release_runs_the_regression_first_and_one_command_undoes_it(user, model):
    team, prompt = team_with(user, invoices(3)), "prompts/extractor.md"
    model.script = lambda call: (
        reads(call, total="Deposit") if SLOPPY in call.system else reads(call)
    )

    def job(*options):
        user.write("a.txt", "Total: 5")
        ran = user.run("a.txt", "--field=total:number", "--fresh", *options, team=team)
        return ran.results[0]["version"]

    first = job()
    user.write(f"{team}/{prompt}", SLOPPY)
    refused = release(user, team)
    assert refused.status == 1
    assert f"version {first} runs first" in refused.stderr and "field total" in refused.stderr
    assert history(user, team)["released"] is None

    user.write(f"{team}/{prompt}", "Copy each value.")
    assert "+Copy each value." in user.agency("team", "diff", team).stdout
    assert release(user, team, "-m", "Shorter.").status == 0
    second = history(user, team)["released"]
    assert job() == second != first

    assert user.agency("team", "rollback", team).status == 0
    assert job() == first and "Copy each value." not in model.calls_of("worker")[-1].system
    assert job("--draft") == second
    log = history(user, team)["releases"]
    assert [(step["action"], step["version"]) for step in log] == [
        ("release", first),
        ("release", second),
        ("rollback", first),
    ]
    assert log[1]["reason"].startswith("Shorter. run-")
    assert "no earlier version" in user.agency("team", "rollback", team).stderr


def test_a_release_is_compared_even_if_every_case_has_been_edited(user, model):
    team = team_with(user, invoices(1))
    model.script = lambda call: reads(call, "Deposit" if SLOPPY in call.system else "Total")
    assert release(user, team).status == 0
    user.write(f"{team}/cases.toml", f"goal = 'Read the bill.'\n{invoices(1)}")
    user.write(f"{team}/prompts/extractor.md", SLOPPY)
    refused = release(user, team)
    assert refused.status == 1 and "field total" in refused.stderr


def test_a_job_keeps_its_version_and_every_call_records_it(user, model, team):
    release(user, team, "--force")
    old = history(user, team)["released"]
    gate = model.script = Gate()
    running, job = user.begin(user.notes(2), team=team)
    eventually(lambda: gate.held)
    user.write(f"{team}/prompts/reviewer.md", "Be harsh.")
    release(user, team, "--force")
    gate.open()

    assert user.finish(running).status == 0
    assert not any("Be harsh." in call.system for call in model.calls)
    recorded = user.sql("SELECT team_version, count(*) FROM calls WHERE job = %s GROUP BY 1", job)
    assert recorded == [{"team_version": old, "count": 4}]
    with pytest.raises(Exception, match="never changes"):
        user.sql("UPDATE team_versions SET files = '{}' WHERE id = %s", old)


def test_a_canary_takes_the_same_inputs_each_time_and_is_promoted(user, model, team):
    release(user, team, "--force")
    text = (user.folder / team / "team.toml").read_text()
    renamed = text.replace('"worker" }', '"reader" }').replace('from = "worker"', 'from = "reader"')
    user.write(f"{team}/team.toml", renamed.replace("roles.worker", "roles.reader"))
    release(user, team, "--force", "--canary", 50)
    new = history(user, team)["canary"]

    def on_canary(folder):
        ran = user.run(folder, team=team)
        assert ran.status == 0
        return {each["input"] for each in ran.results if each["version"] == new}, ran

    few, _ = on_canary(user.notes(7))
    assert history(user, team)["canary"] == new
    many, ran = on_canary(user.notes(50))

    assert few == {name for name in many if name < "notes/0007"} and 10 < len(many) < 40
    roles = user.sql(
        "SELECT DISTINCT role FROM calls WHERE job = %s AND team_version = %s", ran.job, new
    )
    assert {row["role"] for row in roles} == {"reader", "reviewer"}
    assert f"{new} of {team} is promoted" in ran.stderr
    assert (history(user, team)["released"], history(user, team)["canary"]) == (new, None)


def test_a_worse_canary_is_rolled_back_with_an_alert(user, model, team):
    release(user, team, "--force")
    old = history(user, team)["released"]
    user.write(f"{team}/prompts/reviewer.md", "Be harsh.")
    text = (user.folder / team / "team.toml").read_text()
    user.write(f"{team}/team.toml", text.replace("canary_inputs = 8", "most_drop = 1"))
    release(user, team, "--force", "--canary", 50)
    model.script = lambda call: rework(issue(1, "No.")) if "Be harsh." in call.system else None

    ran = user.run(user.notes(50), team=team)

    assert "is rolled back" in ran.stderr
    assert (history(user, team)["released"], history(user, team)["canary"]) == (old, None)
    assert f"of {team} is rolled back" in user.agency("inbox").stdout
    assert user.agency("inbox", "approve", "--job", ran.job).status == 0
    assert user.agency("wait", ran.job).status == 0


def test_a_rollback_takes_waiting_inputs_off_the_canary(user, model, team):
    release(user, team, "--force")
    user.write(f"{team}/prompts/worker.md", "Be brief.")
    release(user, team, "--force", "--canary", 50)
    sampled = user.run(user.notes(20), "--sample", 1, team=team)

    user.agency("team", "rollback", team)
    user.agency("resume", sampled.job)

    results = user.agency("wait", sampled.job, "--json").results
    released = history(user, team)["released"]
    assert sum(each["version"] != released for each in results) <= 1


def test_a_model_is_released_like_a_prompt(user, model, team):
    models = f'{{"next": {{"name": "next-1", "url": "{model.url}"}}}}'

    assert (
        user.agency("team", "release", team, "--model=next", "--force", models=models).status == 0
    )
    ran = user.run(user.notes(1), team=team, models=models)

    assert {call.model for call in model.calls} == {"next-1"}
    assert "the team's files differ" in ran.stderr
    assert "describe it in" in release(user, team, "--model=nxet", "--force").stderr
