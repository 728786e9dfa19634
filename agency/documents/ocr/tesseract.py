"""Running Tesseract, which is installed when the first scan needs it."""

import subprocess
from typing import NamedTuple

from agency.documents import hangs, limits
from agency.documents.document import Unreadable
from agency.errors import AgencyError
from agency.packages import TESSERACT


class Word(NamedTuple):
    text: str
    confidence: float
    """From 0 to 100."""
    place: tuple[int, int, int]
    """The numbers of its block, paragraph and line."""
    left: int
    top: int
    right: int
    bottom: int


def recognise(picture: bytes, languages: str, one_block: bool) -> list[Word]:
    """The words in reading order. The picture must be a PNM file: other bytes may name files."""
    with hangs.excused():
        try:
            TESSERACT.install()
            table = _run(picture, languages, one_block)
        except (AgencyError, OSError) as error:
            raise Unreadable("ocr_unavailable", f"The file needs OCR. {error}") from None
    rows = (line.split("\t") for line in table.split("\n")[1:] if line)
    return [_word(*row) for row in rows if row[-1].strip()]


def _word(*row: str) -> Word:
    _, _, block, paragraph, line, _, left, top, width, height = map(int, row[:-2])
    place = (block, paragraph, line)
    return Word(row[-1].strip(), float(row[-2]), place, left, top, left + width, top + height)


def _run(picture: bytes, languages: str, one_block: bool) -> str:
    command = [str(TESSERACT.bin / "tesseract"), "stdin", "stdout", "-l", languages]
    try:
        ran = subprocess.run(
            [*command, "--psm", "6" if one_block else "3", "-c", "tessedit_create_tsv=1"],
            input=picture,
            capture_output=True,
            timeout=limits.READING_SECONDS,
            env={
                "OMP_THREAD_LIMIT": "1",
                "TESSDATA_PREFIX": str(TESSERACT.prefix / "share" / "tessdata"),
            },
        )
    except subprocess.TimeoutExpired:
        raise limits.too_slow(limits.READING_SECONDS) from None
    if ran.returncode:
        raise Unreadable.crashed(f"Tesseract's exit status was {ran.returncode}")
    return ran.stdout.decode(errors="replace")
