"""XLSX sheets. No library gives a cell's format, formula and saved value in one pass."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, reduce
from typing import NamedTuple
from xml.etree.ElementTree import Element

from agency.documents.document import Extraction, Part
from agency.documents.formats.number_formats import GENERAL, cell_formats, shown_number
from agency.documents.formats.package import Package, raised, tag
from agency.documents.formats.tables import Rows, is_label, table

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_RANGE = re.compile(r"([A-Z]+)(\d+):[A-Z]+(\d+)")
_TRUE = ("1", "true")


class Sheet(NamedTuple):
    name: str
    path: str
    rows: Rows
    uncalculated: set[int]
    """The rows in which a formula stands for want of its value."""


def sheets(package: Package, main: str) -> Iterator[Sheet]:
    book = _Workbook(package, main)
    for sheet, path in package.listed(main, "{*}sheets/{*}sheet"):
        yield Sheet(sheet.get("name", ""), path, *book.read_sheet(path))


def read_sheets(package: Package, main: str) -> Extraction:
    extraction = Extraction(may_open_with_title=False)
    for name, path, rows, uncalculated in sheets(package, main):
        if texts := list(filter(None, [_table(rows), *package.drawn_text(path)])):
            extraction.parts.append(Part("\n\n".join([f"## {name}", *texts])))
        if uncalculated:
            extraction.warnings.append(f"sheet {name} has formulas with no saved value")
    return extraction


class _Workbook:
    def __init__(self, package: Package, main: str) -> None:
        self._package = package
        self._strings = [
            _string(item)
            for path in package.linked(main, "sharedStrings")
            for item in package.stream(path, "si")
        ]
        self._formats = dict(enumerate(cell_formats(package.linked_xml(main, "styles"))))
        settings = {name: value for each in package.xml(main) for name, value in each.items()}
        self._from_1904 = settings.get("date1904") in _TRUE
        # Programs that cannot calculate save 0 for each formula, and ask Excel to do it on opening.
        self._placeholder = "0" if settings.get("fullCalcOnLoad") in _TRUE else None

    def read_sheet(self, path: str) -> tuple[Rows, set[int]]:
        rows: Rows = defaultdict(dict)
        number, uncalculated = 0, set()
        for element in self._package.stream(path, "row", "mergeCell"):
            if tag(element) == "mergeCell":
                _repeat_label(rows, element.get("ref", ""))
                continue
            number, column = int(element.get("r", number + 1)), 0
            for cell in element:
                column = _column(cell.get("r", "").rstrip("0123456789")) or column + 1
                fields = {tag(field): field for field in cell}
                if "f" in fields and self._lacks_value(cell, fields.get("v")):
                    rows[number][column] = f"={fields['f'].text or '(formula)'}"
                    uncalculated.add(number)
                elif text := self._text(cell, fields):
                    rows[number][column] = text
        return rows, uncalculated

    def _lacks_value(self, cell: Element, value: Element | None) -> bool:
        if value is None or not value.text:
            return cell.get("t") not in ("str", "inlineStr")  # The empty string is a value.
        return value.text == self._placeholder

    def _text(self, cell: Element, fields: dict[str, Element]) -> str:
        if "is" in fields:
            return _string(fields["is"])
        if "v" not in fields or not (stored := fields["v"].text):
            return ""
        match cell.get("t", "n"):
            case "s":
                return self._strings[int(stored)]
            case "b":
                return "TRUE" if stored in _TRUE else "FALSE"
            case "n":
                code = self._formats.get(int(cell.get("s", 0)), GENERAL)
                return shown_number(stored, code, self._from_1904)
            case _:
                return stored


def _string(item: Element) -> str:
    """A cell's words, without their phonetic guide."""
    text = item.findtext("{*}t", "") + "".join(map(_run, item.findall("{*}r")))
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)


def _run(run: Element) -> str:
    text = run.findtext("{*}t", "")
    return text if run.find("{*}rPr/{*}vertAlign[@val='superscript']") is None else raised(text)


@cache
def _column(letters: str) -> int:
    return reduce(lambda number, letter: number * 26 + int(letter, 36) - 9, letters, 0)


def _repeat_label(rows: Rows, merged: str) -> None:
    if not (corners := _RANGE.fullmatch(merged)):
        return
    column, top, bottom = _column(corners[1]), int(corners[2]), int(corners[3])
    if top in rows and is_label(label := rows[top].get(column, "")):
        for number in range(top + 1, min(bottom, next(reversed(rows))) + 1):
            if number in rows:
                rows[number][column] = label


def _table(rows: Rows) -> str:
    columns = sorted({column for cells in rows.values() for column in cells})
    return table([cells.get(column, "") for column in columns] for cells in rows.values())
