"""PDF pages, with PDFium."""

import math
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from agency.documents import limits
from agency.documents.document import Extraction, Part, Unreadable, numbered
from agency.documents.formats.attachments import Extract, attach
from agency.documents.formats.pdf_annotations import annotations

_PDFIUM = threading.Lock()
"""PDFium is not thread-safe."""
_LINE_END_HYPHEN = "\ufffe"
_SPLIT_WORD = re.compile(rf"\b(\w+){_LINE_END_HYPHEN}(?=(\w+))")
_PAGE_NUMBER = re.compile(r"(?:[\W\d]|page|of|[第页頁共]){0,30}", re.I)
_UNMAPPED_GLYPH = re.compile("[\x00-\x08\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")
_STAMP_CHARACTERS = 200
"""A scanned page may carry this much real text: a page number, or a registry's stamp."""
_CAPTION_CHARACTERS = 80
"""With less real text than this, a picture that OCR cannot read is probably the page's content."""
_LOGO_SHARE = 0.15
_SCAN_SHARE = 0.5
_OUTLINED_TEXT_SEGMENTS = 1000


def read_pdf(content: bytes, extract: Extract) -> Extraction:
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(content)) as pdf:
            limits.check_pages(len(pdf))
            pdf.init_forms()
            extraction = _read_pages(pdf)
            attachments = list(_attachments(pdf, extraction))
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable.locked() from None
        raise Unreadable.corrupt(str(error)) from None
    for name, attached in attachments:
        attach(extraction, name, attached, extract)
    return extraction


def _attachments(pdf: pdfium.PdfDocument, into: Extraction) -> Iterator[tuple[str, bytes]]:
    for file in map(pdf.get_attachment, range(pdf.count_attachments())):
        try:
            yield file.get_name(), bytes(file.get_data())
        except pdfium.PdfiumError:
            into.left_unread(f"attachment {file.get_name()} was not read (corrupt)")


class _Page(NamedTuple):
    number: int
    words: str
    """Its real text, if that can be read."""
    text: str
    """The same, with its comments and fields."""
    needs_ocr: bool


def _read_pages(pdf: pdfium.PdfDocument) -> Extraction:
    pages = [_survey(pdf, number) for number in range(1, len(pdf) + 1)]
    scans = {}
    if stamps := {page.number: page.words for page in pages if page.needs_ocr}:
        from agency.documents.formats.pdf_scans import read_pages

        limits.check_scanned_pages(len(stamps))
        scans = read_pages(pdf, stamps)
    extraction = Extraction(may_open_with_title=False)
    unread, stamped = [], []
    for number, words, text, needs_ocr in pages:
        if needs_ocr:
            scanned, blank = scans[number]
            if scanned:
                extraction.parts.append(scanned)
                continue
            if not blank and _PAGE_NUMBER.fullmatch(words):
                unread.append(number)
                text = "" if text == words else text
            elif not blank and len(words) < _CAPTION_CHARACTERS:
                stamped.append(number)
        if text:
            extraction.parts.append(Part(text, number, markup=False))
    if scans and not extraction.parts:
        raise Unreadable.unreadable_scan()
    if unread:
        extraction.left_unread(f"{numbered('page', unread)} no readable text")
    if stamped:
        extraction.warnings.append(f"{numbered('page', stamped)} a picture and almost no text")
        only_the_cover = stamped == [1] and len(extraction.parts) > 2
        extraction.incomplete |= not only_the_cover
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        extraction.left_unread("the XFA form was not read")
    extraction.title = _title(pdf, extraction)
    return extraction


def _survey(pdf: pdfium.PdfDocument, number: int) -> _Page:
    with closing(pdf[number - 1]) as page:
        words = _words(page)
        if len(_UNMAPPED_GLYPH.findall(words)) > len(words) / 3:
            words, needs_ocr = "", True
        elif _PAGE_NUMBER.fullmatch(words):
            needs_ocr = _picture_share(page) > _LOGO_SHARE or _has_outlined_text(page)
        else:
            needs_ocr = len(words) < _STAMP_CHARACTERS and _picture_share(page) > _SCAN_SHARE
        return _Page(number, words, "\n\n".join([words, *annotations(page)]).strip(), needs_ocr)


def _words(page: pdfium.PdfPage) -> str:
    characters = page.get_textpage()
    # PDFium orders words as the page is shown, which scrambles text that lies on its side.
    if (upright := _upright_rotation(characters)) != (shown := page.get_rotation()):
        page.set_rotation(upright)
        characters = page.get_textpage()
        page.set_rotation(shown)
    return _join_split_words(characters.get_text_range()).strip()


def _upright_rotation(characters: pdfium.PdfTextPage) -> int:
    count = characters.count_chars()
    sample = range(0, count, count // 20 + 1)
    angles = (math.degrees(raw.FPDFText_GetCharAngle(characters, index)) for index in sample)
    turns = Counter(-round(angle / 90) % 4 for angle in angles)
    return 90 * max(turns, key=turns.__getitem__, default=0)


def _join_split_words(text: str) -> str:
    """A hyphen at a line's end goes, unless the page spells the word with one elsewhere."""
    if _LINE_END_HYPHEN not in text:
        return text
    lowered = text.lower()

    def joined(split: re.Match[str]) -> str:
        head, tail = split.groups()
        one_word = head[-1].islower() and tail[0].islower()
        return head if one_word and f"{head}-{tail}".lower() not in lowered else split[0]

    return _SPLIT_WORD.sub(joined, text).replace(_LINE_END_HYPHEN, "-")


def _picture_share(page: pdfium.PdfPage) -> float:
    area = 0.0
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        bounds, outer = picture.get_bounds(), picture.container
        while outer:
            bounds, outer = outer.get_matrix().on_rect(*bounds), outer.container
        left, bottom, right, top = bounds
        area += (right - left) * (top - bottom)
    width, height = page.get_size()
    return float(area / max(width * height, 1))


def _has_outlined_text(page: pdfium.PdfPage) -> bool:
    paths = page.get_objects([raw.FPDF_PAGEOBJ_PATH])
    return bool(sum(map(raw.FPDFPath_CountSegments, paths)) > _OUTLINED_TEXT_SEGMENTS)


def _title(pdf: pdfium.PdfDocument, extraction: Extraction) -> str | None:
    """The stored title, if the first page shows it. Many are a template's or a file's name."""
    try:
        title = " ".join(pdf.get_metadata_value("Title").split())
    except UnicodeDecodeError:
        return None
    shown = extraction.parts and title in " ".join(extraction.parts[0].text.split())
    return title if shown else None
