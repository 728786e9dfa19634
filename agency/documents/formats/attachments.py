"""Files within files."""

from collections.abc import Callable

from agency.documents.decoding import clean
from agency.documents.document import Extraction, Part, Unreadable

Extract = Callable[[str, bytes], Extraction]

LARGEST_LOGO_BYTES = 100_000
"""A larger picture may well be a scan or a screenshot."""
_FAIL_THE_WHOLE = ("too_deep", "ocr_unavailable", "reader_timeout", "reader_crashed")
"""Going on without the attachment would give a text that the next read does not."""


def attach(into: Extraction, name: str, content: bytes, extract: Extract) -> None:
    """Add an attachment's text under a heading, or say why it was not read."""
    try:
        attached = extract(name, content)
    except Unreadable as error:
        if error.code in _FAIL_THE_WHOLE:
            raise
        into.left_unread(f"attachment {name} was not read ({error.code})")
        return
    texts = [clean(f"## Attachment: {' '.join(name.split())}")]
    unsure: list[tuple[int, int]] = []
    offset = 0
    for part in attached.parts:
        offset += len(texts[-1]) + len("\n\n")
        unsure += [(offset + start, offset + end) for start, end in part.unsure]
        texts.append(clean(part.text))
    markup = all(part.markup for part in attached.parts)
    text = "\n\n".join(texts)
    into.parts.append(Part(text, markup=markup, opens_section=True, unsure=tuple(unsure)))
    into.warnings += [f"attachment {name}: {warning}" for warning in attached.warnings]
    into.incomplete |= attached.incomplete
