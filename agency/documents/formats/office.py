"""DOCX, PPTX and XLSX: which one a zip is, and what all three may hold besides their text."""

import posixpath

from agency.documents.document import Extraction, Unreadable
from agency.documents.formats.attachments import LARGEST_LOGO_BYTES, Extract, attach
from agency.documents.formats.package import Package
from agency.documents.formats.slides import read_slides

_CAPTION_CHARACTERS = 80
"""With less text than this for each large picture, the pictures are probably scans."""


def read_office(content: bytes, extract: Extract) -> Extraction:
    package = Package(content)
    roots = (link.path for link in package.links("").values() if link.kind == "officeDocument")
    main = next(roots, "")
    if main.startswith("ppt/"):
        extraction = read_slides(package, main)
    elif main.startswith("word/"):
        from agency.documents.formats.converted import read_word

        extraction = read_word(content, package, main)
    elif main == "xl/workbook.xml":
        from agency.documents.formats.converted import read_sheets

        extraction = read_sheets(content, package, main)
    else:
        raise Unreadable.unsupported()
    for path in _embedded_files(package):
        attach(extraction, posixpath.basename(path), package.read(path), extract)
    _note_pictures(package, extraction)
    return extraction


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
