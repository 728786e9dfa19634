"""The console in a real browser, on real workers."""

import zipfile
from contextlib import closing

import pytest
from playwright.sync_api import expect

from agency.store.operations import alerts
from tests.support.batches import BatchServer
from tests.support.browser import *  # noqa: F403
from tests.support.browser import visiting
from tests.support.fields import asked, cited, filled, statuses, workers
from tests.support.model import Gate, good_reply, point
from tests.support.reading import ROOF, SMALL_CARDS, WRONG, claiming, ledger, two_halves
from tests.support.web import PASSWORD, serving

HOSTILE = "<img src=x onerror=alert(1)> is <b>bold</b>."
FIELDS = ["seller", "total:number", "due:date", "tags:list"]


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def test_a_job_is_estimated_started_watched_steered_and_downloaded(user, model, site, visit):
    model.script = gate = Gate(lambda call: call.kind == "reviewer")
    folder = user.folder / user.notes(2, "papers")
    page = visit("/new-job", level=None)
    page.get_by_label("Name").fill(site.account())
    page.get_by_label("Password").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")

    press(page, "Estimate")
    expect(page.get_by_role("alert")).to_have_text("Add some documents first.")
    box = page.locator(".drop").first.bounding_box()
    dragged = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    mouse = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        place = {"x": box["x"] + 9, "y": box["y"] + 9}
        mouse.send("Input.dispatchDragEvent", {"type": step, "data": dragged} | place)
    expect(page.get_by_text("papers/0001.txt")).to_be_visible()
    page.get_by_label("Write an overview").uncheck()
    page.get_by_label("Most tokens").fill("10")
    press(page, "Estimate")
    expect(page.locator("[data-figure=calls]")).to_have_text("4")
    expect(page.locator("#estimate")).to_contain_text("over the budget")
    assert not model.calls
    press(page, "Start the job")

    progress = page.locator("#progress")
    expect(progress).to_contain_text("ceiling of 10 tokens")
    expect(page.locator("#view .badge")).to_have_text(["paused", "paused"])
    page.get_by_role("link", name="Board", exact=True).click()
    expect(page.locator(".why").first).to_contain_text("Waits for TASK-")
    expect(page.locator(".why").last).to_contain_text("Waits for the job to be resumed")
    press(page, "Resume")
    page.get_by_label("Most tokens").fill("90000")
    page.keyboard.press("Enter")
    expect(progress).to_contain_text("of 90,000")
    press(page, "Pause")
    expect(progress).to_contain_text("paused it.")
    gate.open()
    press(page, "Resume")
    page.get_by_label("Most tokens").press("Enter")
    expect(progress).to_contain_text("2 of 2 done")

    press(page, "Download")
    with page.expect_download() as download:
        page.get_by_role("link", name=".zip").click()
    assert "results.jsonl" in zipfile.ZipFile(download.value.path()).namelist()
    watcher = visit(page.url, "viewer")
    assert watcher.locator("main").get_by_role("button").all_inner_texts() == ["Download", "Filter"]
    watcher.goto("/new-job")
    expect(watcher.get_by_role("heading")).to_have_text("Your account may not do that")


def test_the_form_asks_for_what_each_team_takes(user, visit):
    page = visit("/new-job")
    rows = user.folder / user.write("bills.csv", "total\n1\n2\n3\n")
    page.get_by_label("Choose files").first.set_input_files(rows)
    page.get_by_role("radio", name="extract").check()
    page.get_by_label("Take each row").check()
    page.get_by_role("textbox", name="Fields").fill("total:sum")
    press(page, "Estimate")
    expect(page.get_by_role("alert")).to_contain_text("sum")
    schema = user.write("s.json", '{"type": "object", "properties": {"a": {"type": "number"}}}')
    page.get_by_label("Load a schema file").set_input_files(user.folder / schema)
    expect(page.get_by_role("textbox", name="Fields")).not_to_have_value("total:sum")
    press(page, "Estimate")
    expect(page.locator("[data-figure=inputs]")).to_have_text("3")

    page.get_by_role("radio", name="research").check()
    expect(page.locator("#estimate")).to_be_hidden()
    page.get_by_role("textbox", name="Question").fill("What is the total?")
    press(page, "Estimate")
    expect(page.locator("[data-figure=inputs]")).to_have_text("1")


def start(page, file, *boxes):
    """Returns the estimated cost."""
    page.goto("/new-job")
    page.get_by_label("Choose files").first.set_input_files(file)
    page.get_by_label("Write an overview").uncheck()
    for box in boxes:
        page.get_by_label(box).check()
    press(page, "Estimate")
    expect(page.locator("#estimate")).to_be_visible()
    cost = page.locator("[data-figure=cost]").inner_text()
    press(page, "Start the job")
    expect(page.locator("#progress")).to_be_visible()
    return cost


def test_replies_are_reused_unless_the_form_says_afresh(user, model, visit):
    page, file = visit("/"), user.folder / user.write("a.txt", ROOF)
    calls = []
    for boxes in [(), (), ("Ask the model afresh",)]:
        start(page, file, *boxes)
        assert user.agency("wait", page.url.rpartition("/")[2]).status == 0
        calls.append(len(model.calls))
    assert calls == [2, 2, 4]


def test_the_form_sends_a_job_through_the_batch_api(user, model, chromium):
    with (
        closing(BatchServer(model, "openai")) as provider,
        serving(user, **provider.settings) as site,
        visiting(chromium, site) as visit,
    ):
        page, file = visit("/new-job"), user.folder / user.write("a.txt", ROOF)
        page.get_by_label("Choose files").first.set_input_files(file)
        press(page, "Estimate")
        expect(page.locator("#estimate")).to_be_visible()
        direct = page.locator("[data-figure=cost]").inner_text()
        page.get_by_label("batch API").check()
        expect(page.locator("#estimate")).to_be_hidden()

        batched = start(page, file, "batch API")
        assert float(batched[1:]) == pytest.approx(float(direct[1:]) / 2, abs=1e-4)
        expect(page.locator("#progress")).to_contain_text("1 of 1 done")
        assert [len(batch.bodies) for batch in provider.batches] == [1, 1]


def test_a_citation_marks_its_passage_and_html_stays_text(user, model, visit):
    last = f"The 𠮷 sign 🎉 {HOSTILE}"
    text = f"# 😀 Yard\n\n{ledger(40)}\n\n# End\n\n{last}"

    def script(call):
        if call.kind == "planner":
            return two_halves(call)
        if call.kind != "reviewer" and "onerror" in call.lines[-1]:
            return good_reply(call) | {"points": [point(HOSTILE, len(call.lines))]}
        return None

    model.script = script
    ran = user.run(user.write("<i>yard.md", text), team=user.team(SMALL_CARDS))
    [citation] = [each for each in ran.results[0]["citations"] if last in each["quote"]]

    page = visit(f"/jobs/{ran.job}", "viewer", viewport={"width": 390, "height": 800})
    page.get_by_role("link", name="<i>yard.md").click()
    page.locator(".claim", has_text=HOSTILE).get_by_role("button").last.click()
    expect(page.locator("mark")).to_have_text(citation["quote"])
    expect(page.locator("mark")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert not page.locator("main :is(img, b, i)").count()

    page.get_by_role("link", name="Plan and cards").click()
    cards = user.cards(ran.job)
    expect(page.locator(".node")).to_have_count(len(cards))
    assert page.locator(".edge").count() >= sum(len(card["needs"]) for card in cards) > 0
    page.locator(".node", has_text=ran.results[0]["card"]).click()
    expect(page.locator(".timeline")).to_contain_text("The reviewer passed it.")
    expect(page.locator(".timeline")).to_contain_text(HOSTILE)
    assert not page.locator("main :is(img, b, i)").count()


def test_fields_are_settled_one_by_one_and_the_second_person_keeps_their_typing(user, model, visit):
    def script(call):
        wrong = {"seller": "Zed Ltd", "total": 999, "due": "2031-01-01"}
        return filled(call, **{name: {"value": x, "cites": [1]} for name, x in wrong.items()})

    model.script = workers(script)
    text = "# Bill\nFrom Acme Ltd.\n\n# Sum\nThe total is $120, due on 3 May 2026."
    ran = user.run(user.write("a.md", text), *(f"--field={f}" for f in FIELDS), team="extract")
    ann, bob = (visit(f"/inbox?job={ran.job}", "checker") for _ in range(2))
    expect(bob.locator(".doubted")).to_have_count(3)
    bob.keyboard.type("ne")
    bob.get_by_role("textbox", name="Value").fill("a lot")

    ann.keyboard.press("e")
    ann.get_by_role("textbox", name="Value").fill("Acme Ltd")
    ann.keyboard.press("Control+Enter")
    expect(ann.locator(".doubted")).to_have_count(2)

    bob.keyboard.press("Control+Enter")
    expect(bob.get_by_role("alert")).to_contain_text(f"{ann.account} edited seller")
    expect(bob.get_by_role("textbox", name="Value")).to_have_value("a lot")
    bob.keyboard.press("Control+Enter")
    expect(bob.get_by_role("alert")).to_contain_text("not valid at /total")
    bob.get_by_role("textbox", name="Value").fill("120")
    bob.get_by_role("textbox", name="Spans cited").fill("")
    bob.locator(".span", has_text="$120").click()
    bob.get_by_role("textbox", name="Value").press("Enter")
    expect(bob.locator(".doubted")).to_have_count(1)
    [result] = user.agency("wait", ran.job, "--json").results
    assert (result["output"]["seller"], result["output"]["total"]) == ("Acme Ltd", 120)
    assert (result["status"], statuses(result)["/due"]) == ("needs_human", "unconfirmed")
    assert "$120" in next(c["quote"] for c in result["citations"] if c["at"] == "/total")

    bob.keyboard.press("r")
    expect(bob.get_by_text("Nothing waits for a human")).to_be_visible()
    [result] = user.agency("wait", ran.job, "--json").results
    assert (result["status"], result["output"]["due"]) == ("done", None)
    bob.goto(f"/jobs/{ran.job}/inputs/0")
    expect(bob.locator("#result")).to_contain_text(f"{ann.account} edited seller")
    expect(bob.locator("#result")).to_contain_text(f"{bob.account} rejected due")


def test_whole_cards_and_alerts_are_answered_by_keyboard(user, model, site, visit):
    model.script = workers(lambda call: claiming(call, ROOF, WRONG))
    ran = user.run(*(user.write(f"{name}.txt", f"{ROOF} {name}") for name in "abc"))
    model.script = lambda call: None
    site.system.do(alerts.raise_once, "test", ran.job, f"Look at {ran.job}.")
    page = visit(f"/jobs/{ran.job}/inputs/0", "checker")
    expect(page.locator(".assumptions")).to_contain_text(WRONG)
    page.get_by_role("link", name="Open in the inbox").click()

    def on(name, keys):
        expect(page.locator("#card h2")).to_have_text(name)
        expect(page.locator("mark")).to_be_visible()
        page.keyboard.type(keys)

    on("a.txt", "j")
    on("b.txt", "RLeave the sum out.")
    page.keyboard.press("Control+Enter")
    on("c.txt", "E")
    page.keyboard.press("Control+A")
    page.keyboard.type("The roof is dear.")
    page.keyboard.press("Control+Enter")
    on("a.txt", "a")
    expect(page.get_by_text("Nothing waits for a human")).to_be_visible()
    alert = page.locator(".alert", has_text=ran.job)
    alert.get_by_role("button", name="Dismiss").click()
    expect(alert).to_have_count(0)

    a, b, c = (each["output"] for each in user.agency("wait", ran.job, "--json").results)
    assert (a["points"], c["points"]) == ([ROOF, WRONG], [ROOF, "The roof is dear."])
    assert WRONG not in b["points"]
    assert any("Leave the sum out." in call.user for call in model.calls)


def test_the_table_is_sorted_and_filtered_over_the_whole_job(user, model, visit, monkeypatch):
    def script(call):
        total = call.lines[0].partition("total: ")[2].split()[0]
        found = {"total": cited(call, int(total), total)} if total.isdecimal() else {}
        return filled(call, **found) if "total" in asked(call) else None

    model.script = workers(script)
    totals = [37 * n % 60 + 5 for n in range(60)]
    user.write("bills.csv", "name,total\nnil,unknown\n" + "".join(f"x,{n}\n" for n in totals))
    monkeypatch.setattr("agency.web.console.table.BATCH", 25)
    ran = user.run("bills.csv", "--rows", "--field=total:number", team="extract")
    page = visit(f"/jobs/{ran.job}", "viewer")
    column = page.locator("#rows td:nth-child(3)")

    page.get_by_role("link", name="total").click()
    expect(column).to_have_text([str(n) for n in range(5, 55)])
    page.get_by_role("link", name="total").click()
    page.get_by_role("link", name="Next").click()
    expect(column).to_have_text([*(str(n) for n in range(14, 4, -1)), "–"])
    page.get_by_label("Filter total").fill("> 8; <= 11")
    page.keyboard.press("Enter")
    expect(column).to_have_text(["11", "10", "9"])
    column.first.get_by_role("link").click()
    expect(page.locator("mark")).to_contain_text("total: 11")
