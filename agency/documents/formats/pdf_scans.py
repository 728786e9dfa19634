"""The pages of a PDF that show their text as a picture."""

import math
from typing import NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from agency.documents.document import Part
from agency.documents.formats.pdf_annotations import annotations
from agency.documents.ocr import is_blank, read_scan

_DOTS_PER_POINT = 300 / 72
_MOST_PIXELS = 18_000_000
"""An A3 page. Larger ones are drawn more coarsely."""
_LONGEST_SIDE = 30_000


class Scan(NamedTuple):
    part: Part | None
    blank: bool = False


def read_page(page: pdfium.PdfPage, number: int, stamp: str) -> Scan:
    """`stamp` is the page's real text. It is kept as it is, and hidden from OCR."""
    if stamp:
        for text in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
            raw.FPDFPageObj_SetIsActive(text, False)
    width, height = (max(side, 1) for side in page.get_size())
    scale = min(
        _DOTS_PER_POINT,
        math.sqrt(_MOST_PIXELS / width / height),
        _LONGEST_SIDE / max(width, height),
    )
    drawn = page.render(scale, grayscale=True, draw_annots=False, may_draw_forms=False)
    picture = drawn.to_pil().convert("L")
    part = read_scan(picture, number)
    if not part:
        return Scan(None, is_blank(picture))
    # A scan that was made searchable has the same words as real text.
    repeated = "".join(stamp.split()) in "".join(part.text.split())
    texts = [part.text, *([] if repeated else [stamp]), *annotations(page)]
    return Scan(part._replace(text="\n\n".join(texts)))
