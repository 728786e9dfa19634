"""The pages of a PDF that show their text as a picture."""

import math
from collections.abc import Mapping
from contextlib import closing
from typing import NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from PIL import Image
from pypdfium2 import raw

from agency import cores
from agency.documents.formats.pdf_annotations import annotations
from agency.documents.ocr import Scan, read_page

_DOTS_PER_POINT = 300 / 72
_MOST_PIXELS = 18_000_000
"""An A3 page. Larger ones are drawn more coarsely."""
_LONGEST_SIDE = 30_000


class _Drawn(NamedTuple):
    picture: Image.Image
    number: int
    stamp: str
    annotations: list[str]


def read_pages(pdf: pdfium.PdfDocument, stamps: Mapping[int, str]) -> dict[int, Scan]:
    """By number. A stamp is a page's real text, which is kept as it is and hidden from OCR."""

    def drawn(number: int) -> _Drawn:
        with closing(pdf[number - 1]) as page:
            stamp = stamps[number]
            return _Drawn(_draw(page, stamp), number, stamp, list(annotations(page)))

    return dict(zip(stamps, cores.side_by_side(_read, map(drawn, stamps)), strict=True))


def _draw(page: pdfium.PdfPage, stamp: str) -> Image.Image:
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
    with closing(drawn):  # Here, since a collection could otherwise call PDFium from any thread.
        picture: Image.Image = drawn.to_pil().convert("L")
    return picture


def _read(page: _Drawn) -> Scan:
    part, blank = read_page(page.picture, page.number)
    if not part:
        return Scan(None, blank)
    # A scan that was made searchable has the same words as real text.
    repeated = "".join(page.stamp.split()) in "".join(part.text.split())
    texts = [part.text, *([] if repeated else [page.stamp]), *page.annotations]
    return Scan(part._replace(text="\n\n".join(texts)))
