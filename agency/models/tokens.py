"""Token counts without a tokenizer."""

import re
from string import ascii_lowercase, ascii_uppercase, digits

NUMBER_TOKENS = 4
"""What the number before a line of a prompt takes."""

_RUN = re.compile(r"(\D{1,2}?)\1{2,}+")


def _weights(eighths: dict[bytes, int], other: int) -> bytes:
    """A table that gives each UTF-8 byte one set bit for each eighth of a token it costs."""
    by_byte = {byte: weight for members, weight in eighths.items() for byte in members}
    return bytes(2 ** by_byte.get(byte, other) - 1 for byte in range(256))


_LOWER, _UPPER, _DIGIT = ascii_lowercase.encode(), ascii_uppercase.encode(), digits.encode()
_FOLLOWING = bytes(range(0x80, 0xC0))
_FIRST_OF_TWO = bytes(range(0xC0, 0xE0))
_FIRST_OF_MORE = bytes(range(0xE0, 0x100))

_HIGH = _weights(
    {_LOWER: 2, _UPPER: 5, b" ": 1, _DIGIT + b"\n": 8, _FOLLOWING + _FIRST_OF_TWO: 4}, other=7
)
_LOW = _weights({_UPPER + _DIGIT: 2, b" ": 3, _FIRST_OF_MORE: 3, _FOLLOWING: 0}, other=1)
_SPACE_THEN_DIGIT = b" 0".translate(_HIGH)


def estimate_tokens(text: str) -> int:
    """Somewhat more than most tokenizers make of the text. It adds up over pieces."""
    weighed = _weigh(text, _HIGH)
    # A space joins the word that follows it, but not a number.
    return _total(weighed) + weighed.count(_SPACE_THEN_DIGIT)


def fewest_tokens(text: str) -> int:
    """Somewhat fewer than the best tokenizers make of it: a rule or an indent is nearly free."""
    return _total(_weigh(_RUN.sub(r"\1", text), _LOW))


def _weigh(text: str, weights: bytes) -> bytes:
    return text.encode(errors="replace").translate(weights)


def _total(weighed: bytes) -> int:
    # Counting bits adds the weights up without a Python loop.
    return (int.from_bytes(weighed).bit_count() + 7) // 8
