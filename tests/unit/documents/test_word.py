import io

import docx
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml

from agency.documents import read_document
from agency.documents.formats.numerals import numeral

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def read(file):
    buffer = io.BytesIO()
    file.save(buffer)
    return read_document("no suffix", buffer.getvalue())


def elements(xml):
    return list(parse_xml(f"<w:body {WORD}>{xml}</w:body>"))


def add(file, xml):
    file.element.body[-1:-1] = elements(xml)
    return file


def run(text, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t>{text}</w:t></w:r>"


def item(text, depth, list_id=90, more=""):
    numbering = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>'
    return f"<w:p><w:pPr>{numbering}{more}</w:pPr>{run(text)}</w:p>"


def contract():
    """List 90 counts clauses from 4. List 91 starts them again."""
    shapes = [(4, "decimal", "%1."), (1, "decimal", "%1.%2"), (1, "lowerLetter", "(%3)")]
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/><w:numFmt w:val="{system}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (start, system, text) in enumerate(shapes)
    )
    file = docx.Document()
    file.part.numbering_part.element[:0] = elements(
        f'<w:abstractNum w:abstractNumId="90">{levels}</w:abstractNum>'
        '<w:num w:numId="90"><w:abstractNumId w:val="90"/></w:num>'
        '<w:num w:numId="91"><w:abstractNumId w:val="90"/>'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>'
    )
    return file


def test_clauses_keep_their_numbers():
    file = add(contract(), "".join(item("x", depth) for depth in (0, 1, 2, 2, 1, 2, 0, 1)))
    add(file, item("x", 0, 91) + item("x", 0, 91))
    labels = read(file).text.replace("x", "").split()
    assert labels == ["4.", "4.1", "(a)", "(b)", "4.2", "(a)", "5.", "5.1", "1.", "2."]


def test_numbers_come_from_styles_too():
    file = contract()
    file.styles["Heading 1"].element.pPr.get_or_add_numPr().get_or_add_numId().val = 90
    file.add_heading("Payment", 1)
    file.add_paragraph("Point", "List Bullet")
    file.add_paragraph("Step", "List Number")
    assert read(file).text == "# 4. Payment\n\n- Point\n\n1. Step"


@pytest.mark.parametrize(
    ("system", "written"),
    [
        ("upperRoman", {4: "IV", 49: "XLIX"}),
        ("lowerLetter", {26: "z", 28: "bb"}),
        ("chineseCountingThousand", {3: "三", 10: "十", 21: "二十一", 105: "一百零五"}),
        ("cardinalText", {3: "3"}),
    ],
)
def test_numerals(system, written):
    assert {number: numeral(number, system) for number in written} == written


def test_tracked_changes_read_as_accepted():
    changes = "<w:del><w:r><w:delText>5</w:delText></w:r></w:del>"
    changes += f"<w:ins>{run('6')}</w:ins><w:moveFrom>{run('moved')}</w:moveFrom>"
    deleted = item("", 0, more="<w:rPr><w:del/></w:rPr>")
    file = add(contract(), f"<w:p>{changes}</w:p>{deleted}{item('Kept', 0)}")
    assert read(file).text == "6\n\n4. Kept"


def test_powers_and_symbols_keep_their_meaning():
    power = run("6", '<w:vertAlign w:val="superscript"/>')
    micro = '<w:r><w:tab/><w:sym w:font="Symbol" w:char="F06D"/></w:r>'
    file = add(docx.Document(), f"<w:p>{run('10')}{power}{micro}{run('g')}</w:p>")
    assert read(file).text == "10^6\tμg"


def test_merged_cells_keep_their_columns():
    file = docx.Document()
    grid = file.add_table(2, 3)
    grid.cell(0, 0).merge(grid.cell(1, 1)).text = "North"
    grid.cell(0, 2).text, grid.cell(1, 2).text = "1", "2"
    assert read(file).text == "| North |  | 1 |\n| North |  | 2 |"


def test_margins_notes_and_boxes_are_kept():
    file = docx.Document()
    file.sections[0].header.paragraphs[0].text = "Head"
    file.sections[0].footer.paragraphs[0].text = "Foot"
    file.add_heading("Budget", 1)
    file.add_comment(file.add_paragraph("It costs 5*3.").runs[0], "Check")
    box = f"<w:pict><w:txbxContent><w:p>{run('Box')}</w:p></w:txbxContent></w:pict>"
    add(file, f'<w:p>{run("Text")}<w:r>{box}<w:footnoteReference w:id="2"/></w:r></w:p>')
    for kind in ("footnote", "endnote"):
        xml = f'<w:{kind}s {WORD}><w:{kind} w:id="2"><w:p>{run("See")}</w:p></w:{kind}></w:{kind}s>'
        part = Part(PackURI(f"/word/{kind}s.xml"), "application/xml", xml.encode())
        file.part.relate_to(part, getattr(RELATIONSHIP_TYPE, f"{kind.upper()}S"))
    document = read(file)
    assert document.text.split("\n\n") == [
        *("# Budget", "It costs 5*3.", "Comment: Check", "Text", "Box"),
        *("Footnote: See", "Endnote: See", "Head", "Foot"),
    ]
    assert (document.title, document.warnings) == ("Budget", [])
