"""HTML as lines of text: everything on the page, navigation and asides included."""

import re
from html.parser import HTMLParser

from agency.documents import limits
from agency.documents.decoding import decode
from agency.documents.document import Extraction, Part, Unreadable
from agency.documents.formats.numerals import numeral
from agency.documents.formats.tables import is_label, table_row

_UNSEEN = {"script", "style", "template", "title", "xml"}
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_CONTAINERS = {"article", "blockquote", "div", "dl", "ol", "section", "table", "ul"}
_BLOCKS = {
    *_CONTAINERS,
    *("address", "aside", "caption", "center", "dd", "details", "dt", "fieldset", "figcaption"),
    *("figure", "footer", "form", "header", "hr", "legend", "li", "main", "nav", "p", "summary"),
}
_GAPS = {"button": " ", "label": " ", "option": " ", "textarea": " ", "sup": "^"}
_STRUCK = ("del", "s", "strike")
_NUMERALS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_SHOWN_INPUTS = ("text", "number", "date", "email", "tel", "url")
_MOST_COLUMNS = 100
_CHARSET = re.compile(rb"<meta[^>]{0,200}charset=[\"']?([\w-]+)", re.I)
_SPACES = re.compile(r"\s+")
_LONGEST_CELL = 300
"""A cell with more text than this lays out a page, so its paragraphs stay apart."""

Attributes = dict[str, str | None]


def read_html(content: bytes, charset: str | None = None) -> Extraction:
    extraction = Extraction()
    if not charset and (declared := _CHARSET.search(content, 0, 4096)):
        charset = declared[1].decode()
    page = _Page()
    try:
        page.feed(decode(content, extraction, charset))
        page.close()
    except AssertionError as error:  # The parser's way to refuse a malformed declaration.
        raise Unreadable.corrupt(str(error)) from None
    extraction.title = page.title
    extraction.parts.append(Part("".join(page.output).strip()))
    return extraction


def _number(attributes: Attributes, name: str, default: int) -> int:
    value = (attributes.get(name) or "")[:9]
    return int(value) if value.isdecimal() else default


def _filled_in(field: Attributes) -> str:
    kind = (field.get("type") or "text").lower()
    if kind in ("checkbox", "radio"):
        return " ☒ " if "checked" in field else " ☐ "
    return f" {field.get('value') or ''} " if kind in _SHOWN_INPUTS else ""


class _Page(HTMLParser):
    """Writes text as the tags go by. It builds no tree, so tags left open cost nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.output: list[str] = []
        self._cells: list[list[str]] = [[]]
        """The pieces of the line being written. Outside a table row it has one cell."""
        self._cell_length = 0
        self._in_row = False
        self._holds_data = False
        """Whether this table has shown columns, and so does not merely frame the page."""
        self._merges: dict[int, tuple[int, int]] = {}
        """The rows and columns that each cell of this row covers, by its first column."""
        self._from_above: dict[int, tuple[int, str]] = {}
        """The columns that earlier cells reach down into: for how many rows, and their label."""
        self._prefix = ""
        self._tight = False
        self._lists: list[tuple[int, str | None] | None] = []
        """The next number and the numerals of each open list, or None for bullets."""
        self._depth = 0
        self._unseen: str | None = None
        self._preformatted = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _CONTAINERS:
            self._depth += 1
            limits.check_depth(self._depth, limits.HTML_DEPTH, "The page's elements")
        tag = self._as_laid_out(tag)
        if tag == "body" or (self._unseen == "title" and tag in _BLOCKS):
            self._unseen = None
        if self._unseen:
            return
        if tag in _UNSEEN:
            self._unseen = tag
        elif tag in ("td", "th"):
            self._start_cell(dict(attrs))
            self._holds_data |= tag == "th" or len(self._cells) > 1
        elif tag == "br":
            self._write("\n")
        elif tag == "img" and (description := dict(attrs).get("alt")):
            self.handle_data(f" [{description}] ")
        elif tag == "input":
            self.handle_data(_filled_in(dict(attrs)))
        elif tag == "option" and "selected" in dict(attrs):
            self._write(" ☒ ")
        elif tag in _STRUCK:
            self._write("~~")
        elif tag in _GAPS:
            self._write(_GAPS[tag])
        else:
            self._break_at(tag)
            self._open(tag, dict(attrs))

    def handle_endtag(self, tag: str) -> None:
        if tag in _CONTAINERS:
            self._depth = max(self._depth - 1, 0)
        tag = self._as_laid_out(tag)
        if tag == self._unseen:
            self._unseen = None
        elif not self._unseen:
            self._break_at(tag)
            if tag in ("ol", "ul") and self._lists:
                self._lists.pop()
            if tag == "li" or tag in _HEADINGS:
                self._prefix = ""
            if tag == "pre":
                self._preformatted = False
            if tag in _STRUCK:
                self._write("~~")
            if tag in ("table", "thead", "tbody"):
                self._end_line()
                self._from_above = {}

    def handle_data(self, data: str) -> None:
        if self._unseen == "title" and not self.output:
            self.title = self.title or data
        elif not self._unseen:
            self._write(data if self._preformatted else _SPACES.sub(" ", data))

    def close(self) -> None:
        super().close()
        self._end_line()

    def _as_laid_out(self, tag: str) -> str:
        """A heading would end its row, and so move the later values into other columns."""
        in_a_cell = self._in_row and self._holds_data
        return "p" if in_a_cell and tag in _HEADINGS and tag != "h1" else tag

    def _open(self, tag: str, attributes: Attributes) -> None:
        if tag in _HEADINGS:
            self._prefix = _HEADINGS[tag]
        elif tag == "pre":
            self._preformatted = True
        elif tag == "ul":
            self._lists.append(None)
        elif tag == "ol":
            numerals = _NUMERALS.get(attributes.get("type") or "")
            self._lists.append((_number(attributes, "start", 1), numerals))
        elif tag == "li" and self._in_row:
            self._write(self._next_number(attributes))
        elif tag == "li":
            self._prefix = self._next_number(attributes) or "- "

    def _next_number(self, item: Attributes) -> str:
        if not (self._lists and (numbering := self._lists[-1])):
            return ""
        number, numerals = _number(item, "value", numbering[0]), numbering[1]
        self._lists[-1] = number + 1, numerals
        return f"{numeral(number, numerals)}. "

    def _write(self, text: str) -> None:
        self._cells[-1].append(text)
        self._cell_length += len(text)

    def _start_cell(self, attributes: Attributes) -> None:
        if self._in_row:
            self._cells.append([])
            self._cell_length = 0
        else:
            self._end_line()
        self._in_row = True
        columns = min(_number(attributes, "colspan", 1), _MOST_COLUMNS)
        self._merges[len(self._cells) - 1] = _number(attributes, "rowspan", 1), columns

    def _aligned(self, cells: list[str]) -> list[str]:
        """The row with its merged cells spread out, so that each value stays under its heading."""
        above, row = self._from_above, list[str]()
        self._from_above = {at: (left - 1, text) for at, (left, text) in above.items() if left > 1}
        for index, cell in enumerate(cells):
            while len(row) in above:
                row.append(above[len(row)][1])
            rows, columns = self._merges[index]
            for text in [cell, *[""] * (columns - 1)]:
                if rows > 1 and len(row) < _MOST_COLUMNS:
                    self._from_above[len(row)] = rows - 1, text if is_label(text.strip()) else ""
                row.append(text)
        return row

    def _break_at(self, tag: str) -> None:
        self._holds_data &= tag != "table"
        if tag in ("tr", "table", "pre") or tag in _HEADINGS:
            self._end_line()
        elif tag in _BLOCKS and self._in_row and self._cell_length < _LONGEST_CELL:
            self._write(" ")
        elif tag in _BLOCKS:
            self._end_line()

    def _end_line(self) -> None:
        cells = ["".join(pieces) for pieces in self._cells]
        if self._in_row:
            aligned = self._aligned(cells)
            # A cell that is alone in its row is a paragraph, however wide.
            cells = aligned if len(cells) > 1 or aligned[0] != cells[0] else cells
        self._cells, self._cell_length, self._in_row = [[]], 0, False
        if not (line := self._line(cells)):
            return
        tight = len(cells) > 1 or self._prefix.endswith(("- ", ". "))
        self.output += ["\n" if tight and self._tight else "\n\n", line]
        self._prefix, self._tight = "", tight

    def _line(self, cells: list[str]) -> str:
        if len(cells) > 1:
            return table_row(cells)
        if not cells[0].strip():
            return ""
        if self._preformatted:
            code = cells[0].strip("\r\n")
            return f"```\n{code}\n```"
        lines = [cells[0]] if self._prefix.startswith("#") else cells[0].strip().split("\n")
        return self._prefix + "\n".join(" ".join(line.split()) for line in lines)
