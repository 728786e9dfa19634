"""DOCX text, with tracked changes read as accepted."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from agency.documents.document import Extraction, Part
from agency.documents.formats.package import Package, attribute, raised, tag
from agency.documents.formats.tables import is_label, table
from agency.documents.formats.word_styles import Styles, setting

_UNSEEN = ("del", "moveFrom", "pPr", "rPr", "sdtPr", "rt")
"""Deleted text, settings and phonetic guides."""
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_EQUATION_PARTS = {"num": "({})", "den": "/({})", "sup": "^{}", "sub": "_{}", "rad": "√({})"}
_SYMBOLS = {
    "Symbol": dict(zip("abdglmpsDSW-£³±´¸¹»°®·", "αβδγλμπσΔΣΩ−≤≥±×÷≠≈°→•", strict=True)),
    "Wingdings": dict(zip("ûüýþ¨oàè", "✗✓☒☑☐☐→→", strict=True)),
}
_MOST_COLUMNS = 63


def read_word(package: Package, main: str) -> Extraction:
    reader = _Reader(package, main)
    body = [*reader.blocks(package.xml(main)), *reader.remaining_notes()]
    drawn = package.drawn_text(main, comments=False)
    # Each section repeats its header and footer.
    margins = dict.fromkeys(
        block
        for path in (*package.linked(main, "header"), *package.linked(main, "footer"))
        for block in reader.blocks(package.xml(path))
    )
    return Extraction([Part("\n\n".join(filter(None, [*body, *drawn, *margins])))])


class _Reader:
    def __init__(self, package: Package, main: str) -> None:
        self._styles = Styles(*(package.linked_xml(main, kind) for kind in ("styles", "numbering")))
        self._notes = {
            (kind, attribute(note, "id")): note
            for kind in ("footnote", "endnote", "comment")
            for note in package.linked_xml(main, f"{kind}s")
        }

    def blocks(self, parent: Element, in_cell: bool = False) -> Iterator[str]:
        for element in _children(parent):
            if tag(element) == "p":
                yield from self._paragraph(element, in_cell)
            elif tag(element) == "tbl":
                yield from filter(None, [setting(element, "tblPr/tblCaption")])
                rows = self._rows(element)
                yield "; ".join(map(" ".join, rows)) if in_cell else table(rows)
            else:
                yield from self.blocks(element, in_cell)

    def remaining_notes(self) -> Iterator[str]:
        for kind, key in list(self._notes):
            yield from self._note(kind, key)

    def _note(self, kind: str, key: str | None) -> Iterator[str]:
        note = self._notes.pop((kind, key), None)
        if note is not None and (text := "\n".join(self.blocks(note))):
            yield f"{kind.title()}: {text}"

    def _paragraph(self, paragraph: Element, in_cell: bool) -> Iterator[str]:
        """Its text, then the text boxes and notes that are anchored in it."""
        anchored: list[str] = []
        text = self._words(paragraph, anchored).strip()
        removed = any(
            setting(paragraph, f"pPr/rPr/{mark}") is not None for mark in ("del", "moveFrom")
        )
        label = "" if removed else self._styles.next_label(paragraph)
        if text and not in_cell and (level := self._styles.heading_level(paragraph)):
            yield " ".join(["#" * min(level, 6), *label.removeprefix("-").split(), *text.split()])
        elif text or label not in ("", "-"):
            yield f"{label} {text}".strip()
        yield from anchored

    def _words(self, parent: Element, anchored: list[str]) -> str:
        return "".join(self._piece(element, anchored) for element in _children(parent))

    def _piece(self, element: Element, anchored: list[str]) -> str:
        match name := tag(element):
            case "t":
                return element.text or ""
            case "r" if setting(element, "rPr/vertAlign") == "superscript":
                return raised(self._words(element, anchored))
            case "sym":
                font = _SYMBOLS.get(attribute(element, "font") or "", {})
                return font.get(chr(int(attribute(element, "char") or "0", 16) % 256), "\ufffd")
            case "checkBox":
                state = setting(element, "checked")
                state = setting(element, "default") if state is None else state
                return "☐" if state in (None, "0", "false") else "☒"
            case "ddList":
                entries = [attribute(each, "val") for each in element.iterfind("{*}listEntry")]
                return dict(enumerate(entries)).get(int(setting(element, "result") or 0)) or ""
            case "textpath":  # A watermark.
                anchored.append(element.get("string", ""))
            case "txbxContent":
                anchored += self.blocks(element)
            case "footnoteReference" | "endnoteReference" | "commentReference":
                anchored += self._note(name.removesuffix("Reference"), attribute(element, "id"))
            case _:
                words = self._words(element, anchored) or _CHARACTERS.get(name, "")
                return words and _EQUATION_PARTS.get(name, "{}").format(words)
        return ""

    def _rows(self, grid: Element) -> Iterator[list[str]]:
        above: dict[int, str] = {}
        for row in _within(grid, "tr"):
            if setting(row, "trPr/del") is not None:
                continue
            cells = [""] * _columns(row, "trPr/gridBefore")
            for cell in _within(row, "tc"):
                text = " ".join(self.blocks(cell, in_cell=True))
                merged = setting(cell, "tcPr/vMerge") in ("", "continue")
                if merged and not text and is_label(label := above.get(len(cells), "")):
                    text = label
                cells += [text, *[""] * (_columns(cell, "tcPr/gridSpan") - 1)]
            above = dict(enumerate(cells))
            yield cells


def _children(parent: Element) -> list[Element]:
    if tag(parent) == "AlternateContent":  # Its children say the same thing in different ways.
        return [child for child in parent if child.find(".//{*}t") is not None][:1]
    return [child for child in parent if tag(child) not in _UNSEEN]


def _within(parent: Element, name: str) -> Iterator[Element]:
    """The rows of a table or the cells of a row, which content controls may wrap."""
    for child in _children(parent):
        yield from [child] if tag(child) == name else _within(child, name)


def _columns(element: Element, path: str) -> int:
    return min(int(setting(element, path) or 0), _MOST_COLUMNS)
