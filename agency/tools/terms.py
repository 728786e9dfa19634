"""The terms that text is indexed and searched by."""

import re
import unicodedata
from functools import lru_cache
from operator import add

from agency.checks.text import simplifier

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
"""Thai, kana, Chinese and Korean, which are indexed by characters and pairs of them."""
_RUN = re.compile(f"[{_UNSPACED}]+")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_WORD = re.compile(rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_LONGEST = 40
_STOP_WORDS = frozenset(
    re.findall(
        r"\S+",
        """a about an and are as at be been but by can did do does for from had has have he her his
        how i if in into is it its of on or s she so such t than that the their them then there
        these they this those to was we were what when where which who whom whose why will with
        would you your 的 了 是 在 和 与 吗 呢 什 么 哪 谁 什么 哪些 哪个 哪里 怎么 如何 多少""",
    )
)


def terms(text: str) -> list[str]:
    text = _THOUSANDS.sub("", text)
    if text.isascii():
        return list(filter(None, map(_stem, _ASCII_WORD.findall(text.lower()))))
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    text = unicodedata.normalize("NFC", bare).casefold()
    found = list(filter(None, map(_stem, _WORD.findall(text))))
    if runs := " ".join(_RUN.findall(text)):
        for run in simplifier()(runs).split():
            found += [term for term in (*run, *map(add, run, run[1:])) if term not in _STOP_WORDS]
    return found


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    """Empty for a stop word."""
    from Stemmer import Stemmer  # type: ignore[import-not-found]

    # A stemmer may not be shared between threads, and is cheap to make.
    return "" if word in _STOP_WORDS else str(Stemmer("english", 0).stemWord(word[:_LONGEST]))
