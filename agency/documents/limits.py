"""The limits on one file. docs/documents.md states them."""

from agency.documents.document import Unreadable

MEGABYTE = 2**20

FILE_BYTES = 200 * MEGABYTE
UNPACKED_BYTES = 1024 * MEGABYTE
TEXT_CHARACTERS = 100_000_000
PAGES = 10_000
SCANNED_PAGES = 500
PICTURE_PIXELS = 100_000_000
PICTURE_SIDE = 32_000
HTML_DEPTH = 2000
MIME_DEPTH = 50
JSON_DEPTH = 50
ATTACHMENT_DEPTH = 10
READING_SECONDS = 300
READER_MEMORY_BYTES = 4096 * MEGABYTE


def check_file_size(size: int) -> None:
    if size > FILE_BYTES:
        raise too_large(f"The file is larger than {FILE_BYTES // MEGABYTE} MB")


def check_pages(count: int) -> None:
    if count > PAGES:
        raise Unreadable(
            "too_many_pages",
            f"The file has {count:,} pages and the limit is {PAGES:,}. Split it into parts.",
        )


def check_scanned_pages(count: int) -> None:
    if count > SCANNED_PAGES:
        raise Unreadable(
            "too_many_pages",
            f"More than {SCANNED_PAGES:,} pages need OCR, which is the limit. Split it into parts.",
        )


def too_many_pixels() -> Unreadable:
    return Unreadable(
        "too_large",
        f"The picture is over the limit of {PICTURE_PIXELS:,} pixels, or {PICTURE_SIDE:,} a side. "
        "Save it at a lower resolution.",
    )


def too_slow(seconds: float) -> Unreadable:
    return Unreadable(
        "reader_timeout", f"Reading took more than {seconds:g} seconds. Split the file into parts."
    )


def too_large(cause: str) -> Unreadable:
    return Unreadable("too_large", f"{cause}, which is the limit. Split it into parts.")


def check_depth(depth: int, limit: int, things: str) -> None:
    if depth > limit:
        raise too_deep(limit, things)


def too_deep(limit: int, things: str) -> Unreadable:
    return Unreadable(
        "too_deep", f"{things} nest more than {limit:,} deep. Save the content as a simpler file."
    )
