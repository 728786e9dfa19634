"""A claim or its quotes, tidied for comparison, and a fact found in a claim."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from string import digits, punctuation
from typing import Any, NamedTuple, TypeVar, cast

from agency.checks.patterns import lazily_compiled

T = TypeVar("T")

HAN = "\u3400-\u9fff"
LETTER = "a-zA-ZÀ-ÖØ-öø-ɏΑ-ωЀ-ӿḀ-ỿ"
BLANK = "\0"

_HAN = lazily_compiled(f"[{HAN}]")
_HAN_RUN = lazily_compiled(f"[{HAN}][^\0\ud800-\udfff]*")  # OpenCC cannot take a NUL or a surrogate
_WORD = lazily_compiled(f"[{LETTER}]+")
_NOT_LETTERS = str.maketrans(dict.fromkeys(digits + punctuation + BLANK, " "))
# Full-width commas and semicolons stay, since they never join digits as ASCII ones do.
_PLAIN = {
    chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F) if chr(code) not in "，；"
}
_PLAIN |= dict(zip("\xa0\u2009\u202f\u3000’‘−‐‑￥￡İ○", "    ''---¥£I〇", strict=True))
_ODD = lazily_compiled(f"[{re.escape(''.join(_PLAIN))}]|，(?<=[０-９]，)(?=[０-９]{{3}})")
_ACCENTS = lazily_compiled("[\u0300-\u036f]")

FUNCTION_WORDS = {
    language: frozenset(words.split())
    for language, words in {
        "en": "the of and to in is was were are for with that by on at from has have had it its "
        "a an as or but will not this",
        "de": "der die das und ist von mit den dem des im ein eine einen einer für auf wurde "
        "wurden nicht sich zu um bei nach sind hat haben wird werden zum zur vom aus laut über in",
        "fr": "le la les des du de et est une un en dans pour par sur au aux qui que été sont ont "
        "à il elle ce cette avec selon a",
        "es": "el la los las del de y es una un en para por con que se su sus al fue son según "
        "más ha han a",
    }.items()
}
FILLERS = frozenset[str]().union(*FUNCTION_WORDS.values())


class Text:
    """Text in one spelling: half-width, simplified, with every character still in its place."""

    def __init__(self, written: str) -> None:
        plain = written
        self.has_han = False
        if not written.isascii():
            plain = _ODD.sub(lambda odd: _PLAIN.get(odd[0], ","), written)
            self.has_han = _HAN.search(plain) is not None
        if self.has_han:
            plain = _HAN_RUN.sub(_simplified, plain)
        self.plain = plain
        self.lower = plain.lower()
        self._readings: dict[Callable[[Text], Any], Any] = {}

    @cached_property
    def words(self) -> set[str]:
        if self.lower.isascii():
            return set(self.lower.translate(_NOT_LETTERS).split())
        return set(_WORD.findall(self.lower))

    @cached_property
    def language(self) -> str | None:
        """The language of the alphabetic words, if they show it. English wins a tie."""
        counts = {name: len(self.words & words) for name, words in FUNCTION_WORDS.items()}
        best = max(counts, key=counts.__getitem__)
        return best if counts[best] else None

    @property
    def is_continental(self) -> bool:
        return self.language not in (None, "en")

    def read(self, reader: "Callable[[Text], T]") -> T:
        """What `reader` makes of this text, worked out on first use."""
        if reader not in self._readings:
            self._readings[reader] = reader(self)
        return cast(T, self._readings[reader])


class Fact(NamedTuple):
    """A stretch of a claim, and the test of whether a source supports it."""

    start: int
    end: int
    stands_in: Callable[[Text], bool]


def blank(text: str, stretches: Iterable[tuple[int, int]]) -> str:
    """The text with the stretches blanked out, so that nothing is read twice."""
    pieces, done = [], 0
    for start, end in sorted(stretches):
        if end > done:
            start = max(start, done)
            pieces += [text[done:start], BLANK * (end - start)]
            done = end
    return "".join(pieces) + text[done:]


def fold(text: str) -> str:
    """The text with no accents or ligatures."""
    if text.isascii():
        return text
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).replace("ß", "ss")


def one_of(words: Iterable[str]) -> str:
    """A pattern for any of the words, which prefers the longest."""
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=lambda word: (-len(word), word))))})"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def numbered(groups: str, first: int = 1) -> dict[str, int]:
    """Number the comma-separated groups, and give each word the number of its group."""
    return {
        word: number
        for number, group in enumerate(groups.split(","), first)
        for word in group.split()
    }


@cache
def simplifier() -> Callable[[str], str]:
    """From traditional Chinese to simplified."""
    from opencc import OpenCC

    return cast(Callable[[str], str], OpenCC("t2s").convert)


def _simplified(run: re.Match[str]) -> str:
    simplified = simplifier()(run[0])
    return simplified if len(simplified) == len(run[0]) else run[0]
