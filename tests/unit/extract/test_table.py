import csv
from datetime import date, datetime

import openpyxl

from agency.jobs.output import table


def written(tmp_path, *rows):
    header = [f"c{n}" for n in range(len(rows[0]))]
    with (
        table.csv_table(tmp_path / "t.csv", header) as to_csv,
        table.xlsx_table(tmp_path / "t.xlsx", header) as to_xlsx,
    ):
        for row in rows:
            to_csv(row)
            to_xlsx(row)
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))[1:], openpyxl.load_workbook(tmp_path / "t.xlsx")


def test_values_keep_their_form(tmp_path):
    row = ["发票", "00123", "1-2", 12345678901234567, -5.5, True, date(2024, 3, 5), None]

    [line], book = written(tmp_path, row)

    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert line == [
        "发票", "00123\t", "1-2\t", "12345678901234567\t", "-5.5", "TRUE", "2024-03-05", ""
    ]  # fmt: skip
    assert [cell.value for cell in book.active[2]] == [
        "发票", "00123", "1-2", "12345678901234567", -5.5, True, datetime(2024, 3, 5), None
    ]  # fmt: skip


def test_no_cell_becomes_a_formula_or_markup(tmp_path):
    row = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1", "{=1+1}", "a;=1", "<r>&</r>"]

    [line], book = written(tmp_path, row)

    assert line[:7] == [*(f"'{text}" for text in row[:5]), "{=1+1}", "a;'=1"]
    assert [(cell.data_type, cell.value) for cell in book.active[2]] == [
        ("s", text) for text in row
    ]


def test_what_exceeds_excels_limits_is_not_lost_silently(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "ROWS_A_SHEET", 2)

    lines, book = written(tmp_path, ["😀" * 20_000], ["b"], ["c"])

    for cell in (lines[0][0], book.active["A2"].value):
        assert cell.endswith(table.CUT) and len(cell.encode("utf-16-le")) <= 2 * table.LONGEST_CELL
    assert list(book["Results 2"].values) == [("c0",), ("c",)]
