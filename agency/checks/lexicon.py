"""Whether a capitalised word is an ordinary word, a name, or can be either."""

from collections.abc import Mapping
from enum import Enum, auto
from functools import lru_cache

from agency.checks.text import FUNCTION_WORDS

# Words that the dictionary lists only as ordinary, though the name is as usual.
_ALSO_NAMES = frozenset("apple oracle ford meta adobe uber cook trump bush acme alphabet".split())
_ORDINARY_ENDINGS = tuple(
    "ing ings ed ly tion tions sion ment ments ness ity ities able ive ism ance ence ers ics "
    "ize izes ise ises ful less ous ical".split()
)
_OPENERS = frozenset(
    "he she they we you no there these those some all most many each both after before during "
    "when while if however overall net".split()
).union(*FUNCTION_WORDS.values())


class Kind(Enum):
    ORDINARY = auto()
    EITHER = auto()
    NAME = auto()


@lru_cache(maxsize=50_000)
def kind_of(word: str, language: str) -> Kind:
    lower, title = word.lower(), word.title()
    if lower in _OPENERS or len(word) == 1:
        return Kind.ORDINARY
    english = _dictionary("en")
    lemma = english.get(lower, title)
    is_name = title in english or lower in _ALSO_NAMES
    if language == "de":
        if not _is_german(title):
            return Kind.NAME
        # The German dictionary lists names and nouns alike, so the English one tells them apart.
        return Kind.EITHER if is_name and lower not in _dictionary("de") else Kind.ORDINARY
    if language != "en" and _dictionary(language).get(lower, title).islower():
        return Kind.EITHER if is_name else Kind.ORDINARY
    if lemma.islower():
        return Kind.EITHER if is_name and lemma == lower else Kind.ORDINARY
    return Kind.ORDINARY if not is_name and lower.endswith(_ORDINARY_ENDINGS) else Kind.NAME


@lru_cache(maxsize=50_000)
def is_english_verb(word: str) -> bool:
    """Whether the word looks like a past or auxiliary verb, such as follows a subject."""
    if word in ("is", "was", "has", "will", "can", "says", "plans", "makes", "owns", "reports"):
        return True
    return not word.endswith(("s", "ing")) and _dictionary("en").get(word, word) != word


def _is_german(title: str) -> bool:
    """Whether it is a known word, or a compound that ends in a known noun."""
    german = _dictionary("de")
    endings = (title[start:].title() for start in range(max(4, len(title) - 20), len(title) - 3))
    return title in german or title.lower() in german or any(one in german for one in endings)


def _dictionary(language: str) -> Mapping[str, str]:
    from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY

    return LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(language)
