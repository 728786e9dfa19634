"""PDF pages, with PDFium."""

import ctypes
import re
import threading
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from agency.documents import limits
from agency.documents.document import Extraction, Part, Unreadable, numbered
from agency.documents.formats.attachments import Extract, attach

_PDFIUM = threading.Lock()
"""PDFium is not thread-safe."""
_LINE_END_HYPHEN = "\ufffe"
_SPLIT_WORD = re.compile(rf"(?<=[^\W\dA-Z]){_LINE_END_HYPHEN}(?=[^\W\dA-Z])")
_UNMAPPED_GLYPH = re.compile("[\x00-\x08\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")
_COMMENTS = (
    *(raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_HIGHLIGHT),
    *(raw.FPDF_ANNOT_UNDERLINE, raw.FPDF_ANNOT_STRIKEOUT, raw.FPDF_ANNOT_CARET),
)
_STAMP_CHARACTERS = 80
"""A scanned page may carry this much real text: a page number, or the scanner's name."""
_LOGO_SHARE = 0.15
_SCAN_SHARE = 0.7
_OUTLINED_TEXT_SEGMENTS = 1000


def read_pdf(content: bytes, extract: Extract) -> Extraction:
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(content)) as pdf:
            limits.check_pages(len(pdf))
            pdf.init_forms()
            extraction = _read_pages(pdf)
            files = [pdf.get_attachment(index) for index in range(pdf.count_attachments())]
            attachments = [(file.get_name(), bytes(file.get_data())) for file in files]
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable.locked() from None
        raise Unreadable.corrupt(str(error)) from None
    for name, attached in attachments:
        attach(extraction, name, attached, extract)
    return extraction


def _read_pages(pdf: pdfium.PdfDocument) -> Extraction:
    extraction = Extraction(may_open_with_title=False)
    unread, stamped = [], []
    for number in range(1, len(pdf) + 1):
        with closing(_load(pdf, number)) as page:
            text = _text(page)
            if len(_UNMAPPED_GLYPH.findall(text)) > len(text) / 3:
                unread.append(number)
            elif text:
                extraction.parts.append(Part(text, number, markup=False))
                if len(text) < _STAMP_CHARACTERS and _picture_share(page) > _SCAN_SHARE:
                    stamped.append(number)
            elif _picture_share(page) > _LOGO_SHARE or _has_outlined_text(page):
                unread.append(number)
    if unread and not extraction.parts:
        raise Unreadable.no_text_layer()
    if unread:
        extraction.left_unread(f"{numbered('page', unread)} no text layer")
    if stamped:
        extraction.warnings.append(f"{numbered('page', stamped)} a picture and almost no text")
        covers = {1, len(pdf)} if len(extraction.parts) > len(stamped) + 1 else set()
        extraction.incomplete |= not covers.issuperset(stamped)
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        extraction.left_unread("the XFA form was not read")
    extraction.title = _title(pdf, extraction)
    return extraction


def _load(pdf: pdfium.PdfDocument, number: int) -> pdfium.PdfPage:
    if pdf.formenv:
        # Filled-in fields join the page's text once it is flattened and loaded again.
        with closing(pdf[number - 1]) as page:
            page.flatten()
    return pdf[number - 1]


def _text(page: pdfium.PdfPage) -> str:
    text: str = page.get_textpage().get_text_range()
    text = _SPLIT_WORD.sub("", text).replace(_LINE_END_HYPHEN, "-")
    return "\n\n".join([text, *(f"Comment: {comment}" for comment in _comments(page))]).strip()


def _comments(page: pdfium.PdfPage) -> Iterator[str]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        size = raw.FPDFAnnot_GetStringValue(annotation, b"Contents", None, 0)
        if size > 2 and raw.FPDFAnnot_GetSubtype(annotation) in _COMMENTS:
            buffer = (ctypes.c_ushort * (size // 2))()
            raw.FPDFAnnot_GetStringValue(annotation, b"Contents", buffer, size)
            yield bytes(buffer)[:-2].decode("utf-16-le", "replace")
        raw.FPDFPage_CloseAnnot(annotation)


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
