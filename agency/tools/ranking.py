"""BM25 over spans. A span also gains from its neighbours and from its whole document.

A term's postings are triples of numbers: the file's position, the span, and a weight.
"""

import heapq
import math
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from agency.documents import Document
from agency.store.library import Postings
from agency.tools.terms import terms

_WHOLE = 2**32 - 1
"""In place of a span: the document as a whole."""
_SATURATION = 1.2
_LENGTH_MATTERS = 0.5
_USUAL_SPAN_BYTES = 250
_USUAL_SPANS = 50
_TITLE_COUNTS = 5
_NEIGHBOUR_SHARE = 0.15
_DOCUMENT_SHARE = 1.0
_REPEAT_SHARE = 0.8
"""What a hit is worth for each better one in its document."""
_MOST_TERMS = 96
_MOST_POSTINGS = 200_000
_CANDIDATES = 2000

Hit = tuple[int, int]
"""A file's position, and a span."""


def index(files: Iterable[tuple[int, str, Document]]) -> dict[str, Postings]:
    """The postings of files, each given with its position and name."""
    numbers: dict[str, array[int]] = defaultdict(lambda: array("I"))
    for position, name, document in files:
        label = terms(f"{name.rpartition('/')[2].rsplit('.', 1)[0]} {document.title or ''}")
        whole = Counter(label * _TITLE_COUNTS)
        for span in range(len(document.spans)):
            text = document.quote(span)
            found = terms(text) + (label if span == 0 else [])
            whole.update(found)
            damping = _damping(len(text.encode()) / _USUAL_SPAN_BYTES)
            for term, count in Counter(found).items():
                numbers[term].extend((position, span, int(1000 * count / (count + damping))))
        damping = _damping(len(document.spans) / _USUAL_SPANS)
        for term, count in whole.items():
            numbers[term].extend((position, _WHOLE, int(1000 * count / (count + damping))))
    return {
        term: Postings(len(each) // 3 - each[1::3].count(_WHOLE), _little_endian(each).tobytes())
        for term, each in numbers.items()
    }


def weigh(asked: Counter[str], spans_with: Mapping[str, int], spans: int) -> dict[str, float]:
    """The weights of the terms that tell most. The rest would cost much and change little."""
    weights = {
        term: math.log(1 + (spans - count + 0.5) / (count + 0.5)) * (1 + math.log(asked[term]))
        for term, count in spans_with.items()
    }
    chosen: dict[str, float] = {}
    postings = 0
    for term in sorted(weights, key=lambda term: (-weights[term], term))[:_MOST_TERMS]:
        postings += spans_with[term]
        if postings > _MOST_POSTINGS and len(chosen) >= 3:
            break
        chosen[term] = weights[term]
    return chosen


def rank(weights: Mapping[str, float], postings: Iterable[tuple[str, bytes]]) -> list[Hit]:
    """Best first."""
    own: dict[Hit, float] = defaultdict(float)
    whole: dict[int, float] = defaultdict(float)
    for term, packed in postings:
        weight, numbers = weights[term], iter(_little_endian(array("I", packed)))
        for position, span, share in zip(numbers, numbers, numbers, strict=True):
            if span == _WHOLE:
                whole[position] += weight * share * _DOCUMENT_SHARE
            else:
                own[position, span] += weight * share
    scores = {}
    for hit in heapq.nlargest(_CANDIDATES, own, key=lambda hit: own[hit] + whole[hit[0]]):
        position, span = hit
        around = own.get((position, span - 1), 0) + own.get((position, span + 1), 0)
        scores[hit] = own[hit] + _NEIGHBOUR_SHARE * around + whole[position]
    better = Counter[int]()
    for hit in sorted(scores, key=lambda hit: (-scores[hit], hit)):
        scores[hit] *= _REPEAT_SHARE ** better[hit[0]]
        better[hit[0]] += 1
    return sorted(scores, key=lambda hit: (-scores[hit], hit))


def _damping(relative_length: float) -> float:
    return _SATURATION * (1 - _LENGTH_MATTERS + _LENGTH_MATTERS * relative_length)


def _little_endian(numbers: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        numbers.byteswap()
    return numbers
