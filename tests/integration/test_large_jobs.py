import json

import pytest

from agency.jobs.endings import Endings
from agency.jobs.output import lines
from agency.jobs.output import overview as overviews
from agency.jobs.submitting import submit
from agency.jobs.submitting.submission import Submission, order_for
from agency.jobs.system import System
from agency.local.stack import Need
from agency.store import inputs, jobs, overview


@pytest.fixture
def system(user):
    with user.stack.use(Need.DATABASE) as settings:
        made = System(settings, on_outage=lambda _: None)
        yield made
        made.database.dispose()


def test_a_long_list_keeps_its_order_and_each_end_is_told_once(user, system):
    count = 2500
    user.write("t.csv", "name,city\n" + "".join(f"Ann {n},Oslo\n" for n in range(count)))
    asked = Submission(team="digest", inputs=[str(user.folder / "t.csv")], rows=True)

    job = submit.create(system, order_for(asked, system), {}, user.folder / "out")

    listed = system.do(inputs.page, job.id, -1, count + 1)
    assert [(each.position, each.path.name) for each in listed] == [
        (n, f"t.csv#{n + 2}") for n in range(count)
    ]
    user.sql(
        "UPDATE inputs SET status = 'cancelled', ended_at = now() + position * interval '1 ms' "
        "WHERE job = %s",
        job.id,
    )
    endings = Endings(system, job.id)
    assert [each.id for page in endings.news() for each in page] == [each.id for each in listed]
    assert not list(endings.news())


def test_the_overview_of_very_many_results_is_written_from_an_even_sample(
    user, system, monkeypatch
):
    folder = user.notes(9)
    for number in (0, 1, 2):
        user.write(f"{folder}/{number:04}.txt", "")
    ran = user.agency("run", "digest", folder, "--json")
    assert not json.loads((ran.out / "_overview.json").read_bytes())["warnings"]
    monkeypatch.setattr(overview, "MOST_INPUTS", 3)
    job = system.do(jobs.load, ran.job)

    system.do(overview.begin, job, 9)
    user.sql("UPDATE jobs SET state = 'running', ended_at = NULL WHERE id = %s", ran.job)
    user.agency("wait", ran.job)

    lines = system.do(overview.lines, system.do(overview.latest, job.id))
    assert {position for position, _ in lines} == {3, 5, 7}
    assert system.do(overviews.load, job).warnings == [overviews.SAMPLED.format(3, 6)]


def test_a_stream_gives_a_result_whose_end_was_committed_late(user, system):
    asked = Submission(team="digest", inputs=[str(user.folder / user.notes(2))])
    job = submit.create(system, order_for(asked, system), {}, user.folder / "out")
    ending = f"UPDATE inputs SET status = 'cancelled', ended_at = {{}} WHERE job = '{job.id}' AND "
    stream = lines.as_they_end(system, job)

    user.sql(ending.format("now()") + "position = 1")
    first = next(stream) + next(stream)
    user.sql(ending.format("now() - interval '1 min'") + "position = 0")
    user.sql(f"UPDATE jobs SET state = 'cancelled', cancelled = 2 WHERE id = '{job.id}'")
    rest = [line for page in stream for line in page]

    assert len(first) == len(rest) == 1 and first[0]["input"] != rest[0]["input"]
