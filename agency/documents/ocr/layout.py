"""Tesseract's words, laid out as text."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from agency.documents.ocr.tesseract import Word

CHINESE = re.compile("[\u3000-\u303f\u3400-\u9fff\uff00-\uffef]")
_CELL_BYTES = 24
"""Lines of running text are longer than this, in UTF-8, even in narrow columns."""

Line = list[Word]


def laid_out(words: list[Word]) -> Iterator[tuple[str, Word]]:
    """Each word in reading order, with the white space that comes before it."""
    above = None
    for line in _lines(words):
        yield "" if not above else "\n" if above.place[:2] == line[0].place[:2] else "\n\n", line[0]
        height = median(word.bottom - word.top for word in line)
        for before, word in pairwise(line):
            # Tesseract makes words of Chinese, which has spaces only between a table's cells.
            close = before.place == word.place and word.left - before.right < 2 * height
            yield "" if close and CHINESE.search(before.text[-1] + word.text[0]) else " ", word
        above = line[0]


def _lines(words: list[Word]) -> list[Line]:
    """Tesseract may read a table column by column. Its cells are put back in their rows."""
    lines: list[Line] = []
    for _, block in groupby(words, lambda word: word.place[0]):
        own = [list(line) for _, line in groupby(block, lambda word: word.place)]
        cells = median(sum(len(word.text.encode()) for word in line) for line in own) <= _CELL_BYTES
        earlier = lines[::-1] if cells else []
        for line in own:
            if row := next((row for row in earlier if _continues(row[-1], line[0])), None):
                row += line
            else:
                lines.append(line)
    return lines


def _continues(last: Word, first: Word) -> bool:
    overlap = min(last.bottom, first.bottom) - max(last.top, first.top)
    shorter = min(last.bottom - last.top, first.bottom - first.top)
    return first.left > last.right and overlap > shorter / 2
