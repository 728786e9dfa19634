"""Rows to CSV and XLSX, one at a time, so that Excel shows each cell as it was given."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

Cell = str | int | float | bool | date | None
AddRow = Callable[[Sequence[Cell]], None]

LONGEST_CELL = 32_767
"""In UTF-16 code units."""
ROWS_A_SHEET = 1_048_575
EXACT_DIGITS = 15
FIRST_DATE = date(1900, 3, 1)
CUT = " [Too long for a cell: the whole text is in results.jsonl.]"

# Where the list separator is a semicolon, Excel starts a cell after one, or on a new line.
_FORMULA = re.compile(r"\A(?=\s*[-=+@＝＋－＠]|[\t\r])|(?<=[;\t\r\n])(?==|[-+@][A-Za-z.]+[(|])")
_CONVERTED = re.compile(
    r"(?=.*\d)(?:[\d\s.,:/%()$€£¥e+年月日-]|[ap]m|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov"
    r"|dec)[a-z]{0,6}+)++|true|false",
    re.IGNORECASE,
)
"""Text that Excel would turn into a number, a date or a truth value."""


@contextmanager
def csv_table(path: Path, header: Sequence[str]) -> Iterator[AddRow]:
    # Without the byte-order mark, Excel reads the file in the system's code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)

        def add(row: Sequence[Cell]) -> None:
            writer.writerow([_for_csv(_fitted(cell)) for cell in row])

        add(header)
        yield add


@contextmanager
def xlsx_table(path: Path, header: Sequence[str]) -> Iterator[AddRow]:
    from xlsxwriter import Workbook  # type: ignore[import-untyped]
    from xlsxwriter.exceptions import FileCreateError  # type: ignore[import-untyped]

    with TemporaryDirectory(prefix=".rows-", dir=path.parent) as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = Workbook(path, options | {"default_date_format": "yyyy-mm-dd"})
        sheets = _Sheets(book, header)
        yield sheets.add
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


class _Sheets:
    def __init__(self, book: Any, header: Sequence[str]) -> None:
        self._book, self._header = book, header
        self._bold = book.add_format({"bold": True})
        self._plain = book.add_format({"num_format": "0"})
        self._start_sheet()

    def add(self, row: Sequence[Cell]) -> None:
        if self._row == ROWS_A_SHEET:
            self._start_sheet()
        self._row += 1
        self._write(row)

    def _start_sheet(self) -> None:
        count = len(self._book.worksheets())
        self._sheet = self._book.add_worksheet(f"Results {count + 1}" if count else "Results")
        self._sheet.freeze_panes(1, 1)
        self._sheet.set_column(0, 0, 45)  # The inputs' paths.
        self._sheet.set_column(1, len(self._header) - 1, 20)
        self._row = 0
        self._write(self._header, self._bold)

    def _write(self, row: Sequence[Cell], style: Any = None) -> None:
        for column, cell in enumerate(map(_fitted, row)):
            if isinstance(cell, str) and cell:
                self._sheet.write_string(self._row, column, cell, style)
            elif cell is not None:
                self._sheet.write(self._row, column, cell, self._plain if _is_long(cell) else None)


def _fitted(cell: Cell) -> Cell:
    """What Excel cannot hold exactly becomes text, and a cut is marked."""
    if isinstance(cell, str):
        room = LONGEST_CELL - 10
        if len(cell) > room // 2 and len(units := cell.encode("utf-16-le")) > 2 * room:
            return units[: 2 * (room - len(CUT))].decode("utf-16-le", "ignore") + CUT
    elif isinstance(cell, date):
        return cell if cell >= FIRST_DATE else cell.isoformat()
    elif cell and float(f"{cell:.{EXACT_DIGITS}g}") != cell:
        return str(cell)
    return cell


def _is_long(cell: Cell) -> bool:
    """Whether Excel would show it as 1.23457E+11."""
    return isinstance(cell, int) and abs(cell) >= 10**11


def _for_csv(cell: Cell) -> Cell:
    if _is_long(cell):
        return f"{cell}\t"
    if not isinstance(cell, str):
        return str(cell).upper() if isinstance(cell, bool) else cell
    text = str(_fitted(_FORMULA.sub("'", cell)))
    return f"{text}\t" if _CONVERTED.fullmatch(text) else text
