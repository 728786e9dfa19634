"""PPTX slides, in the order shown, with their speaker notes."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from agency.documents import limits
from agency.documents.document import Extraction, Part, Unreadable, numbered
from agency.documents.formats.package import Package, blocks

_TITLES = ("title", "ctrTitle")
_NOTE_FURNITURE = ("sldNum", "sldImg", "dt")


def read_slides(package: Package, main: str) -> Extraction:
    paths = [path for _, path in package.listed(main, "{*}sldIdLst/{*}sldId")]
    limits.check_pages(len(paths))
    extraction = Extraction()
    pictured = []
    for number, path in enumerate(paths, 1):
        slide = package.xml(path)
        shown = [*_slide_text(slide), *package.drawn_text(path)]
        if not shown and slide.find(".//{*}blip") is not None:
            pictured.append(number)
        if text := "\n\n".join([*shown, *_notes(package, path)]):
            extraction.parts.append(Part(text, number))
    if pictured and not extraction.parts:
        raise Unreadable.no_text_layer()
    if pictured:
        extraction.left_unread(f"{numbered('slide', pictured)} a picture and no text")
    return extraction


def _slide_text(slide: Element) -> Iterator[str]:
    shapes = slide.findall("{*}cSld/{*}spTree/*")
    titles = [shape for shape in shapes if _placeholder(shape) in _TITLES]
    if title := " ".join(block for shape in titles for block in blocks(shape)):
        yield "## " + " ".join(title.split())
    for shape in shapes:
        if shape not in titles and _placeholder(shape) != "sldNum":
            yield from blocks(shape)


def _notes(package: Package, slide: str) -> Iterator[str]:
    for path in package.linked(slide, "notesSlide"):
        shapes = package.xml(path).iterfind("{*}cSld/{*}spTree/*")
        written = (shape for shape in shapes if _placeholder(shape) not in _NOTE_FURNITURE)
        if notes := "\n\n".join(block for shape in written for block in blocks(shape)):
            yield f"Notes: {notes}"


def _placeholder(shape: Element) -> str | None:
    placeholder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
    return None if placeholder is None else placeholder.get("type")
