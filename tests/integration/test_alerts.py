import hmac
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from pydantic import SecretStr

from agency.jobs.system import System
from agency.operations import webhook
from agency.store.operations import alerts
from tests.support.receiver import TOKEN, Receiver
from tests.support.user import eventually


@pytest.fixture
def receiver(user):
    with closing(Receiver()) as server:
        yield server
    user.sql("DELETE FROM webhook; DELETE FROM outbox")


@pytest.fixture
def system(shared_stack, receiver):
    hooked = {"webhook_url": SecretStr(receiver.url), "webhook_secret": SecretStr("s3cret")}
    system = System(shared_stack.model_copy(update=hooked), print)
    yield system
    system.database.dispose()


def test_an_alert_reaches_the_inbox_the_log_and_the_webhook_once(user, system, receiver, caplog):
    system.do(alerts.raise_once, "trial", "old", "Before there was a webhook.")
    assert webhook.deliver(system) == 0

    raised = [system.do(alerts.raise_once, "trial", "new", "<!here> look", n=1) for _ in range(2)]
    receiver.statuses = [307, 500]
    eventually(lambda: webhook.deliver(system))

    assert raised == [True, False]
    first, *repeats = receiver.events(kind="trial")
    assert repeats == [first, first]
    assert (first["event"], first["text"]) == ("alert", "&lt;!here&gt; look")
    headers, body = receiver.requests[0]
    assert headers["X-Agency-Signature"] == f"sha256={hmac.digest(b's3cret', body, 'sha256').hex()}"
    assert "answered 307" in caplog.text
    assert TOKEN not in caplog.text
    logs = list(system.settings.home.rglob("worker*.log"))
    assert eventually(lambda: sum(log.read_text().count("<!here> look") for log in logs)) == 1

    name = f"ALERT-{first['data']['alert']}"
    assert name in user.agency("inbox").stdout
    assert all("card" in row for row in user.agency("inbox", "--json").json)
    assert user.agency("inbox", "dismiss", name, "ALERT-x").status == 2
    assert user.agency("inbox", "dismiss", name).status == 0
    left = [alert["message"] for alert in user.agency("inbox", "alerts", "--json").json]
    assert "Before there was a webhook." in left
    assert "<!here> look" not in left


def test_senders_share_the_outbox_and_a_dead_receiver_is_an_alert(user, system, receiver, caplog):
    webhook.deliver(system)
    for number in range(30):
        system.do(alerts.raise_once, "many", str(number), "One of many.", n=number)

    with ThreadPoolExecutor(4) as senders:
        list(senders.map(webhook.deliver, [system] * 4))

    assert sorted(event["data"]["n"] for event in receiver.events(kind="many")) == list(range(30))

    receiver.close()
    system.do(alerts.raise_once, "many", "last", "No one hears this.")
    user.sql("UPDATE outbox SET attempts = 5")
    assert webhook.deliver(system) == 0
    [failing] = [each for each in system.do(alerts.standing) if each.kind == "webhook_failing"]
    assert "gave no answer" in failing.message
    assert "127.0.0.1" not in failing.message + caplog.text


def test_the_webhook_is_told_the_whole_bill_with_the_checks_and_the_last_call(user, receiver):
    team = user.team(("sceptic = 0.01\nprobes = 0.01", "sceptic = 1\nprobes = 0\nleast_inputs = 1"))
    user.write("a.md", "# A\nThe roof is sound.\n\n# B\nThe roof leaks.\n\n# C\nOk.")

    ran = user.run("a.md", team=team, webhook_url=receiver.url)

    [ended] = receiver.events(job=ran.job)
    assert (ended["data"]["calls"], ended["data"]["tokens"]) == (3, ran.json["tokens"])


def test_a_command_announces_its_jobs_end_before_it_leaves(user, receiver):
    unheard = user.run(user.notes(1, "earlier"))
    receiver.statuses = [503]
    ran = user.run(user.notes(2), webhook_url=receiver.url)

    assert not receiver.events(job=unheard.job)
    refused, taken = receiver.events(job=ran.job)
    assert refused == taken
    assert taken["event"] == "job.finished"
    assert taken["data"].items() - ran.json.items() == {("team", "digest")}

    paused = user.run("notes", "--fresh", "--max-tokens", 10)
    user.agency("cancel", paused.job, webhook_url=receiver.url)

    [ended] = receiver.events(job=paused.job, state="cancelled")
    assert (ended["event"], ended["data"]["cancelled"]) == ("job.cancelled", 2)
    assert ran.job not in user.agency("inbox", "alerts").stdout
