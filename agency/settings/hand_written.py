"""Text files and TOML, as editors save them and as people type or paste them."""

import json
import re
import tomllib
from pathlib import Path

from agency.errors import AgencyError
from agency.text import unfenced

_LOOKALIKES = str.maketrans(
    dict.fromkeys("“”„＂", '"')
    | dict.fromkeys("‘’‚＇", "'")
    | dict.fromkeys("\u00a0\u2009\u202f\u3000", " ")
    | dict.fromkeys("\u200b\ufeff", "")
    | {"＝": "="}
)
_STRING = re.compile(r"""("(?:\\.|[^"\\])*"|'[^']*')""")


def read_text(file: Path) -> str:
    """From UTF-8 or UTF-16, with one kind of line end."""
    try:
        content = file.read_bytes()
        text = content.decode(json.detect_encoding(content))
    except OSError as error:
        raise AgencyError(
            f"Cannot read {file}: {error.strerror}. Check the path and its permissions."
        ) from None
    except UnicodeDecodeError:
        raise AgencyError(f"{file} is not UTF-8. Save it again with that encoding.") from None
    return re.sub(r"\r+\n|\r", "\n", text).removesuffix("\x1a")


def mend_toml(text: str) -> str:
    """With plain quotes and spaces on each line that TOML refuses. Valid strings are kept whole."""
    lines = unfenced(text, keep_line_numbers=True).split("\n")
    while (index := _refused_line(lines)) is not None:
        parts = _STRING.split(lines[index])
        parts[::2] = [between.translate(_LOOKALIKES) for between in parts[::2]]
        if "".join(parts) == lines[index]:
            break
        lines[index] = "".join(parts)
    return "\n".join(lines)


def _refused_line(lines: list[str]) -> int | None:
    try:
        tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        # Before Python 3.14, only the message has the place.
        place = re.search(r"\(at line (\d+), column \d+\)$", str(error))
        return int(place[1]) - 1 if place else len(lines) - 1
    return None
