"""Image files, which are read as scans."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from PIL import Image, ImageOps, UnidentifiedImageError

from agency import cores
from agency.documents import limits
from agency.documents.document import Extraction, Unreadable, numbered
from agency.documents.ocr import read_page

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")
_SUBFILE_TYPE = 254
"""The TIFF tag whose lowest bit marks a thumbnail."""


def read_image(content: bytes) -> Extraction:
    extraction = Extraction(may_open_with_title=False)
    unread = []
    pages = zip(_pages(content), count(1))
    scans = cores.side_by_side(lambda page: read_page(*page), pages)
    for number, (part, blank) in enumerate(scans, 1):
        if part:
            extraction.parts.append(part)
        elif not blank:
            unread.append(number)
    if not extraction.parts:
        raise Unreadable.unreadable_scan()
    if unread:
        extraction.left_unread(f"{numbered('page', unread)} no readable text")
    return extraction


def _pages(content: bytes) -> Iterator[Image.Image]:
    with _refusing_damage():
        file = Image.open(io.BytesIO(content), formats=_FORMATS)
        frames = _page_frames(file)
    for frame in frames:
        with _refusing_damage():
            file.seek(frame)
            page = _grey(ImageOps.exif_transpose(file))
        yield page


def _page_frames(file: Image.Image) -> list[int]:
    """Only a TIFF's frames are pages. In other formats they are previews or an animation."""
    frames: list[int] = []
    for frame in range(limits.PAGES if file.format == "TIFF" else 1):
        try:
            file.seek(frame)
        except EOFError:
            break
        if file.width * file.height > limits.PICTURE_PIXELS or max(file.size) > limits.PICTURE_SIDE:
            raise limits.too_many_pixels()
        if not frame or not file.getexif().get(_SUBFILE_TYPE, 0) & 1:
            frames.append(frame)
        limits.check_scanned_pages(len(frames))
    return frames


def _grey(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I;16"):  # Converting would clip these, not scale them.
        return picture.convert("I").point(lambda value: value / 256).convert("L")
    if picture.has_transparency_data:
        picture = picture.convert("RGBA")
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    return picture.convert("L")


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Image.DecompressionBombError:
        raise limits.too_many_pixels() from None
    except UnidentifiedImageError:
        raise Unreadable.corrupt("the picture cannot be opened") from None
    except (OSError, SyntaxError, TypeError, ValueError) as error:
        raise Unreadable.corrupt(str(error)) from None
