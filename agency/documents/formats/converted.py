"""The formats that xberg converts: DOCX, XLSX and Outlook messages."""

import asyncio
import atexit
import re
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import orjson
import xberg

from agency.documents import limits
from agency.documents.document import Extraction, Part, Unreadable, numbered
from agency.documents.formats.package import Package
from agency.documents.formats.tables import table

_OFFICE = "application/vnd.openxmlformats-officedocument."
_NO_CAP = 2**40
# Its defaults drop headers, footers and repeated text, and refuse a sheet of 100,000 cells.
_CONFIG = xberg.ExtractionConfig(
    use_cache=False,
    disable_ocr=True,
    enable_quality_processing=False,
    content_filter=xberg.ContentFilterConfig(
        include_headers=True,
        include_footers=True,
        include_footnotes=True,
        include_watermarks=True,
        strip_repeating_text=False,
    ),
    security_limits=xberg.SecurityLimits(
        max_archive_size=limits.UNPACKED_BYTES,
        max_content_size=limits.UNPACKED_BYTES,
        max_entity_length=limits.UNPACKED_BYTES,
        max_compression_ratio=_NO_CAP,
        max_iterations=_NO_CAP,
        max_table_cells=_NO_CAP,
    ),
)
# Embedded files are read by our own readers.
_WORD = replace(_CONFIG, include_document_structure=True, max_archive_depth=0)
_SHEETS = replace(_CONFIG, pages=xberg.PageConfig(extract_pages=True), max_archive_depth=0)

# The thread that delivers xberg's result aborts the process if Python shuts down under it.
atexit.register(time.sleep, 0.1)

_COMMENT_MARK = re.compile(r"\[cmt:\d+\]")
_CELL_EMPHASIS = re.compile(r"(\*{1,3})(?=\S)([^*]{1,2000})(?<=\S)\1|</?u>")
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")


def read_word(content: bytes, package: Package, main: str) -> Extraction:
    document = _convert(content, _OFFICE + "wordprocessingml.document", _WORD)
    body: list[str] = []
    margins: dict[str, None] = {}
    for node in document.document.nodes if document.document else []:
        text = _node_text(orjson.loads(str(node.content)))
        if str(node.content_layer) in ("header", "footer"):
            margins[text] = None  # Each section repeats them.
        else:
            body.append(text)
    drawn = (text for text in package.drawn_text(main) if not text.startswith("Comment: "))
    text = "\n\n".join(filter(str.strip, [*body, *drawn, *margins]))
    return _with_warnings(Extraction([Part(_COMMENT_MARK.sub("", text))]), document)


def read_sheets(content: bytes, package: Package, main: str) -> Extraction:
    document = _convert(content, _OFFICE + "spreadsheetml.sheet", _SHEETS)
    links = package.links(main)
    paths = {
        sheet.get("name"): links[value].path
        for sheet in package.xml(main).iterfind("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id") and value in links
    }
    cells = {page.sheet_name: page.tables for page in document.pages or []}
    extraction = Extraction(may_open_with_title=False)
    for name, path in paths.items():
        texts = [*(table(each.cells) for each in cells.get(name, [])), *package.drawn_text(path)]
        if any(texts):
            extraction.parts.append(Part("\n\n".join([f"## {name}", *filter(None, texts)])))
        if _has_uncalculated_formulas(package.read(path)):
            extraction.warnings.append(f"sheet {name} has formulas with no saved value")
    return _with_warnings(extraction, document)


def read_msg(content: bytes) -> Extraction:
    document = _convert(content, "application/vnd.ms-outlook", _CONFIG)
    extraction = Extraction([Part(document.content)], document.metadata.subject, False)
    mail = document.metadata.format and document.metadata.format.email
    read = {child.path for child in document.children or [] if child.result.content.strip()}
    for name in mail.attachments if mail else []:
        if re.fullmatch(r"image\d+\.\w+", name):  # Outlook's name for a picture in the body.
            extraction.warnings.append(f"picture {name} was not read")
        elif name not in read:
            extraction.left_unread(f"attachment {name} was not read")
    for child in document.children or []:
        pdf = child.result.metadata.format and child.result.metadata.format.pdf
        if pdf and pdf.scanned_pages:
            pages = numbered("page", pdf.scanned_pages)
            extraction.left_unread(f"attachment {child.path}: {pages} been scanned")
    return extraction


def _convert(content: bytes, kind: str, config: xberg.ExtractionConfig) -> xberg.ExtractedDocument:
    source = xberg.ExtractInput(kind="bytes", bytes=content, mime_type=kind)
    # xberg is asynchronous only, and the caller's thread may be running a loop already.
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(asyncio.run, xberg.extract(source, config)).result().results[0]
        except (RuntimeError, ValueError, OSError) as error:
            raise Unreadable.corrupt(str(error)) from None


def _with_warnings(extraction: Extraction, document: xberg.ExtractedDocument) -> Extraction:
    for warning in document.processing_warnings:
        extraction.left_unread(warning.message)
    return extraction


def _has_uncalculated_formulas(sheet: bytes) -> bool:
    # A formula whose value is the empty string is typed as one.
    return any(
        b't="str"' not in sheet[sheet.rfind(b"<c ", 0, found.start()) : found.start()]
        for found in _UNCALCULATED.finditer(sheet)
    )


def _node_text(node: dict[str, Any]) -> str:
    text: str = node.get("text") or ""
    match node["node_type"]:
        case "title" | "heading" if text.strip():
            return f"{'#' * min(node.get('level', 1), 6)} {' '.join(text.split())}"
        case "list_item" if text.strip():
            return f"- {text}"
        case "footnote" | "comment" if text.strip():
            return f"{node['node_type'].title()}: {text}"
        case "table":
            rows: dict[int, list[str]] = {}
            for cell in node["grid"]["cells"]:
                rows.setdefault(cell["row"], []).append(_CELL_EMPHASIS.sub(r"\2", cell["content"]))
            return table(rows.values())
        case _:
            return text
