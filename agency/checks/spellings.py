"""Whether a source has a name, however it spells it."""

from itertools import pairwise

from agency.checks.lexicon import Kind, kind_of
from agency.checks.patterns import lazily_compiled
from agency.checks.text import LETTER, Text, fold, word_set

_WORD = lazily_compiled(f"[{LETTER}]+")
_DOTTED = lazily_compiled(r"\b(?:[A-Za-z]\.){2,}(?:[A-Z]\b)?")
_CAPITALISED = f"[A-Z][{LETTER}]*"
_LINK = (
    r"(?:\.?\s{1,9}(?<=\b[A-Z]\. )|\s{1,9}(?:(?:of|for|the|de|la|du|van|von|der|&)\s){0,2}|-|'s )"
)
_RUN = lazily_compiled(rf"(?<![{LETTER}]){_CAPITALISED}(?:{_LINK}{_CAPITALISED})*")
_LONG_RUN = lazily_compiled(rf"(?<![{LETTER}]){_CAPITALISED}(?:(?:{_LINK}| and ){_CAPITALISED})+")
_INVERTED = lazily_compiled(
    rf"(?<![{LETTER}])({_CAPITALISED}), ?(?=({_CAPITALISED})\b(?! [A-Z][a-z]))"
)
_PEOPLE_ENDINGS = ("ian", "an", "ese", "ish", "n", "i", "ic")
_PLACE_ENDINGS = ("", "a", "e", "y", "o", "ia")
_OTHER_NAMES = (
    "us/usa/united state/america/american, uk/united kingdom/britain/british, "
    "eu/european union, un/united nation, france/french, spain/spanish, poland/polish, "
    "england/english, scotland/scottish, ireland/irish, sweden/swedish, denmark/danish, "
    "netherland/dutch, switzerland/swiss, greece/greek, norway/norwegian, turkey/turkish, "
    "portugal/portuguese, germany/german, finland/finnish"
)
_SAME = [group.split("/") for group in _OTHER_NAMES.split(", ")]  # as keys, so with no plural s
_ROLES = word_set("ceo cfo cto president director chairman professor minister")
_BEFORE_ANY_NAME = word_set("The In On At Mr Mrs Ms Dr")
_US = lazily_compiled(r"\bU\.?S\b")
_REACH = 3  # how many words apart two words of one name may stand


def has_name(source: Text, name: list[str], is_german: bool) -> bool:
    keys = [_key(word) for word in name]
    if len(name) == 1 and name[0].lower() in source.words:
        return True
    index = source.read(_Words)
    if all(key in index.keys for key in keys) and all(
        pair in index.pairs for pair in pairwise(keys)
    ):
        return True
    variants = source.read(_variants)
    if "".join(keys) in variants or " ".join(keys) in variants:
        return True
    if not all(_has_word(source, word, key) for word, key in zip(name, keys, strict=True)):
        return False
    return not any(_is_mixed_up(source, *pair, is_german) for pair in pairwise(name))


def _key(word: str) -> str:
    key = fold(word).lower().replace(".", "")
    if key.endswith("ies") and len(key) > 5:
        return key[:-3] + "y"
    return key[:-1] if key.endswith("s") and not key.endswith("ss") and len(key) > 3 else key


class _Words:
    def __init__(self, source: Text) -> None:
        self.folded = fold(source.plain)
        self.sequence = [_key(word) for word in _WORD.findall(self.folded)]
        self.keys = {*self.sequence, *map(_key, source.words)}
        self.pairs = set(pairwise(self.sequence))


def _variants(source: Text) -> set[str]:
    """Other ways to write the source's words: unbroken, undotted, by initials, by another name."""
    index = source.read(_Words)
    words = _WORD.findall(index.folded)
    variants = index.keys | {_key(one + other) for one, other in pairwise(words)}
    variants.update(_key(dotted) for dotted in _DOTTED.findall(index.folded))
    for run in _LONG_RUN.findall(index.folded):
        initials = "".join(word[0] for word in _WORD.findall(run) if word[0].isupper()).lower()
        variants.update(
            _key(initials[i : i + n]) for i in range(len(initials)) for n in range(2, 7)
        )
    # The pronoun "us" is not the country.
    known = variants if _US.search(index.folded) else variants - {"us"}
    for group in _SAME:
        if any(one in known or tuple(one.split()) in index.pairs for one in group):
            variants.update(group)
    return variants


def _has_word(source: Text, word: str, key: str) -> bool:
    variants = source.read(_variants)
    if (
        key in variants
        or f"{key}e" in variants
        or (word.endswith("s") and word[:-1].lower() in variants)
    ):
        return True
    # Europe and European, China and Chinese.
    return any(
        key.removesuffix(ending) + other in variants
        for endings, others in (
            (_PEOPLE_ENDINGS, _PLACE_ENDINGS),
            (_PLACE_ENDINGS, _PEOPLE_ENDINGS),
        )
        for ending in endings
        if key.endswith(ending) and len(key) - len(ending) >= 4
        for other in others
    )


class _Runs:
    """Which capitalised words of the source belong to one name."""

    def __init__(self, source: Text) -> None:
        folded = source.read(_Words).folded
        self.together = {frozenset(map(_key, pair)) for pair in _INVERTED.findall(folded)}
        self.followed: set[str] = set()
        self.preceded: set[str] = set()
        for run in _RUN.findall(folded):
            words = [word for word in _WORD.findall(run) if word[0].isupper() and len(word) > 1]
            keys = [_key(word) for word in words]
            for place, key in enumerate(keys):
                self.together.update(
                    frozenset((key, near)) for near in keys[place + 1 : place + 1 + _REACH]
                )
            for one, other in pairwise(words):
                if one.lower() not in _ROLES and one not in _BEFORE_ANY_NAME:
                    self.followed.add(_key(one))
                    self.preceded.add(_key(other))


def _is_mixed_up(source: Text, first: str, second: str, is_german: bool) -> bool:
    """Whether the source gives these two words to different names."""
    one, other = _key(first), _key(second)
    runs = source.read(_Runs)
    if (one, other) in source.read(_Words).pairs or frozenset((one, other)) in runs.together:
        return False
    if one in _ROLES or other in _ROLES or first.isupper() or second.isupper():
        return False
    rivals = (one in runs.followed) + (other in runs.preceded)
    if rivals == 1 and not is_german:
        return Kind.ORDINARY not in (kind_of(first, "en"), kind_of(second, "en"))
    return rivals == 2
