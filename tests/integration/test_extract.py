import json
import re
import shutil
from pathlib import Path

import jsonschema_rs
import openpyxl
from fpdf import FPDF

from agency.teams.files import BUILT_IN
from benchmarks.harness import stand_in
from tests.support.fields import asked, cited, csv_rows, edit, extract, filled, statuses, workers
from tests.support.model import Text, issue, rework
from tests.support.reading import assert_quotes_hold, kinds, ledger

EXAMPLES = Path(__file__).parents[2] / "examples/invoices"
SCHEMA = EXAMPLES / "schema.json"
LEASE = "# Signing\nSigned on 5 March 2024.\n\n# Expiry\nIt expires on 4 April 2025."
LONG = f"# Head\nThe total is $500, says Ann Lee.\n\n{ledger(12)}\n\n# Foot\n"
ONE_WORKER = """
steps = [{ id = "read", role = "reader" }]
limits = { card_tokens = 400 }
roles.reader = { kind = "worker", goal = "Read.", prompt = "prompt.md", schema = "given" }
"""


def copy_of_extract(user):
    folder = shutil.copytree(BUILT_IN / "extract", user.folder / "mine")
    text = (folder / "team.toml").read_text().replace("card_tokens = 6000", "card_tokens = 400")
    return user.write("mine/team.toml", text).removesuffix("/team.toml")


def test_every_kind_of_field_is_filled_in_one_pass(user, model):
    model.script = workers(
        lambda call: filled(
            call,
            kind=cited(call, "invoice", "发票"),
            number=cited(call, "00731058"),
            issued=cited(call, "2024-06-18", "二〇二四年"),
            due=cited(call, "2024-07-18", "7月18日"),
            seller={
                "name": cited(call, "青禾精密设备有限公司"),
                "tax_id": cited(call, "91000000MA0000001X"),
            },
            items=[{"name": cited(call, "安装调试"), "amount": cited(call, 80000, "8万")}] * 2,
            total={"value": 1200000, "cites": [1]},  # It stands in another line.
            summary=cited(call, "购买了数控铣床。", "数控铣床"),
        )
    )

    ran = extract(user, EXAMPLES / "documents/设备发票.txt", "--schema", SCHEMA)

    [result] = ran.results
    assert (ran.status, kinds(model.calls)) == (0, ["worker", "reviewer"])
    assert jsonschema_rs.is_valid(json.loads(SCHEMA.read_text()), result["output"])
    assert result["output"]["items"] == [{"name": "安装调试", "amount": 80000}]
    assert result["output"]["total"] == 1200000
    assert result["fields"]["/total"] == {"status": "found", "original": "120万元"}
    assert result["fields"]["/issued"]["original"] == "二〇二四年六月十八日"
    quotes = {each["at"]: each["quote"] for each in result["citations"]}
    assert quotes.keys() == result["fields"].keys() and "120万" in quotes["/total"]
    assert_quotes_hold(user, result)


def test_a_unit_in_a_tables_header_is_applied_and_cited(user, model):
    rows = "".join(f"| Depot number {n} | {n}7 |\n" for n in range(30))
    text = f"| Item | Amount (in thousands) |\n{rows}| Revenue | 1,250 |\n"
    model.script = workers(
        lambda call: filled(
            call, revenue=cited(call, 1_250_000 if "units of 1000" in call.user else 1250, "1,250")
        )
    )

    [result] = extract(user, user.write("a.md", text), fields=["revenue:number"]).results

    header, row = (each["quote"] for each in result["citations"])
    assert (result["status"], result["output"]) == ("done", {"revenue": 1_250_000})
    assert "in thousands" in header and "1,250" in row


def test_the_reviewer_checks_that_a_value_answers_its_field(user, model):
    def script(call):
        if call.kind == "reviewer":
            return rework(issue(1, "That is the expiry.")) if "2025" in call.user else None
        if "That is the expiry." in call.user:
            return filled(call, signed=cited(call, "5 March 2024"))
        return filled(call, signed=cited(call, "2025-04-04", "expires"))

    model.script = script

    ran = extract(user, user.write("a.md", LEASE), fields=["signed:date:The day of signing"])

    assert (ran.status, ran.results[0]["output"]) == (0, {"signed": "2024-03-05"})
    assert '(The day of signing) = "2025-04-04", written as "4 April 2025"' in model.calls[1].user


def test_a_guess_stays_out_of_the_output_and_the_rest_is_reviewed(user, model):
    model.script = workers(
        lambda call: filled(
            call, rent=cited(call, 900, "Signed"), signed=cited(call, "2024-03-05", "Signed")
        )
    )

    ran = extract(user, user.write("a.md", LEASE), fields=["rent:number", "signed:date"])

    [result] = ran.results
    assert kinds(model.calls) == ["worker", "worker", "reviewer"]
    assert "FIX: It is not in the passage cited." in model.calls[1].user
    assert result["status"] == "needs_human"
    assert result["output"] == {"rent": None, "signed": "2024-03-05"}
    assert "rent = 900" in result["warnings"][0]
    assert csv_rows(ran)[0]["rent (status)"] == "unconfirmed: 900"


def test_the_whole_document_is_searched_again_for_what_is_null(user, model):
    def script(call):
        name = cited(call, "Ann Lee")
        return filled(
            call,
            total=cited(call, 500, "$500"),
            people=[{"name": name, "age": None}],
            buyer=cited(call, "Bo Chen") if "once more" in call.user else None,
            **{"people/0/age": cited(call, 41, "41")},
        )

    model.script = workers(script)
    person = {"properties": {"name": {}, "age": {"type": "integer"}}}
    fields = {"total": {"type": "number"}, "people": {"items": person}, "buyer": {}, "agent": {}}
    schema = user.write("s.json", json.dumps({"properties": fields}))
    path = user.write("a.md", f"{LONG}Sold to Bo Chen. Ann is 41.")

    ran = extract(user, path, "--schema", schema, team=copy_of_extract(user))

    again = [call for call in model.calls if "once more" in call.user and call.kind == "worker"]
    assert ran.status == 0
    assert ran.results[0]["output"] == {
        "total": 500,
        "people": [{"name": "Ann Lee", "age": 41}],
        "buyer": "Bo Chen",
        "agent": None,
    }
    assert statuses(ran.results[0])["/agent"] == "not_found"
    assert all(asked(call) == ["people/0/age", "buyer", "agent"] for call in again)
    assert len(again) > 1 and sum(len(call.lines) for call in again) == 14
    assert not model.calls_of("aggregator")
    estimate = extract(user, path, "--schema", schema, "--estimate", team="mine").json
    assert 0.6 < estimate["tokens"] / ran.json["tokens"] < 1.6


def test_parts_are_merged_by_code_and_a_model_only_unites_opinions(user, model):
    def script(call):
        if call.kind == "aggregator":
            return filled(call, kind=cited(call, "bill"), gist=cited(call, "A paid sale.", "sale"))
        if call.kind == "worker":
            return filled(
                call,
                total=cited(call, 500, "$500"),
                people=[cited(call, "Ann Lee"), cited(call, "Bo Chen")],
                kind=cited(call, "bill", "total") or cited(call, "letter", "paid"),
                gist=cited(call, "A sale.", "total") or cited(call, "It is paid.", "paid"),
            )
        return None

    model.script = script
    path = user.write("a.md", f"{LONG}Bo Chen paid $500 to Ann Lee.")
    fields = ["total:number", "people:list", "kind:letter|bill", "gist:summary"]

    ran = extract(user, path, fields=fields, team=copy_of_extract(user))

    [merge] = model.calls_of("aggregator")
    assert (ran.status, asked(merge)) == (0, ["kind", "gist"])
    assert ran.results[0]["output"] == {
        "total": 500,
        "people": ["Ann Lee", "Bo Chen"],
        "kind": "bill",
        "gist": "A paid sale.",
    }
    assert [each["at"] for each in ran.results[0]["citations"]].count("/total") == 2
    assert "Point 2" not in model.calls[-1].user  # Only the new summary is reviewed again.


def test_parts_that_conflict_need_a_human_whose_edit_is_validated(user, model):
    model.script = workers(
        lambda call: filled(call, total=cited(call, 500, "$500") or cited(call, 700, "$700"))
    )
    user.write("plain/prompt.md", "Never guess.")
    team = user.write("plain/team.toml", ONE_WORKER).removesuffix("/team.toml")
    path = user.write("a.md", f"{LONG}The total is $700.")

    ran = extract(user, path, fields=["total:number"], team=team)

    assert (ran.status, ran.results[0]["output"]) == (1, {"total": None})
    assert ran.results[0]["fields"]["/total"]["candidates"] == [500, 700]
    [waiting] = user.agency("inbox", "--job", ran.job, "--json").json
    [rival] = user.agency("inbox", "show", waiting["card"]).json["total"]["rivals"]
    refused = edit(user, waiting["card"], {"total": rival | {"value": "seven"}})
    assert refused.status == 2 and "/total" in refused.stderr
    assert edit(user, waiting["card"], {"total": rival}).status == 0
    [result] = user.agency("wait", ran.job, "--json").results
    assert (result["status"], result["output"]) == ("done", {"total": 700})
    assert result["fields"]["/total"] == {"status": "edited", "original": "$700"}


def test_reported_conflicts_and_ambiguous_dates_wait_for_approval(user, model):
    def script(call):
        rivals = [{"field": "total", "value": each, "cites": [1]} for each in ("$700", "$990")]
        return filled(
            call, rivals, total=cited(call, 500, "$500"), day=cited(call, "2024-04-03", "03/04")
        )

    model.script = workers(script)
    user.write("in/a.txt", "Dated 03/04/2024. Total $500.")
    user.write("in/b.txt", "Dated 03/04/2024, due 25/04/2024. Total $500. Total $700.")

    ran = extract(user, "in", fields=["total:number", "day:date"])

    assert [each["status"] for each in ran.results] == ["needs_human"] * 2
    assert [statuses(each) for each in ran.results] == [
        {"/total": "found", "/day": "ambiguous"},
        {"/total": "conflict", "/day": "found"},
    ]
    assert user.agency("inbox", "approve", "--job", ran.job).status == 0
    after = user.agency("wait", ran.job, "--json")
    assert after.status == 0
    assert after.results[0]["output"] == {"total": 500, "day": "2024-04-03"}
    assert statuses(after.results[0])["/day"] == "approved"


def test_the_spreadsheets_have_every_input_with_status_page_and_quote(user, model):
    pdf = FPDF()
    pdf.set_font("helvetica")
    for text in ("A cover page with a few words on it.", "Order 00123 is for =SUM(A1) today."):
        pdf.add_page()
        pdf.cell(text=text)
    user.write("in/a.pdf", bytes(pdf.output()))
    user.write("in/坏.pdf", b"%PDF-1.7 broken")
    model.script = workers(
        lambda call: filled(call, order=cited(call, "00123"), item=cited(call, "=SUM(A1)"))
    )

    ran = extract(user, "in", fields=["order", "item"])

    good, bad = csv_rows(ran)
    assert (good["order"], good["order (page)"], good["item"]) == ("00123\t", "2", "'=SUM(A1)")
    assert (bad["input"], bad["status"]) == ("in/坏.pdf", "failed") and bad["error"]
    header, row, failed = openpyxl.load_workbook(ran.out / "results.xlsx").active.rows
    assert [cell.value for cell in header] == list(good)
    assert [cell.value for cell in row[2:10]] == [
        "00123", "=SUM(A1)", None, None, "found", 2, "Order 00123 is for =SUM(A1) today.", "00123"
    ]  # fmt: skip
    assert (row[3].data_type, failed[1].value) == ("s", "failed")


def test_a_list_too_long_for_one_reply_is_read_in_parts(user, model):
    def script(call):
        if len(call.lines) > 20:
            return Text('{"fields": {"crates": [', "length")
        return filled(call, crates=[cited(call, f"Crate {1000 + n}") for n in range(30)])

    model.script = workers(script)

    ran = extract(user, user.write("a.md", ledger(30)), fields=["crates:list"])

    assert ran.results[0]["output"] == {"crates": [f"Crate {1000 + n}" for n in range(30)]}


def test_an_aggregator_with_a_schema_fills_fields_from_other_roles_points(user, model):
    team = user.team(('kind = "aggregator"', 'kind = "aggregator"\nschema = "given"'))
    text = (user.folder / team / "team.toml").read_text().splitlines()
    user.write(f"{team}/team.toml", "\n".join(x for x in text if not x.startswith("overview")))
    model.script = lambda call: (
        filled(call, end=cited(call, "2025-04-04", "expires"))
        if call.kind == "aggregator"
        else None
    )

    ran = extract(user, user.write("a.md", LEASE), fields=["end:date"], team=team)

    assert (ran.status, ran.results[0]["output"]) == (0, {"end": "2025-04-04"})


def test_a_model_that_understands_nothing_gets_no_value_into_the_output(user):
    with stand_in(latency=0) as server:
        ran = extract(user, EXAMPLES / "documents", "--schema", SCHEMA, model_url=server.url)

    assert (ran.status, ran.json["needs_human"]) == (1, 3)
    for result in ran.results:
        found = {at for at, status in statuses(result).items() if status == "found"}
        assert found <= {"/kind", "/summary"}  # These rest on the reviewer's word.
        assert jsonschema_rs.is_valid(json.loads(SCHEMA.read_text()), result["output"])


def test_every_null_in_a_long_list_is_searched_for_again_on_a_small_context(user, model):
    names = [f"Part{n:03}" for n in range(70)]
    listed = "\n\n".join(f"# Entry\nWe stock {name}." for name in names)
    prices = "\n\n".join(f"# Price\n{names[n]} costs ${n + 200}." for n in (3, 45, 69))
    stray = "\n\n# Price\nSundries cost $77."

    def script(call):
        again = "once more" in call.user
        pattern = r"(\w+) costs? \$(\d+)" if again else r"We stock (\w+)()"
        items = [
            {"name": cited(call, name), "price": cited(call, int(n), f"${n}") if n else None}
            for name, n in re.findall(pattern, "\n".join(call.lines))
        ]
        return filled(call, items=items)

    model.script = workers(script)
    item = {"properties": {"name": {}, "price": {"type": "number"}}}
    schema = user.write("s.json", json.dumps({"properties": {"items": {"items": item}}}))
    text = f"{prices}\n\n{listed}"
    paths = user.write("a.md", text), user.write("b.md", text + stray)

    ran = extract(user, *paths, "--schema", schema, team=copy_of_extract(user), context_tokens=2048)

    whole, doubtful = ran.results
    wanted = [{"name": names[n], "price": n + 200 if n in (3, 45, 69) else None} for n in range(70)]
    assert (whole["status"], whole["output"]["items"]) == ("done", wanted)
    assert (doubtful["status"], doubtful["output"]["items"]) == ("needs_human", wanted)
    assert "no single item" in doubtful["warnings"][0]
    assert all(asked(call) == ["items"] for call in model.calls_of("worker"))
    assert_quotes_hold(user, whole)


def test_an_objection_to_a_values_format_alone_costs_no_round(user, model):
    def script(call):
        if call.kind == "reviewer":
            return rework(issue(1, "Add a comma.", "format"))
        return filled(call, town=cited(call, "Leeds"))

    model.script = script

    [result] = extract(user, user.write("a.txt", "Town: Leeds"), fields=["town"]).results

    assert (result["status"], result["output"], result["rounds"]) == ("done", {"town": "Leeds"}, 1)
