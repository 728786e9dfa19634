"""The zip of XML parts that DOCX, PPTX and XLSX files are, and the drawings that they share."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from agency.documents import limits
from agency.documents.document import Unreadable
from agency.documents.formats.number_formats import GENERAL, shown_number, unambiguous
from agency.documents.formats.tables import table

# zipfile raises RuntimeError for an encrypted member and an unknown compression.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, RuntimeError)


class Link(NamedTuple):
    kind: str
    """The last word of the relationship's type, such as `notesSlide`."""
    path: str


class Package:
    def __init__(self, content: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        except _DAMAGE as error:
            raise Unreadable.corrupt(str(error)) from None
        members = self._zip.infolist()
        self.sizes = {member.filename: member.file_size for member in members}
        if sum(member.file_size for member in members) > limits.UNPACKED_BYTES:
            raise limits.too_large(
                f"The file unpacks to more than {limits.UNPACKED_BYTES // limits.MEGABYTE:,} MB"
            )
        if any(member.flag_bits & 1 for member in members):
            raise Unreadable.locked()

    def read(self, path: str) -> bytes:
        try:
            return self._zip.read(path)
        except _DAMAGE as error:
            raise Unreadable.corrupt(str(error)) from None

    def xml(self, path: str) -> Element:
        try:
            return ElementTree.fromstring(self.read(path))
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise Unreadable.corrupt(f"{path}: {error}") from None

    def stream(self, path: str, *names: str) -> Iterator[Element]:
        """The named elements of a part that may be too large to hold as a tree."""
        try:
            for _, element in ElementTree.iterparse(self._zip.open(path)):
                if tag(element) in names:
                    yield element
                    element.clear()
        except (ElementTree.ParseError, *_DAMAGE) as error:
            raise Unreadable.corrupt(f"{path}: {error}") from None

    def links(self, path: str) -> dict[str, Link]:
        """The parts that a part refers to, by id. The empty path stands for the package."""
        folder, name = posixpath.split(path)
        index = posixpath.join(folder, "_rels", f"{name}.rels")
        if index not in self.sizes:
            return {}
        return {
            link.get("Id", ""): Link(
                link.get("Type", "").rpartition("/")[2],
                _resolve(folder, link.get("Target", "")),
            )
            for link in self.xml(index)
            if link.get("TargetMode") != "External"
        }

    def linked(self, path: str, kind: str) -> list[str]:
        return [link.path for link in self.links(path).values() if link.kind == kind]

    def linked_xml(self, path: str, kind: str) -> Element:
        """An optional part, such as the styles. It is empty if the file has none."""
        present = (self.xml(each) for each in self.linked(path, kind) if each in self.sizes)
        return next(present, Element(kind))

    def listed(self, path: str, entries: str) -> list[tuple[Element, str]]:
        """Each entry in a part's list of slides or sheets, with the part that it stands for."""
        links = self.links(path)
        return [
            (entry, links[value].path)
            for entry in self.xml(path).iterfind(entries)
            for key, value in entry.items()
            if key.endswith("}id") and value
        ]

    def drawn_text(self, path: str, comments: bool = True) -> Iterator[str]:
        """The text of the charts, diagrams, sheet drawings and comments that a part refers to."""
        for link in self.links(path).values():
            if link.kind in ("chart", "diagramData", "drawing"):
                yield from blocks(self.xml(link.path))
            if link.kind == "drawing":
                charts = self.linked(link.path, "chart") + self.linked(link.path, "diagramData")
                yield from (block for chart in charts for block in blocks(self.xml(chart)))
            elif comments and link.kind == "comments":
                yield from _comments(self.xml(link.path))


def _resolve(folder: str, target: str) -> str:
    return posixpath.normpath(posixpath.join("/", folder, unquote(target))).lstrip("/")


def attribute(element: Element, name: str) -> str | None:
    """An attribute in the element's own namespace, as Word writes them."""
    return element.get(f"{element.tag.rpartition('}')[0]}}}{name}")


def raised(text: str) -> str:
    """Superscript, marked where it would run into a figure: 10^6 is not 106."""
    return f"^{text}" if text.lstrip("-−")[:1].isdigit() else text


def tag(element: Element) -> str:
    """The name without its namespace, which differs between strict and transitional files."""
    return element.tag.rpartition("}")[2]


def blocks(element: Element) -> Iterator[str]:
    """The paragraphs, tables and chart series of a drawing, in order."""
    match tag(element):
        case "p":
            if text := _words(element).strip():
                yield text
        case "tbl":
            rows = element.iterfind("{*}tr")
            yield table((" ".join(blocks(cell)) for cell in row.iterfind("{*}tc")) for row in rows)
        case "ser":
            yield _series(element)
        case "AlternateContent":  # Its children say the same thing in different ways.
            yield from next(filter(None, (list(blocks(child)) for child in element)), [])
        case _:
            for child in element:
                yield from blocks(child)


def _words(element: Element) -> str:
    match tag(element):
        case "t" | "text" if not len(element):
            return element.text or ""
        case "br":
            return "\n"
    words = "".join(map(_words, element))
    style = element.find("{*}rPr[@baseline]")
    lifted = style is not None and not style.attrib["baseline"].startswith(("0", "-"))
    return raised(words) if lifted else words


def _series(series: Element) -> str:
    def points(*holders: str) -> dict[str | None, str]:
        found = (
            (point, holder.findtext(".//{*}formatCode"))
            for name in holders
            for holder in series.iterfind(f"{{*}}{name}")
            for point in holder.iterfind(".//{*}pt")
        )
        joined: dict[str | None, str] = {}
        for point, code in found:  # A category with several levels has a point on each.
            index = point.get("idx")
            shown = point.findtext("{*}v", "")
            if code is not None:
                shown = shown_number(shown, unambiguous(code or GENERAL), from_1904=False)
            joined[index] = f"{shown} {joined.get(index, '')}"
        return joined

    name, labels = series.findtext("{*}tx//{*}v", ""), points("cat", "xVal")
    values = points("val", "yVal")
    return table([name, labels.get(index, ""), value] for index, value in values.items())


def _comments(part: Element) -> Iterator[str]:
    for comment in (*part.iterfind(".//{*}cm"), *part.iterfind(".//{*}comment")):
        words = " ".join(blocks(comment)) or _words(comment)
        cell = comment.get("ref")
        yield f"Comment on {cell}: {words}" if cell else f"Comment: {words}"
