"""A list item's number, in the numbering systems, by the names that Word gives them."""

from string import ascii_lowercase

_ROMAN = (
    ("", "c", "cc", "ccc", "cd", "d", "dc", "dcc", "dccc", "cm"),
    ("", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"),
    ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"),
)
_CHINESE = "零一二三四五六七八九"


def numeral(number: int, system: str | None) -> str:
    """In figures, where the system is a rare one or the number is beyond it."""
    match system if 0 < number < 1000 else None:
        case "none":
            return ""
        case "decimalZero":
            return f"{number:02}"
        case "lowerLetter":
            return ascii_lowercase[(number - 1) % 26] * ((number + 25) // 26)
        case "lowerRoman":
            digits = map(int, f"{number:03}")
            return "".join(place[digit] for place, digit in zip(_ROMAN, digits, strict=True))
        case "upperLetter":
            return numeral(number, "lowerLetter").upper()
        case "upperRoman":
            return numeral(number, "lowerRoman").upper()
        case "decimalEnclosedCircle" | "decimalEnclosedCircleChinese" if number <= 20:
            return chr(ord("①") + number - 1)
        case str(name) if "Counting" in name:
            return _chinese(number)
        case _:
            return str(number)


def _chinese(number: int) -> str:
    hundreds, tens, ones = (_CHINESE[int(digit)] for digit in f"{number:03}")
    words = f"{hundreds}百{tens}十{ones}".replace("零百", "").replace("零十", "零").strip("零")
    return words.removeprefix("一") if 10 <= number < 20 else words
