"""Whether a capitalised word is an ordinary word, a name, or can be either."""

from collections.abc import Mapping
from enum import Enum, auto
from functools import lru_cache

from agency.checks.text import FILLERS, word_set

# Words that the dictionary lists only as ordinary, though the name is as usual.
_ALSO_NAMES = word_set("apple oracle ford meta adobe uber cook trump bush acme alphabet")
_ORDINARY_ENDINGS = tuple(
    word_set(
        "ing ings ed ly tion tions sion ment ments ness ity ities able ive ism ance ence ers ics "
        "ize izes ise ises ful less ous ical ental ator"
    )
)
# Words that seldom open a sentence as a name, whatever the dictionary says.
_OPENERS = (
    word_set(
        "he she they we you no there these those some all most many each both after before during "
        "when while if however overall net her data war job standard culture building series open "
        "press post split zero operator directive don doesn didn isn aujourd jusqu lorsqu qu"
    )
    | FILLERS
)
_AFTER_SUBJECT = word_set(
    "is was has will can says plans makes owns reports supports offers uses provides argues "
    "expects also already later now then"
)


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
        return Kind.EITHER if _may_be_german_name(title, is_name) else Kind.ORDINARY
    if language != "en" and _dictionary(language).get(lower, title).islower():
        return Kind.EITHER if is_name else Kind.ORDINARY
    if lemma.islower():
        return Kind.EITHER if is_name and lemma == lower else Kind.ORDINARY
    if is_name:
        return Kind.NAME
    if lower.endswith(_ORDINARY_ENDINGS):
        return Kind.ORDINARY
    return Kind.EITHER if _is_english_compound(lower) else Kind.NAME


@lru_cache(maxsize=50_000)
def follows_a_subject(word: str) -> bool:
    """Whether the English word looks like a verb in the past, or another that a subject takes."""
    if word in _AFTER_SUBJECT:
        return True
    return not word.endswith(("s", "ing")) and _dictionary("en").get(word, word) != word


def _is_english_compound(word: str) -> bool:
    """Whether it is two known words, as both "workaround" and "salesforce" are."""
    english = _dictionary("en")
    cuts = range(3, min(len(word) - 2, 16))
    return any(word[:cut] in english and word[cut:] in english for cut in cuts if len(word) > 7)


def _may_be_german_name(title: str, is_english_name: bool) -> bool:
    """The dictionary lists names and nouns alike, but a noun usually has inflected forms."""
    german = _dictionary("de")
    if german.get(title) != title or german.get(title.lower(), title).islower():
        return False
    return is_english_name or not any(title + end in german for end in ("e", "n", "en", "es"))


def _is_german(title: str) -> bool:
    """Whether it is a known word, or a compound that ends in a known noun."""
    german = _dictionary("de")
    endings = (title[start:].title() for start in range(max(4, len(title) - 20), len(title) - 3))
    return title in german or title.lower() in german or any(one in german for one in endings)


def _dictionary(language: str) -> Mapping[str, str]:
    from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY

    return LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(language)
