"""A text's main language."""

import pycld2  # type: ignore[import-untyped]

_SAMPLES = 8
_SAMPLE_CHARACTERS = 100
_LONG_TEXT = 8000
_ISO_CODES = {"iw": "he", "jw": "jv"}


def main_language(text: str) -> str:
    """The ISO 639-1 code, or an empty string where the detector is unsure."""
    reliable, _, ranked = pycld2.detect(_sample(text), isPlainText=True)
    code: str = ranked[0][1].partition("-")[0]
    # Codes and addresses make the detector unsure of Chinese that its script leaves in no doubt.
    reliable = reliable or (code == "zh" and ranked[0][2] > 50)
    if not reliable or len(code) != 2 or code in ("un", "xx"):
        return ""
    return _ISO_CODES.get(code, code)


def _sample(text: str) -> str:
    """Pieces from all over the text, since its start may be a cover or a translated abstract."""
    count = _SAMPLES if len(text) < _LONG_TEXT else _SAMPLES * 8
    step = max(len(text) // count, _SAMPLE_CHARACTERS)
    pieces = (text[start : start + _SAMPLE_CHARACTERS] for start in range(0, len(text), step))
    sample = "".join(pieces).replace("\n", " ")
    # The detector raises on control codes.
    if sample.isprintable():
        return sample
    return "".join(character if character.isprintable() else " " for character in sample)
