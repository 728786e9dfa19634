"""Jobs over HTTP."""

import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from agency.store import removal
from agency.store.quality import versions
from agency.teams.load import load_team
from tests.support.fields import cited, filled, workers
from tests.support.model import Error, Gate
from tests.support.user import eventually
from tests.support.web import serving, site  # noqa: F401


@pytest.fixture
def api(site):  # noqa: F811
    return site.program()


def upload(client, files):
    pairs = files.items() if isinstance(files, dict) else files
    reply = client.post("/api/uploads", files=[("files", pair) for pair in pairs])
    assert reply.status_code == 201, reply.text
    return reply.json()["upload"]


def asking(client, files, **more):
    return {"team": "digest", "overview": False, "upload": upload(client, files)} | more


def submit(client, files, **more):
    reply = client.post("/api/jobs", json=asking(client, files, **more))
    assert reply.status_code == 201, reply.text
    return reply.headers["Location"]


def ended(client, job):
    lines = map(json.loads, client.get(f"{job}/stream").iter_lines())
    return {line["input"]: line for line in lines}


def refusal(reply):
    return reply.status_code, reply.json()["error"]["code"]


def test_files_uploaded_to_one_server_are_run_and_streamed_by_another(
    api, user, model, monkeypatch
):
    monkeypatch.setattr("agency.store.web.uploads.BATCH_BYTES", 4)
    model.script = gate = Gate(lambda call: "slow" in call.user)
    files = {"季度/a.txt": "The roof leaks.", "../../b.txt": "The slow lift.", ".DS_Store": "x"}
    asked = asking(api, files, max_tokens=90_000)

    with serving(user) as second:
        other = second.operator
        estimate = other.post("/api/estimate", json=asked).json()
        assert (estimate["inputs"], estimate["calls"], model.calls) == (2, 4, [])
        job = other.post("/api/jobs", json=asked).headers["Location"]

    with api.stream("GET", f"{job}/stream") as reply:
        lines = map(json.loads, reply.iter_lines())
        first, running = next(lines), api.get(job).json()
        gate.open()
        assert [line["input"] for line in lines] == ["b.txt"]
    assert (first["input"], first["status"]) == ("季度/a.txt", "done")
    assert {(c["source"], c["quote"]) for c in first["citations"]} < set(files.items())
    assert (running["state"], running["done"], running["max_tokens"]) == ("running", 1, 90_000)
    assert running["seconds_left"] > 0

    status = api.get(job).json()
    assert (status["state"], status["tokens"]) == ("finished", model.billed_tokens)
    assert status in api.get("/api/jobs").json()
    page = api.get(f"{job}/results?limit=1").json()
    rest = api.get(f"{job}/results?after={page['next']}").json()
    assert (rest["results"], rest["next"]) == ([first], None)
    listing = api.get(f"{job}/download?format=jsonl").content
    assert list(map(json.loads, listing.splitlines())) == [*page["results"], first]
    archive = zipfile.ZipFile(io.BytesIO(api.get(f"{job}/download").content))
    assert set(archive.namelist()) == {"results.jsonl", "b.txt.md", "季度/a.txt.md"}
    assert refusal(api.get(f"{job}/download?format=csv")) == (400, "bad_request")
    assert refusal(api.get("/api/jobs/none")) == (404, "not_found")


def test_rows_are_extracted_into_tables_and_references_are_searched(api, model):
    model.script = workers(lambda call: filled(call, city=cited(call, "Oslo")))
    files = {"t.csv": "name,city\nAnn,Oslo\nBob,Rome\n"}
    job = submit(api, files, team="extract", fields=["city"], rows=True)

    outputs = [line["output"] for _, line in sorted(ended(api, job).items())]
    assert outputs == [{"city": "Oslo"}, {"city": None}]
    assert ",done,Oslo," in api.get(f"{job}/download?format=csv").text
    assert api.get(f"{job}/download?format=xlsx").content.startswith(b"PK")

    model.script = lambda call: None
    references = upload(api, {"quote.txt": "The roof costs 900 pounds."})
    asked = {"team": "research", "goal": "What does the roof cost?", "references": references}
    [report] = ended(api, api.post("/api/jobs", json=asked).headers["Location"]).values()
    assert {each["source"] for each in report["citations"]} == {"quote.txt"}


def test_a_key_gives_one_job_through_a_crash_and_a_race(api, model, monkeypatch):
    files, key = {"a.txt": "The gutter is blocked."}, {"Idempotency-Key": "order-7"}

    def post(**more):
        return api.post("/api/jobs", json=asking(api, files, fresh=True, **more), headers=key)

    assert refusal(post(max_cost=1)) == (400, "bad_request")  # No price is known. The key is free.
    with monkeypatch.context() as patch:
        patch.setattr("agency.jobs.submitting.submit.send_all", lambda *_: 1 / 0)
        assert refusal(post()) == (500, "internal")
    with ThreadPoolExecutor() as pool:
        repeats = list(pool.map(lambda _: post(), range(3)))
        key["Idempotency-Key"] = "order-8"
        race = list(pool.map(lambda _: post(), range(3)))

    assert [reply.status_code for reply in repeats] == [200] * 3
    assert sorted(reply.status_code for reply in race) == [200, 200, 201]
    jobs = {reply.headers["Location"] for reply in repeats + race}
    assert [ended(api, job)["a.txt"]["status"] for job in jobs] == ["done", "done"]
    assert len(model.calls) == 4
    assert refusal(post(goal="Another.")) == (409, "key_reused")


def test_resume_retry_pause_cancel_and_delete_of_an_uploaded_job(api, site, user, model):  # noqa: F811
    job = submit(api, {"a.txt": "The drain is cracked.", "b.pdf": b"%PDF-"}, max_tokens=10)
    ended(api, job)
    assert "ceiling of 10 tokens" in api.get(job).json()["reason"]
    assert refusal(api.post(f"{job}/resume", json={"max_token": 9})) == (422, "invalid")

    model.script = lambda call: Error(400, "No.", "content_filter")
    assert api.post(f"{job}/resume", json={"max_tokens": 90_000}).json()["max_tokens"] == 90_000
    broken = ended(api, job)
    assert [line["status"] for line in broken.values()] == ["failed", "failed"]

    model.script = lambda call: None
    api.post(f"{job}/retry").raise_for_status()
    again = ended(api, job)
    assert (again["a.txt"]["status"], again["b.pdf"]["error"]) == ("done", broken["b.pdf"]["error"])
    user.agency("retry", job.split("/")[-1])
    assert ended(api, job)["b.pdf"]["error"] == broken["b.pdf"]["error"]

    model.script = gate = Gate()
    other = submit(api, {"c.txt": "The fence is down."})
    eventually(lambda: gate.held)
    assert api.post(f"{other}/pause").json()["reason"] == f"{api.name} paused it."
    assert api.post(f"{other}/cancel").json()["cancelled"] == 1
    gate.open()

    held = "SELECT name FROM uploaded_files WHERE content = 'The drain is cracked.'"
    assert user.sql(held) and removal.delete_job(site.system.database, job.split("/")[-1])
    assert not user.sql(held)


def test_the_web_reaches_no_file_of_the_server(api, site, user, model):  # noqa: F811
    user.write("a.pdf", b"%PDF-")
    job = f"/api/jobs/{user.run('a.pdf').job}"
    user.write("a.pdf", "A secret that came later.")
    assert refusal(api.post(f"{job}/retry")) == (409, "files_elsewhere")
    assert api.post(f"{job}/resume").json()["failed"] == 1

    folder = user.folder / user.team(name=f"web-{user.folder.name}")
    asked = asking(api, {"a.txt": "The door sticks."})
    for change, expected in [
        ({"team": str(folder)}, (400, "bad_request")),
        ({"team": folder.name}, (400, "bad_request")),
        ({"team": "software", "goal": "Build it."}, (403, "software_team")),
        ({"upload": str(user.folder)}, (422, "invalid")),
        ({"upload": "0" * 32}, (400, "bad_request")),
        ({"inputs": [str(user.folder)]}, (422, "invalid")),
        ({"template": str(folder / "template.md")}, (422, "invalid")),
        ({"team": "extract", "schema": {"$ref": "a.json"}}, (400, "bad_request")),
        ({"team": "dig\0est"}, (422, "invalid")),
    ]:
        for path in ("/api/estimate", "/api/jobs"):
            assert refusal(api.post(path, json=asked | change)) == expected, change
    assert not model.calls

    team = load_team(str(folder))
    site.system.do(versions.keep, team)
    site.system.do(versions.record, team.name, "release", team.version, "For the web.")
    assert api.post("/api/estimate", json=asked | {"team": team.name}).json()["inputs"] == 1


def test_uploads_past_a_limit_or_cut_short_are_refused(user, monkeypatch):
    monkeypatch.setattr("agency.web.routes.uploads.MOST_FILES", 3)
    part = b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.txt"\r\n\r\nText'
    with serving(user, upload_megabytes=5) as small:
        client, form = small.program(), {"Content-Type": "multipart/form-data; boundary=b"}

        def post(**body):
            return client.post("/api/uploads", **body)

        assert post(files={"files": ("a.txt", bytes(4_500_000))}).status_code == 201
        for large in (
            post(files={"files": ("a.txt", bytes(6_000_000))}),
            post(content=iter([part, bytes(6_000_000)]), headers=form),
            post(files=[("files", ("a.txt", "x"))] * 4),
        ):
            assert refusal(large) == (413, "too_large")
        assert refusal(post(content=part + b"\r\n" + part, headers=form)) == (400, "bad_request")
        assert refusal(post(json={})) == (415, "not_a_form")
        assert client.post("/api/jobs", json={"goal": "x" * 5_000_000}).status_code == 413
