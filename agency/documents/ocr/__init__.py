"""A picture of a page, as text with its doubtful words marked."""

import io
from statistics import fmean
from typing import NamedTuple

from PIL import Image, ImageChops, ImageFilter

from agency.documents.document import Part
from agency.documents.ocr.layout import CHINESE, laid_out
from agency.documents.ocr.tesseract import Word, recognise

# Confidences, from 0 to 100. docs/documents.md has the measurements behind the first three.
_SURE_FIGURE = 90
_SURE_FIGURE_IN_CHINESE = 85
_SURE_WORD = 50
_WELL_READ = 92
_UPRIGHT = 75
_LEGIBLE = 60

_LANGUAGES = "eng+chi_sim"
_TRADITIONAL = "chi_tra+eng"
_SMALL_SIDE = 1200
"""Tesseract misreads print of screen size, so a picture this small is doubled."""
_INK_CONTRAST = 40
_BLANK_INK_SHARE = 0.0002
_TURNS = (Image.Transpose.ROTATE_180, Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_270)


class Scan(NamedTuple):
    part: Part | None
    blank: bool = False


def read_page(picture: Image.Image, page: int) -> Scan:
    part = read_scan(picture, page)
    return Scan(part, not part and is_blank(picture))


def read_scan(picture: Image.Image, page: int) -> Part | None:
    """The text of a grey picture, or None if it shows none, or only noise."""
    darkest, lightest = picture.getextrema()
    if darkest == lightest:
        return None
    if max(picture.size) < _SMALL_SIDE:
        picture = picture.resize((picture.width * 2, picture.height * 2), Image.Resampling.LANCZOS)
    picture, words = _upright(picture)
    if _is_chinese(words):
        words = _reread_chinese(picture, words)
    return _part(words, page) if _is_text(words) else None


def is_blank(picture: Image.Image) -> bool:
    """Whether it shows only paper: its grain, specks, shading and edges do not count."""
    inner = picture.crop(_without_edges(*picture.size))
    small = inner.reduce(max(min(inner.size) // 600, 1))
    ink = ImageChops.difference(small, small.filter(ImageFilter.BoxBlur(15)))
    return sum(ink.histogram()[_INK_CONTRAST:]) <= _BLANK_INK_SHARE * small.width * small.height


def _without_edges(width: int, height: int) -> tuple[int, int, int, int]:
    return width // 25, height // 25, width - width // 25, height - height // 25


def _reread_chinese(picture: Image.Image, words: list[Word]) -> list[Word]:
    # The search for columns can take Chinese characters for pictures, and drop them.
    whole = _recognise(picture, _LANGUAGES, one_block=True)
    one_block = _sure_characters(whole) > 1.05 * _sure_characters(words)
    words = whole if one_block else words
    if _confidence(words) >= _WELL_READ:
        return words
    # Reading both scripts at once would mix them, even within a line.
    return max(words, _recognise(picture, _TRADITIONAL, one_block), key=_confidence)


def _upright(picture: Image.Image) -> tuple[Image.Image, list[Word]]:
    """The picture, turned if it reads well only so, and its words."""
    words = _recognise(picture, _LANGUAGES)
    if _is_upright(words) or is_blank(picture):
        return picture, words
    for turned in map(picture.transpose, _TURNS):
        others = _recognise(turned, _LANGUAGES)
        if _is_upright(others):
            return turned, others
    return picture, words


def _is_upright(words: list[Word]) -> bool:
    # Tesseract can read lines that run down the page, but their places then mean nothing.
    across = sum((word.right - word.left) - (word.bottom - word.top) for word in words) > 0
    return across and _is_text(words) and _confidence(words) >= _UPRIGHT


def _recognise(picture: Image.Image, languages: str, one_block: bool = False) -> list[Word]:
    saved = io.BytesIO()
    picture.save(saved, "PPM")
    return recognise(saved.getvalue(), languages, one_block)


def _confidence(words: list[Word]) -> float:
    return fmean([w.confidence for w in words], [len(w.text) for w in words]) if words else 0


def _is_chinese(words: list[Word]) -> bool:
    text = "".join(word.text for word in words)
    return len(CHINESE.findall(text)) > len(text) / 5


def _sure_characters(words: list[Word]) -> int:
    return sum(sum(map(str.isalnum, word.text)) for word in words if word.confidence >= _UPRIGHT)


def _is_text(words: list[Word]) -> bool:
    return _sure_characters(words) >= 3 and _confidence(words) >= _LEGIBLE


def _part(words: list[Word], page: int) -> Part:
    pieces, unsure, length = [], [], 0
    sure_figure = _SURE_FIGURE_IN_CHINESE if _is_chinese(words) else _SURE_FIGURE
    for gap, word in laid_out(words):
        if word.confidence < (sure_figure if any(map(str.isdigit, word.text)) else _SURE_WORD):
            unsure.append((length + len(gap), length + len(gap) + len(word.text)))
        pieces += [gap, word.text]
        length += len(gap) + len(word.text)
    return Part("".join(pieces), page, markup=False, unsure=tuple(unsure))
