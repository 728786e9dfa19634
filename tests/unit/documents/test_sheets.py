import datetime
import io
import zipfile
from xml.etree.ElementTree import fromstring

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from agency.documents import Unreadable, read_document
from agency.documents.formats.package import blocks

DAY = datetime.date(2024, 3, 1)


def book(*rows):
    file = openpyxl.Workbook()
    for row in rows:
        file.active.append(row)
    return file


def read(file, old=b"", new=b""):
    """Read the workbook, with `old` changed to `new` in its XML."""
    saved, changed = io.BytesIO(), io.BytesIO()
    file.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return read_document("no suffix", changed.getvalue())


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.125, "0.0%", "12.5%"),
        (0.125, "0.00%", "12.50%"),
        (42, "00000", "00042"),
        (-1234.5, '"$"#,##0.00_);\\("$"#,##0.00\\)', "($1,234.50)"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (123456, '0\\.0,"万"', "12.3万"),
        (123456789012345, "General", "123456789012345"),
        (0.1 + 0.2, "General", "0.3"),
        (5, ";;;", "5"),
        (True, "General", "TRUE"),
        ("a_x000D_b", "@", "a b"),
        (DAY, "mm-dd-yy", "2024-03-01"),
        (DAY, "dd/mm/yyyy\\ hh:mm", "2024-03-01 00:00"),
        (DAY, "d mmmm yyyy", "1 March 2024"),
        (DAY, 'yyyy"年"m"月"d"日"', "2024年3月1日"),
        (1.5, "[h]:mm", "36:00"),
    ],
)
def test_a_cell_reads_as_it_is_shown(value, code, shown):
    file = book([value])
    file.active["A1"].number_format = code
    assert read(file).text == f"## Sheet\n\n| {shown} |"


def test_dates_counted_from_1904():
    file = book([DAY])
    file.epoch = CALENDAR_MAC_1904
    assert read(file).text.endswith("| 2024-03-01 |")


def test_every_sheet_is_read():
    file = book(["Sales"], [], [1, None, 2])
    file.active["A1"].comment = Comment("Draft", "")
    hidden = file.create_sheet("R&D")
    hidden["XFD1048576"] = "Kept"
    hidden.sheet_state = "hidden"
    document = read(file)
    assert document.text == (
        "## Sheet\n\n| Sales |\n| 1 | 2 |\n\nComment on A1: Draft\n\n## R&D\n\n| Kept |"
    )
    assert (document.title, document.warnings) == (None, [])


@pytest.mark.parametrize(("saved", "shown"), [("", "=1+1"), ("0", "=1+1"), ("2", "2")])
def test_a_formula_stands_in_for_a_missing_value(saved, shown):
    document = read(book(["=1+1"]), b"</f><v></v>", f"</f><v>{saved}</v>".encode())
    assert document.text.endswith(f"| {shown} |")
    assert bool(document.warnings) == shown.startswith("=")


def test_a_merged_label_is_repeated_but_a_figure_is_not():
    file = book(["North", 30, "May"], [None, None, "June"])
    file.active.merge_cells("A1:A2")
    file.active.merge_cells("B1:B2")
    assert read(file).text.endswith("| North | 30 | May |\n| North |  | June |")


def test_a_long_sheet_is_read_to_its_end():
    assert read(book(*([number] for number in range(10_100)))).text.endswith("| 10099 |")


def test_a_broken_sheet_is_refused():
    with pytest.raises(Unreadable) as caught:
        read(book([1]), b"</sheetData>")
    assert caught.value.code == "corrupt"


def test_a_footnotes_mark_is_no_part_of_its_figure():
    marked = CellRichText("1,250", TextBlock(InlineFont(vertAlign="superscript"), "1"))
    assert "| Sales | 1,250^1 |" in read(book(["Sales", marked])).text


def test_a_charts_date_reads_as_a_cells_does():
    series = fromstring(
        '<ser><cat><formatCode>m/d/yyyy</formatCode><pt idx="0"><v>45352</v></pt></cat>'
        '<val><pt idx="0"><v>5</v></pt></val></ser>'
    )
    assert "| 2024-03-01 | 5 |" in next(blocks(series))
