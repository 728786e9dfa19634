import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agency.documents import Unreadable, read_document, read_rows

TABLE = "code,name,price\n007,Crème brûlée,4.50\n008,Café,3\n"
TEXTS = ["code: 007\n\nname: Crème brûlée\n\nprice: 4.50", "code: 008\n\nname: Café\n\nprice: 3"]


def rows(content, name="a.csv"):
    content = content.encode() if isinstance(content, str) else content
    return {row.label: row.error or row.text for row in read_rows(name, content)}


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("hint", ["", "sep=,\n"])
def test_any_encoding_and_separator(encoding, separator, hint):
    content = (hint + TABLE).replace(",", separator).replace("\n", "\r\n").encode(encoding)
    assert rows(content) == {"2": TEXTS[0], "3": TEXTS[1]}


@pytest.mark.parametrize(
    "above",
    [
        "Menu\n",
        "Menu,,\n,,\n",
        "Menu, spring\n\n",
        "Account,123\nOwner,Ann\n",
        "From:,Ann,today\n\n",
        "A note\n" * 30,
    ],
)
def test_notes_above_the_header_are_left_out_but_counted(above):
    first = above.count("\n") + 2
    assert rows(above + TABLE) == {str(first): TEXTS[0], str(first + 1): TEXTS[1]}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (",a,,b\n\n,x,,\n,,,\n,y,,z", {"3": "a: x", "5": "a: y\n\nb: z"}),
        (",a,b\nx,y,z\nu,,", {"2": "Column A: x\n\na: y\n\nb: z", "3": "Column A: u"}),
        ("a,a\n1,2,3", {"2": "a (column A): 1\n\na (column B): 2\n\nColumn C: 3"}),
        ('a,b\n"x\ny",="01"\na,b\nz', {"2": "a: x\ny\n\nb: 01", "4": "a: z"}),
        ("land,2019,2020\nPeru,5,6", {"2": "land: Peru\n\n2019: 5\n\n2020: 6"}),
        ("note\nGood\nBad\nFine", {"2": "note: Good", "3": "note: Bad", "4": "note: Fine"}),
        ("a,b\n\nx,y\nu,v", {"3": "a: x\n\nb: y", "4": "a: u\n\nb: v"}),
        ("a,b\n\nx,n/a\nu,1", {"3": "a: x\n\nb: n/a", "4": "a: u\n\nb: 1"}),
    ],
)
def test_untidy_tables(content, expected):
    assert rows(content) == expected


def test_a_second_table_does_not_hide_the_first():
    assert list(rows("item,cost\nTea,1\nJam,2\n\n" + TABLE))[:2] == ["2", "3"]


def test_a_long_cell_gives_spans_and_a_first_column_makes_no_mail():
    text = rows(f"Message-ID,body\n7,{'A sentence of some length. ' * 10_000}")["2"]
    document = read_document("row.txt", text.encode())
    assert document.text == text
    assert len(document.spans) > 1000


def test_sheets_are_named_only_where_several_have_rows():
    table = [["Title"], [], [None, "year", "sales"], [None, 2019, "007"]]
    text = "year: 2019\n\nsales: 007"
    assert rows(workbook(A=table, B=[["only", "names"]]), "a.xlsx") == {"4": text}
    found = rows(workbook(A=table, B=[[1, 2], [3, 4]], C=table), "a.xlsx")
    assert found.pop("B!1").code == "no_header"
    assert found == {"A!4": text, "C!4": text}


def test_a_bad_json_line_fails_alone():
    lines = ['\ufeff{"a": 1.10}', "", '{"a": ', "[" * 100_000, '{"a": "x\u2028y\\ud800\\u0000"}']
    found = rows("\n".join(lines), "a.jsonl")
    assert [found.pop(label).code for label in "34"] == ["corrupt", "too_deep"]
    assert found == {"1": "a: 1.10", "5": "a: x\u2028y\ufffd"}


def test_nested_json():
    record = {"a": {"b": True, "c": None}, "tags": ["x", 0], "items": [{"n": 1}, {"n": ""}]}
    assert rows(json.dumps(record), "a.jsonl") == {"1": "a.b: true\n\ntags: x; 0\n\nitems[1].n: 1"}


@pytest.mark.parametrize(
    ("name", "content", "labels"),
    [
        ("a.jsonl", '[{"a": 1}, {"a": 2}]', "12"),
        ("a.json", '// Exported today\n[{"a": 1}, {"a": 2}]', "12"),
        ("a.json", '{"count": 2,\n"data": [\n{"a": 1},\n{"a": 2}]}', "12"),
        ("a.jsonl", '{\n"a": 1\n}\n{\n"a": 2\n}', "14"),
        ("a.txt", "\ta\n\t1\n\t2", "23"),
    ],
)
def test_other_shapes(name, content, labels):
    assert rows(content, name) == dict(zip(labels, ["a: 1", "a: 2"], strict=True))


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "Title\na,b\n", "empty"),
        ("a.jsonl", "\n", "empty"),
        ("a.csv", "Ann,34\nBob,35", "no_header"),
        ("a.csv", "The parcel came two days late.\nThe box was open when it came.", "no_header"),
        ("a.csv", 'a,b\n1,"open\n2,x', "corrupt"),
        ("a.json", '[\n{"a": 1},\n{"a": 2', "corrupt"),
        ("a.pdf", "%PDF-1.4", "unsupported_format"),
        ("a.txt", "Words, and more.\nWords, again.", "unsupported_format"),
    ],
)
def test_a_file_without_rows_is_refused_at_once(name, content, code):
    with pytest.raises(Unreadable) as caught:
        read_rows(name, content.encode())
    assert caught.value.code == code


CELLS = st.text('ab1 ,;"\n中', max_size=8).map(str.strip)


@given(st.lists(st.tuples(st.integers(0, 99).map(str), CELLS, CELLS), min_size=1, max_size=8))
def test_every_saved_row_comes_back(table):
    saved, names = io.StringIO(), ["id", "left", "right"]
    csv.writer(saved).writerows([names, *table])
    assert rows(saved.getvalue()) == {
        str(number): "\n\n".join(f"{n}: {cell}" for n, cell in zip(names, row, strict=True) if cell)
        for number, row in enumerate(table, 2)
    }


@given(st.text('a1,;\t"\n{}[]: ', max_size=40), st.sampled_from(["a.csv", "a.json"]))
def test_any_text_gives_rows_or_a_refusal(text, name):
    try:
        found = list(read_rows(name, text.encode()))
    except Unreadable:
        return
    assert len({row.label for row in found}) == len(found)
    assert all(bool(row.text) != bool(row.error) for row in found)


def test_a_row_that_lacks_a_value_or_a_character_fails_alone():
    found = rows(workbook(A=[["item", "cost"], ["Tea", "=2*3"], ["Jam", 4]]), "a.xlsx")
    assert (found.pop("2").code, found) == ("uncalculated", {"3": "item: Jam\n\ncost: 4"})
    found = rows((TABLE * 3).encode() + "009,Thé,2".encode("cp1252"))
    assert "another encoding" in found.pop("10").message
    assert list(found.values()) == TEXTS * 3


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a;b\nx;1.200,5\ny;3\nTotal:;1.203,50", {"2": "a: x\n\nb: 1.200,5", "3": "a: y\n\nb: 3"}),
        ("a,b\n,(kg)\nx,1\ny,2", {"3": "a: x\n\nb (kg): 1", "4": "a: y\n\nb (kg): 2"}),
        ("a,b\n,n/a\nx,1", {"2": "b: n/a", "3": "a: x\n\nb: 1"}),
        ("size\nm\nl", {"2": "size: m", "3": "size: l"}),
        ("```csv\na,b\nx,1\n```\n", {"3": "a: x\n\nb: 1"}),
        ("a,b\nAnn\xa0Lee\0,1\xa0250", {"2": "a: Ann Lee\n\nb: 1\xa0250"}),
    ],
)
def test_totals_units_and_what_pasting_leaves_are_no_records(content, expected):
    assert rows(content) == expected


def test_a_total_that_does_not_add_up_is_a_record():
    assert rows("firm,sales\nShell,3\nBP,2\nTotal,4")["4"] == "firm: Total\n\nsales: 4"


def test_json_lines_as_people_type_them():
    found = rows('```json\n# Note\n{"a": 1}\n{"a": 2, }\n// End\n```', "a.jsonl")
    assert "a comma before the closing bracket" in found.pop("4").message
    assert found == {"3": "a: 1"}


def test_an_inch_mark_does_not_close_a_stray_quote():
    with pytest.raises(Unreadable, match="row 2 is never closed"):
        rows('id\treview\n1\t"Great, would buy\n2\tBad\n3\tIt is 5" wide\n4\tFine\n', "a.tsv")


def test_a_cell_of_several_lines_may_be_padded_or_stand_beside_loose_quotes():
    assert list(rows('id,review\n1, "Good\n""really""" \n2,"Great" is wrong\n')) == ["2", "3"]


def test_the_fields_beside_a_list_go_with_each_of_its_records():
    assert rows('{"invoice": "INV-1", "items": [{"sku": "A"}, {"sku": "B"}]}', "a.json") == {
        "1": "invoice: INV-1\n\nitems.sku: A",
        "2": "invoice: INV-1\n\nitems.sku: B",
    }


def test_long_fields_beside_a_list_are_given_once():
    saved = json.dumps({"terms": "Pay soon. " * 300, "items": [{"sku": "A"}, {"sku": "B"}]})
    [text] = rows(saved, "a.json").values()
    assert text.startswith("terms: Pay") and text.endswith("items[2].sku: B")
