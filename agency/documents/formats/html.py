"""HTML as lines of text: everything on the page, navigation and asides included."""

import re
from html.parser import HTMLParser

from agency.documents import limits
from agency.documents.decoding import decode
from agency.documents.document import Extraction, Part, Unreadable
from agency.documents.formats.tables import table_row

_UNSEEN = {"script", "style", "template", "title", "xml"}
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_CONTAINERS = {"article", "blockquote", "div", "dl", "ol", "section", "table", "ul"}
_BLOCKS = {
    *_CONTAINERS,
    *("address", "aside", "caption", "center", "dd", "details", "dt", "fieldset", "figcaption"),
    *("figure", "footer", "form", "header", "hr", "legend", "li", "main", "nav", "p", "summary"),
}
_GAPS = {"button": " ", "label": " ", "option": " ", "textarea": " ", "sup": "^"}
_CHARSET = re.compile(rb"<meta[^>]{0,200}charset=[\"']?([\w-]+)", re.I)
_SPACES = re.compile(r"\s+")
_LONGEST_CELL = 300
"""A cell with more text than this lays out a page, so its paragraphs stay apart."""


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
        self._prefix = ""
        self._tight = False
        self._lists: list[int | None] = []
        """The next number of each open list, or None for bullets."""
        self._depth = 0
        self._unseen: str | None = None
        self._preformatted = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _CONTAINERS:
            self._depth += 1
            limits.check_depth(self._depth, limits.HTML_DEPTH, "The page's elements")
        if tag == "body" or (self._unseen == "title" and tag in _BLOCKS):
            self._unseen = None
        if self._unseen:
            return
        if tag in _UNSEEN:
            self._unseen = tag
        elif tag in ("td", "th"):
            self._start_cell()
        elif tag == "br":
            self._write("\n")
        elif tag == "img" and (description := dict(attrs).get("alt")):
            self.handle_data(f" [{description}] ")
        elif tag in _GAPS:
            self._write(_GAPS[tag])
        else:
            self._break_at(tag)
            self._open(tag, dict(attrs))

    def handle_endtag(self, tag: str) -> None:
        if tag in _CONTAINERS:
            self._depth = max(self._depth - 1, 0)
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

    def handle_data(self, data: str) -> None:
        if self._unseen == "title" and not self.output:
            self.title = self.title or data
        elif not self._unseen:
            self._write(data if self._preformatted else _SPACES.sub(" ", data))

    def close(self) -> None:
        super().close()
        self._end_line()

    def _open(self, tag: str, attributes: dict[str, str | None]) -> None:
        if tag in _HEADINGS:
            self._prefix = _HEADINGS[tag]
        elif tag == "pre":
            self._preformatted = True
        elif tag == "ul":
            self._lists.append(None)
        elif tag == "ol":
            first = (attributes.get("start") or "")[:9]
            self._lists.append(int(first) if first.isdecimal() else 1)
        elif tag == "li" and not self._in_row:
            self._prefix = "- "
            if self._lists and (number := self._lists[-1]) is not None:
                self._prefix, self._lists[-1] = f"{number}. ", number + 1

    def _write(self, text: str) -> None:
        self._cells[-1].append(text)
        self._cell_length += len(text)

    def _start_cell(self) -> None:
        if self._in_row:
            self._cells.append([])
            self._cell_length = 0
        else:
            self._end_line()
        self._in_row = True

    def _break_at(self, tag: str) -> None:
        if tag in ("tr", "table", "pre") or tag in _HEADINGS:
            self._end_line()
        elif tag in _BLOCKS and self._in_row and self._cell_length < _LONGEST_CELL:
            self._write(" ")
        elif tag in _BLOCKS:
            self._end_line()

    def _end_line(self) -> None:
        cells = ["".join(pieces) for pieces in self._cells]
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
