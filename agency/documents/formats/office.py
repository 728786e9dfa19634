"""DOCX, PPTX and XLSX: which one a zip is, and what all three may hold besides their text."""

import posixpath

from agency.documents.document import Extraction, Unreadable
from agency.documents.formats.attachments import Extract, attach
from agency.documents.formats.package import Package
from agency.documents.formats.slides import read_slides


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
    if pictures := sum("/media/" in path and not path.endswith("/") for path in package.paths):
        if not any(part.text.strip() for part in extraction.parts):
            raise Unreadable.no_text_layer()
        extraction.warnings.append(f"pictures were not read ({pictures:,} in all)")
    for path in _embedded_files(package):
        attach(extraction, posixpath.basename(path), package.read(path), extract)
    return extraction


def _embedded_files(package: Package) -> list[str]:
    # A chart's own workbook repeats the figures that the chart gave.
    paths = (
        link.path
        for part in package.paths
        if part.endswith(".xml") and "/charts/" not in part
        for link in package.links(part).values()
        if link.kind in ("package", "oleObject", "aFChunk")
    )
    return list(dict.fromkeys(paths))
