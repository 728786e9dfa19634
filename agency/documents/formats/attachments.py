"""Files within files."""

from collections.abc import Callable

from agency.documents.document import Extraction, Part, Unreadable

Extract = Callable[[str, bytes], Extraction]

LARGEST_LOGO_BYTES = 100_000
"""A larger picture may well be a scan or a screenshot."""


def attach(into: Extraction, name: str, content: bytes, extract: Extract) -> None:
    """Add an attachment's text under a heading, or say why it was not read."""
    try:
        attached = extract(name, content)
    except Unreadable as error:
        if error.code == "too_deep":
            raise
        into.left_unread(f"attachment {name} was not read ({error.code})")
        return
    text = "\n\n".join(part.text for part in attached.parts)
    markup = all(part.markup for part in attached.parts)
    heading = f"## Attachment: {' '.join(name.split())}"
    into.parts.append(Part(f"{heading}\n\n{text}", markup=markup, opens_section=True))
    into.warnings += [f"attachment {name}: {warning}" for warning in attached.warnings]
    into.incomplete |= attached.incomplete
