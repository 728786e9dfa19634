"""DOCX, PPTX and XLSX: which one a zip is, and what all three may hold besides their text."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager

from agency.documents.document import Extraction, Unreadable
from agency.documents.formats.attachments import LARGEST_LOGO_BYTES, Extract, attach
from agency.documents.formats.package import Package
from agency.documents.formats.sheets import Sheet, read_sheets, sheets
from agency.documents.formats.slides import read_slides
from agency.documents.formats.word import read_word

_CAPTION_CHARACTERS = 80
"""With less text than this for each large picture, the pictures are probably scans."""


def read_office(content: bytes, extract: Extract) -> Extraction:
    package = Package(content)
    with _refusing_damage():
        extraction = _read_main_part(package)
    for path in _embedded_files(package):
        attach(extraction, posixpath.basename(path), package.read(path), extract)
    _note_pictures(package, extraction)
    return extraction


def read_workbook(content: bytes) -> list[Sheet] | None:
    """The sheets, or None if the zip is no XLSX file."""
    package = Package(content)
    with _refusing_damage():
        main = next(filter(_is_workbook, package.linked("", "officeDocument")), None)
        return list(sheets(package, main)) if main else None


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError) as error:
        raise Unreadable.corrupt(f"it holds a bad number or reference ({error})") from None


def _is_workbook(main: str) -> bool:
    return main.startswith("xl/") and main.endswith(".xml")


def _read_main_part(package: Package) -> Extraction:
    for main in package.linked("", "officeDocument"):
        if main.startswith("ppt/"):
            return read_slides(package, main)
        if main.startswith("word/"):
            return read_word(package, main)
        if _is_workbook(main):
            return read_sheets(package, main)
    raise Unreadable.unsupported()


def _note_pictures(package: Package, extraction: Extraction) -> None:
    sizes = [size for path, size in package.sizes.items() if "/media/" in path and size]
    if not sizes:
        return
    characters = sum(len(part.text.strip()) for part in extraction.parts)
    if not characters:
        raise Unreadable.no_text_layer()
    extraction.warnings.append(f"pictures were not read ({len(sizes):,} in all)")
    large = sum(size > LARGEST_LOGO_BYTES for size in sizes)
    extraction.incomplete |= characters < large * _CAPTION_CHARACTERS


def _embedded_files(package: Package) -> list[str]:
    # A chart's own workbook repeats the figures that the chart gave.
    paths = (
        link.path
        for part in package.sizes
        if part.endswith(".xml") and "/charts/" not in part
        for link in package.links(part).values()
        if link.kind in ("package", "oleObject", "aFChunk")
    )
    return list(dict.fromkeys(paths))
