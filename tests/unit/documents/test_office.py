import datetime
import io
import zipfile

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from openpyxl.comments import Comment
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from agency.documents import Unreadable, limits, read_document

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def saved(file, **options):
    buffer = io.BytesIO()
    file.save(buffer, **options)
    return buffer


def read(file):
    return read_document("no suffix", saved(file).getvalue())


def test_word_keeps_margins_notes_boxes_and_tables():
    file = docx.Document()
    file.sections[0].header.paragraphs[0].text = "In the header"
    file.sections[0].footer.paragraphs[0].text = "In the footer"
    file.add_heading("Budget", 1)
    file.add_comment(file.add_paragraph("It costs 5*3.").runs[0], "In a comment")
    cells = file.add_table(1, 2).rows[0].cells
    cells[0].paragraphs[0].add_run("Total").bold = True
    cells[1].text = "15"
    box = "<w:txbxContent><w:p><w:r><w:t>In a box</w:t></w:r></w:p></w:txbxContent>"
    runs = (
        f'<w:r><w:pict><v:shape xmlns:v="urn:schemas-microsoft-com:vml"><v:textbox>{box}'
        "</v:textbox></v:shape></w:pict></w:r>"
        '<w:r><w:footnoteReference w:id="2"/><w:endnoteReference w:id="2"/></w:r>'
    )
    file.element.body.insert(-1, parse_xml(f"<w:p {WORD}>{runs}</w:p>"))
    buffer = saved(file)
    with zipfile.ZipFile(buffer, "a") as package:
        for kind in ("footnote", "endnote"):
            note = f'<w:{kind} w:id="2"><w:p><w:r><w:t>In a {kind}</w:t></w:r></w:p></w:{kind}>'
            package.writestr(f"word/{kind}s.xml", f"<w:{kind}s {WORD}>{note}</w:{kind}s>")
    document = read_document("a.docx", buffer.getvalue())
    assert document.text.startswith("# Budget\n\nIt costs 5*3.\n\n| Total | 15 |")
    for place in ("the header", "the footer", "a comment", "a box", "a footnote", "a endnote"):
        assert document.text.count(f"In {place}") == 1
    assert (document.title, document.warnings) == ("Budget", [])


def test_word_with_only_a_picture_has_no_text_layer():
    file = docx.Document()
    file.add_picture(saved(Image.new("L", (9, 9)), format="png"))
    with pytest.raises(Unreadable) as caught:
        read(file)
    assert caught.value.code == "no_text_layer"


def test_slides_keep_their_order_notes_and_charts():
    file = pptx.Presentation()
    last, first = (file.slides.add_slide(file.slide_layouts[5]) for _ in range(2))
    order = file.element.sldIdLst
    order.append(order[0])
    last.shapes.title.text, first.shapes.title.text = "Close", "Open"
    first.notes_slide.notes_text_frame.text = "Speak slowly"
    chart = CategoryChartData()
    chart.categories = ["May"]
    chart.add_series("Sales", [7])
    last.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 99, 99, chart)
    document = read(file)
    assert [span.page for span in document.spans] == [1, 2]
    assert document.quote(0) == "## Open\n\nNotes: Speak slowly"
    assert document.quote(1) == "## Close\n\n| Sales | May | 7 |"
    assert (document.title, document.headings) == ("Open", [0, 1])


def test_every_sheet_is_read():
    file = openpyxl.Workbook()
    for row in (["Sales"], [], [datetime.date(2024, 3, 1), None, 0.1 + 0.2, 20]):
        file.active.append(row)
    file.active["A1"].comment = Comment("Draft", "")
    hidden = file.create_sheet("R&D")
    hidden.append(["Kept", "=1+1"])
    hidden.sheet_state = "hidden"
    document = read(file)
    assert document.text == (
        "## Sheet\n\n| Sales |\n| 2024-03-01 |  | 0.3 | 20 |\n\nComment on A1: Draft\n\n"
        "## R&D\n\n| Kept |"
    )
    assert document.warnings == ["sheet R&D has formulas with no saved value"]
    assert document.title is None


def test_a_long_sheet_is_read_to_its_end():
    file = openpyxl.Workbook(write_only=True)
    sheet = file.create_sheet()
    for number in range(10_100):
        sheet.append([number] * 10)
    assert read(file).text.endswith("| 10099 |")


def test_unpacked_size_has_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MEGABYTE)
    buffer = saved(docx.Document())
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED) as package:
        package.writestr("word/padding.xml", b" " * limits.MEGABYTE)
    with pytest.raises(Unreadable) as caught:
        read_document("a.docx", buffer.getvalue())
    assert caught.value.code == "too_large"
