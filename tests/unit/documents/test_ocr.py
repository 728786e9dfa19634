"""These run the real Tesseract, and install it if need be."""

import random
from email.message import EmailMessage
from pathlib import Path

import pytest
from fpdf import FPDF
from PIL import Image, ImageFilter, ImageOps

from agency.documents import Unreadable, limits, read_document
from agency.documents.ocr.layout import laid_out
from agency.documents.ocr.tesseract import Word
from tests.support.scans import picture, saved

TEXT = "The roof will cost $184,000 in all."
SCAN = picture(TEXT)
NOISE = Image.frombytes("L", (16, 4), random.Random(1).randbytes(64)).resize(
    (1600, 400), Image.Resampling.NEAREST
)
PAPER = Image.frombytes(
    "L", (800, 200), bytes(random.Random(1).choices(range(235, 250), k=160_000))
)


def pdf(*pages):
    file = FPDF(unit="pt", format=(384, 96))
    file.set_font("helvetica", size=5)
    for page in pages:
        file.add_page()
        for piece in page if isinstance(page, tuple) else [page]:
            if isinstance(piece, str):
                file.text(10, 90, piece)
            else:
                file.image(piece, 0, 0, 384, 96)
    return bytes(file.output())


def read(content):
    return read_document("no suffix", content)


def refusal(content):
    with pytest.raises(Unreadable) as caught:
        read(content)
    return caught.value


def transparent():
    ink = Image.new("RGBA", SCAN.size, "black")
    ink.putalpha(ImageOps.invert(SCAN))
    return saved(ink)


def turned_by_exif():
    exif = Image.Exif()
    exif[0x0112] = 5  # Mirrored too, so that no turning alone could read it.
    return saved(SCAN.transpose(Image.Transpose.TRANSPOSE), "JPEG", exif=exif)


@pytest.mark.parametrize(
    "make",
    [
        lambda: saved(SCAN, "BMP"),
        lambda: saved(SCAN, "WEBP"),
        lambda: saved(SCAN.convert("I").point(lambda level: level * 200 + 999).convert("I;16")),
        lambda: saved(SCAN.rotate(180)),
        transparent,
        turned_by_exif,
    ],
)
def test_pictures_as_people_save_them(make):
    document = read(make())
    assert (document.text, document.unsure, document.incomplete) == (TEXT, [], False)


@pytest.mark.parametrize(
    ("script", "text"),
    [
        ("simplified", "委员会批准了2024年的预算。任何一方都可以终止本合同。"),
        ("traditional", "委員會通過了這個學校的預算。雙方應該在會議結束後簽訂合約。"),
    ],
)
def test_chinese_has_no_spaces(script, text):
    content = Path(__file__).with_name(f"{script}.png").read_bytes()
    assert read(content).text.replace("\n", "") == text


@pytest.mark.parametrize(
    "make", [pdf, lambda first, *rest: saved(first, "TIFF", save_all=True, append_images=rest)]
)
def test_an_unreadable_page_is_named_and_a_blank_one_is_not(make):
    document = read(make(PAPER, SCAN, NOISE))
    assert (document.text, document.spans[0].page) == (TEXT, 2)
    assert (document.warnings, document.incomplete) == (["page 3 has no readable text"], True)


def test_a_scan_with_a_stamp_is_read_beside_real_text():
    stamp = "Case 1:24-cv-01234 Document 12 Filed 01/02/24 Page 2 of 2 Page ID 123, a true copy"
    document = read(pdf("Real text", (SCAN, stamp)))
    assert document.text == f"Real text\n\n{TEXT}\n\n{stamp}"
    assert not document.incomplete


def test_a_pdf_page_is_read_as_it_is_shown():
    content = pdf(SCAN.rotate(180)).replace(b"/Type /Page\n", b"/Rotate 180 /Type /Page\n")
    assert read(content).text == TEXT


def test_a_smudged_figure_makes_its_span_unsure_in_an_attachment_too():
    smudged = SCAN.copy()
    figure = (480, 90, 560, 160)
    smudged.paste(SCAN.crop(figure).filter(ImageFilter.GaussianBlur(4)), figure)
    message = EmailMessage()
    message["Subject"] = "Scans"
    message.set_content("See these.")
    message.add_attachment(saved(SCAN), "image", "png", filename="clean.png")
    content = pdf("Two lines\r\nof real text. " * 20, smudged)
    message.add_attachment(content, "application", "pdf", filename="smudged.pdf")
    document = read(message.as_bytes())
    assert f"## Attachment: clean.png\n\n{TEXT}" in document.text
    assert document.unsure == [len(document.spans) - 1]
    assert (document.warnings, document.incomplete) == ([], False)


def test_a_table_read_by_columns_gets_its_rows_back():
    columns = [("Tea", "Jam"), ("4.50", "3.20")]
    words = [
        Word(text, 96, (block, 1, line), 500 * block, 50 * line, 500 * block + 80, 50 * line + 30)
        for block, cells in enumerate(columns)
        for line, text in enumerate(cells)
    ]
    assert "".join(gap + word.text for gap, word in laid_out(words)) == "Tea 4.50\nJam 3.20"


def test_files_with_nothing_to_read():
    assert refusal(pdf((NOISE, "Page 1 of 1"))).code == "no_text_layer"
    assert refusal(saved(Image.new("L", (1, 1)))).code == "no_text_layer"
    assert refusal(saved(SCAN)[:500]).code == "corrupt"


@pytest.fixture
def no_tesseract(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))


def test_only_scans_need_tesseract(no_tesseract):
    assert read(pdf((SCAN, "A full text layer. " * 20))).spans
    error = refusal(pdf("Real text", SCAN))
    assert error.code == "ocr_unavailable"
    assert "XDG_CACHE_HOME" in error.message


def test_limits_are_checked_before_any_ocr(no_tesseract, monkeypatch):
    monkeypatch.setattr(limits, "SCANNED_PAGES", 1)
    assert refusal(pdf(SCAN, SCAN)).code == "too_many_pages"
    assert (
        refusal(saved(SCAN, "TIFF", save_all=True, append_images=[SCAN])).code == "too_many_pages"
    )
    assert refusal(saved(Image.new("1", (10_001, 10_000)))).code == "too_large"
    assert refusal(saved(Image.new("1", (40_000, 1)))).code == "too_large"
