import io
import zipfile

import docx
import pptx
import pytest
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI

from agency.documents import Unreadable, limits, read_document


def saved(file, **options):
    buffer = io.BytesIO()
    file.save(buffer, **options)
    return buffer


def read(file):
    return read_document("no suffix", saved(file).getvalue())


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


def test_slides_keep_groups_tables_diagrams_and_chart_formats():
    file = pptx.Presentation()
    slide = file.slides.add_slide(file.slide_layouts[6])
    box = slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9)
    box.text = "10"
    power = box.text_frame.paragraphs[0].add_run()
    power.text = "6"
    power.font._element.set("baseline", "30000")
    slide.shapes.add_table(1, 2, 0, 0, 9, 9).table.cell(0, 1).text = "Cell"
    chart = CategoryChartData(number_format="0.0%")
    chart.categories = ["May"]
    chart.add_series("Share", [0.125])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 99, 99, chart)
    diagram = b"<dataModel><pt><t><p><r><t>Step</t></r></p></t></pt></dataModel>"
    part = Part(PackURI("/ppt/diagrams/data1.xml"), "application/xml", file.part.package, diagram)
    slide.part.relate_to(part, RELATIONSHIP_TYPE.DIAGRAM_DATA)
    assert read(file).text == "10^6\n\n|  | Cell |\n\n| Share | May | 12.5% |\n\nStep"


def test_unpacked_size_has_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MEGABYTE)
    buffer = saved(docx.Document())
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED) as package:
        package.writestr("word/padding.xml", b" " * limits.MEGABYTE)
    with pytest.raises(Unreadable) as caught:
        read_document("a.docx", buffer.getvalue())
    assert caught.value.code == "too_large"
