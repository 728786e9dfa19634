"""`delete`, `prune` and the retention setting."""

from agency.local.stack import Need
from tests.support.model import Gate
from tests.support.user import eventually


def age(user, job, days):
    user.sql("UPDATE jobs SET ended_at = now() - %s * interval '1 day' WHERE id = %s", days, job)


def exists(user, job):
    return bool(user.sql("SELECT 1 FROM jobs WHERE id = %s", job))


def stored(user, text):
    return bool(user.sql("SELECT 1 FROM documents WHERE strpos(text, %s) > 0", text))


def test_delete_keeps_shared_documents_and_the_months_bill(user, model):
    shared = user.write("shared.txt", "Two jobs read this page.")
    first = user.run(shared, user.write("own.txt", "One job reads this page."))
    second = user.run(shared)

    assert user.agency("delete", first.job).status == 0

    assert not exists(user, first.job) and not user.calls(first.job)
    assert not stored(user, "One job reads this page.")
    assert user.agency("export", second.job, "--out", "again", "--json").results == second.results
    bill = user.sql("SELECT tokens FROM spending WHERE job = %s", first.job)
    assert bill == [{"tokens": first.json["tokens"]}]


def test_a_deleted_document_can_be_run_again_on_workers_that_remember_it(user):
    file = user.write("twice.txt", "This page comes back.")
    for _ in range(4):
        ran = user.run(file)

        assert ran.results[0]["output"]["points"] == ["This page comes back."]
        assert user.agency("delete", ran.job).status == 0


def test_a_job_is_not_deleted_while_it_runs_or_has_calls_in_flight(user, model):
    gate = model.script = Gate()
    running, job = user.begin(user.notes(1))
    eventually(lambda: gate.held)

    assert user.agency("delete", job).status == 2
    user.agency("cancel", job)
    assert user.agency("delete", job).status == 2
    gate.open()
    user.finish(running)
    assert user.agency("delete", job).status == 0


def test_prune_removes_only_jobs_that_ended_long_enough_ago(user):
    old, recent = (user.run(user.notes(1, name)).job for name in ("old", "recent"))
    age(user, old, 31)
    age(user, recent, 29)

    assert user.agency("prune").status == 2
    assert user.agency("prune", "--days", 30).stdout.split() == [old]
    assert exists(user, recent) and not exists(user, old)


def test_deleting_a_job_whose_worker_died_counts_its_lost_call_as_spent(owner, model):
    gate = model.script = Gate()
    with owner.stack.use(Need.WORKERS, workers=1):
        running, job = owner.begin(owner.notes(1))
        eventually(lambda: gate.held)
        running.kill()
        running.communicate()
        [worker] = owner.processes("worker")
        worker.suspend()  # So that no sweep runs.
        owner.agency("cancel", job)
        eventually(lambda: owner.agency("delete", job).status == 0)
        [bill] = owner.sql("SELECT tokens, held_tokens FROM spending")
        worker.kill()

    assert bill["tokens"] > 0 and bill["held_tokens"] == 0


def test_retention_takes_effect_in_a_plain_run(owner):
    with owner.stack.use(Need.DATABASE):
        old = owner.run(owner.notes(1, "old")).job
        age(owner, old, 31)

    new = owner.run(owner.notes(1, "new"), retention_days=30).job

    assert owner.sql("SELECT id FROM jobs") == [{"id": new}]
