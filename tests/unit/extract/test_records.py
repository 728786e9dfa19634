from dataclasses import replace

import pytest

from agency.documents import Document
from agency.documents.document import Span
from agency.flow.notes import Note
from agency.jobs.output.extracted import Extracted
from agency.roles.fields import asking, filling, joining, record
from agency.roles.fields.reading import Reading
from agency.roles.source import Source
from agency.teams.field_schema import plain_schema
from agency.teams.field_tree import field_tree
from agency.teams.load import load_team


def tree(**fields):
    return field_tree(plain_schema({"properties": fields}))


def read(lines, schema, value, *cites, name="a", unsure=()):
    text = "\n".join(lines)
    spans = [Span(at := text.index(line), at + len(line), None) for line in lines]
    reading = Reading(Source(Document(text, spans, unsure=list(unsure))), range(len(lines)))
    return reading.tree(tree(**{name: schema}).fields[name], {"value": value, "cites": list(cites)})


def test_a_text_may_run_over_two_spans():
    point = read(["Sold by Acme Tools", "and Dies Ltd."], {}, "Acme Tools and Dies Ltd", 1)
    assert (point.spans, point.doubt) == ([0, 1], None)


def test_a_small_number_does_not_move_its_citation():
    point = read(["The total is due.", "Page 2"], {"type": "integer"}, 2, 1)
    assert point.spans == [0] and 'Another line has "2"' in point.doubt


def test_a_field_may_ask_for_millions():
    line, number = ["Revenue was $1.2 million."], {"type": "number"}
    assert not read(line, number, 1.2, 1, name="revenue_millions").doubt
    assert not read(line, number | {"description": "In thousands"}, 1200, 1).doubt
    assert read(line, number, 1.2, 1, name="revenue").doubt


def test_a_word_for_nothing_is_null_unless_the_document_says_it():
    assert read(["A short note."], {}, "N/A", 1) is None
    assert read(["Allergies: None"], {}, "None", 1).text == "None"


@pytest.mark.parametrize(("line", "sign"), [("Total: $120.00", "$"), ("Total 120,00 €", "€")])
def test_a_currencys_sign_is_a_value_and_a_dash_is_not(line, sign):
    point = read([line], {}, sign, 1)
    assert (point.text, point.doubt, read([line], {}, "--", 1)) == (sign, None, None)


def test_the_model_is_shown_each_field_by_its_own_name_and_with_an_item():
    root = tree(**{"P/E ratio": {"type": "number"}, "issues": {"type": "array"}})
    role = next(iter(load_team("extract", any_schema=True).roles.values()))

    text = asking.fields_form(role, filling.named(filling.everything(root))).text

    assert '"P/E ratio": {' in text and '"issues": [{' in text and '"contradictions": []' in text


def test_the_users_constraints_hold():
    assert "does not fit" in read(["Code ab12"], {"pattern": r"^\d+$"}, "ab12", 1).doubt


def test_a_value_from_an_unsure_scan_is_withheld():
    point = read(["Total 500"], {"type": "number"}, 500, 1, unsure=[0])
    result = Extracted(tree(a={"type": "number"}), Note([replace(point, section="/a")], ""))
    assert result.output == {"a": None}
    assert result.statuses()["/a"]["status"] == "unsure_scan"


def part(origin, values):
    points = (record.value_point(at, value, [origin]) for at, value in values.items())
    return [replace(point, origins=[origin]) for point in points]


def test_items_repeat_within_a_part_but_not_between_parts():
    root = tree(rows={"items": {"properties": {"name": {}, "n": {"type": "integer"}}}})
    first = part(1, {"/rows/0/name": "Oak", "/rows/1/name": "Ash", "/rows/2/name": "Ash"})
    second = part(2, {"/rows/0/name": "OAK", "/rows/0/n": 4, "/rows/1/name": "Elm"})

    rows = Extracted(root, Note(joining.join(root, first + second).points, "")).output["rows"]

    assert [tuple(row.values()) for row in rows] == [
        ("Oak", 4), ("Ash", None), ("Ash", None), ("Elm", None)
    ]  # fmt: skip


def test_a_list_delivers_no_doubted_item_and_no_more_than_it_may_have():
    root = tree(names={"type": "array", "maxItems": 3}, none={"type": "array"})
    a, *others = part(1, {f"/names/{n}": name for n, name in enumerate("abcd")})

    result = Extracted(root, Note([replace(a, doubt="Not there."), *others], ""))

    assert result.output == {"names": ["b", "c"], "none": []}
    assert [(at, point.text) for at, point in result.delivered()] == [
        ("/names/0", "b"), ("/names/1", "c")
    ]  # fmt: skip
    assert len(result.warnings) == 2


def test_an_answer_must_not_only_repeat_its_question():
    def doubt(question, value):
        return read(
            ["It ruled Africa, Asia and Europe."], {"description": question}, value, 1
        ).doubt

    assert "repeats" in doubt("It ruled Africa, Asia and which other?", "Africa")
    assert not doubt("It ruled Africa, Asia and which other?", "Europe")
    assert not doubt("Which came first, Africa or Asia?", "Africa")
    assert not doubt("Which Asian land did it rule?", "Asia")
    assert not doubt("A continent: Africa, Asia, Europe", "Asia")
