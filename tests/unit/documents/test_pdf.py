import io

import pypdfium2
import pytest
from fpdf import FPDF
from PIL import Image

from agency.documents import Unreadable, limits, read_document


def pdf(*pages):
    file = FPDF()
    file.set_font("helvetica")
    for page in pages:
        file.add_page()
        if page == "logo":
            file.image(Image.new("L", (20, 28)), 0, 0, 20)
        for number, line in enumerate([] if page == "logo" else page.splitlines()):
            file.text(10, 10 + 8 * number, line)
    return file


def read(file):
    return read_document("report", bytes(file.output()))


def test_spans_keep_their_pages_and_running_heads():
    document = read(pdf("Head\nFirst", "", "logo", "Head\nLast"))
    assert [span.page for span in document.spans] == [1, 4]
    assert [document.quote(0), document.quote(1)] == ["Head\nFirst", "Head\nLast"]
    assert (document.warnings, document.incomplete) == ([], False)


def test_a_password_that_only_limits_copying_is_no_bar():
    file = pdf("Text")
    file.set_encryption("owner", permissions=0)
    assert read(file).text == "Text"


def test_words_split_at_a_line_end_are_joined():
    text = read(pdf("A well-\nknown inter-\nnational firm, well-known")).text
    assert text == "A well-known international firm, well-known"


def one_page(drawing, page="", catalog=""):
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences[1/fi]>>>>"
    source = f"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R{catalog}>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/MediaBox[0 0 800 800]/Contents 4 0 R/Resources<</Font<</F{font}>>>>{page}>>
endobj
4 0 obj<</Length {len(drawing)}>>stream
{drawing}
endstream endobj
trailer<</Root 1 0 R>>"""
    return read_document("a.pdf", source.encode()).text


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("matrix", ["1 0 0 1 0 0", "0 1 -1 0 800 0"])
def test_turned_pages_keep_their_order_and_ligatures(rotation, matrix):
    lines = r"BT/F 12 Tf 50 700 Td(The \001rst)Tj 0 -14 Td(left)Tj 200 0 Td(right)Tj ET"
    assert one_page(f"{matrix} cm {lines}", f"/Rotate {rotation}") == "The first\nleft right"


@pytest.mark.parametrize("catalog", ["", "/AcroForm<</Fields[]>>"])
def test_form_fields_are_read_with_their_names(catalog):
    fields = ("/FT/Tx/T(Name)/V(Ann Lee)", "/FT/Tx/T(Blank)", "/FT/Btn/T(Agreed)/V/Yes/AS/Yes")
    widgets = " ".join(f"{number} 0 R" for number in range(5, 8))
    objects = "".join(
        f">>endobj {number} 0 obj<</Subtype/Widget/Rect[0 0 9 9]{field}"
        for number, field in enumerate(fields, 5)
    )
    assert one_page("", f"/Annots[{widgets}]{objects}", catalog) == "Name: Ann Lee\n\nAgreed: Yes"


def test_comments_and_attachments_are_read():
    file = pdf("Text")
    file.text_annotation(10, 50, "Check this")
    file.embed_file(bytes=b"Attached words", basename="note.txt")
    assert read(file).text == (
        "Text\n\nComment: Check this\n\n## Attachment: note.txt\n\nAttached words"
    )


@pytest.mark.parametrize(("stored", "title"), [("Annual Report",) * 2, ("Document1", None)])
def test_a_stored_title_counts_only_if_shown(stored, title):
    file = pdf("Annual Report\nText")
    file.set_title(stored)
    assert read(file).title == title


def test_refusals(monkeypatch):
    monkeypatch.setattr(limits, "PAGES", 2)
    locked = pdf("Text")
    locked.set_encryption("owner", "user")
    files = {
        "password_protected": locked,
        "empty": pdf(""),
        "too_many_pages": pdf("a", "b", "c"),
    }
    for code, file in files.items():
        with pytest.raises(Unreadable) as caught:
            read(file)
        assert caught.value.code == code


def test_an_attachment_with_no_content_costs_only_a_warning():
    file, saved = pypdfium2.PdfDocument(bytes(pdf("Text").output())), io.BytesIO()
    file.new_attachment("gone.txt")
    file.save(saved)
    file.close()

    document = read_document("a.pdf", saved.getvalue())

    assert document.text == "Text" and "gone.txt" in document.warnings[0]
