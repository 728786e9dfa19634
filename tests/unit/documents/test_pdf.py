import pytest
from fpdf import FPDF
from PIL import Image

from agency.documents import Unreadable, limits, read_document

PICTURE_WIDTHS = {"scan": 200, "logo": 20}


def pdf(*pages):
    file = FPDF()
    file.set_font("helvetica")
    for page in pages:
        file.add_page()
        if page in PICTURE_WIDTHS:
            file.image(Image.new("L", (20, 28)), 0, 0, PICTURE_WIDTHS[page])
        for number, line in enumerate([] if page in PICTURE_WIDTHS else page.splitlines()):
            file.text(10, 10 + 8 * number, line)
    return file


def read(file):
    return read_document("report", bytes(file.output()))


def test_spans_keep_their_pages_and_running_heads():
    document = read(pdf("Head\nFirst", "", "logo", "Head\nLast"))
    assert [span.page for span in document.spans] == [1, 4]
    assert [document.quote(0), document.quote(1)] == ["Head\nFirst", "Head\nLast"]
    assert (document.warnings, document.incomplete) == ([], False)


def test_scanned_pages_are_named():
    document = read(pdf("Text", "scan", "scan"))
    assert document.warnings == ["pages 2 and 3 have no text layer"]
    assert document.incomplete


def test_a_scanners_stamp_is_no_text_layer():
    file = pdf("scan")
    file.text(10, 290, "Scanned with a phone")
    assert read(file).incomplete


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
        "no_text_layer": pdf("scan"),
        "empty": pdf(""),
        "too_many_pages": pdf("a", "b", "c"),
    }
    for code, file in files.items():
        with pytest.raises(Unreadable) as caught:
            read(file)
        assert caught.value.code == code
