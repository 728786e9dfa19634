"""E-mail: its headers, its body and its attachments."""

import base64
import codecs
import email
import email.policy
import re
from contextlib import suppress
from email.message import Message

from agency.documents import limits
from agency.documents.decoding import decode
from agency.documents.document import Extraction, Part, Unreadable
from agency.documents.formats.attachments import LARGEST_LOGO_BYTES, Extract, attach
from agency.documents.formats.html import read_html
from agency.documents.formats.sniffing import format_of

_HEADERS = ("Subject", "From", "To", "Cc", "Bcc", "Date")
_SIGNATURES = ("pkcs7-signature", "pgp-signature")
_NARROW_LABEL = re.compile(r"(?<==\?)gb2312(?=\?)", re.I)
"""Mail programs put this label on all of GBK."""


def read_mail(content: bytes, extract: Extract) -> Extraction:
    mail = Extraction(may_open_with_title=False)
    if content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = decode(content, mail).encode()
    try:
        message = email.message_from_bytes(content.lstrip())
    except RecursionError:
        raise limits.too_deep(limits.MIME_DEPTH, "The mail's parts") from None
    _add_message(mail, message, extract, depth=0)
    return mail


def _add_message(mail: Extraction, message: Message, extract: Extract, depth: int) -> None:
    headers = [
        (name.title(), _header_text(mail, value, message.get_content_charset()))
        for name, value in message.raw_items()
        if name.title() in _HEADERS
    ]
    headers.sort(key=lambda header: _HEADERS.index(header[0]))
    if depth == 0:
        mail.title = dict(headers).get("Subject")
    lines = "\n".join(f"{name}: {value}" for name, value in headers if value)
    mail.parts.append(Part(lines, markup=False))
    _add_part(mail, message, extract, depth)


def _add_part(mail: Extraction, part: Message, extract: Extract, depth: int) -> None:
    limits.check_depth(depth, limits.MIME_DEPTH, "The mail's parts")
    payload = part.get_payload()
    if not isinstance(payload, list):
        _add_leaf(mail, part, extract)
        return
    children = [child for child in payload if isinstance(child, Message)]
    if part.get_content_type() == "multipart/alternative":
        children = _without_repeats(children)
    in_base64 = str(part["Content-Transfer-Encoding"]).lower() == "base64"
    for child in children:
        if part.get_content_type() == "message/rfc822":
            _add_message(mail, _unwrapped(child) if in_base64 else child, extract, depth + 1)
        else:
            _add_part(mail, child, extract, depth + 1)


def _unwrapped(message: Message) -> Message:
    """An attached mail that was sent in base64, which the parser takes for a bare body."""
    if not message.keys():
        with suppress(ValueError):
            return email.message_from_bytes(base64.b64decode(_content(message)))
    return message


def _without_repeats(versions: list[Message]) -> list[Message]:
    """One version of the body: the rich one, since the plain one may only say to view that."""
    plain = [version for version in versions if version.get_content_type() == "text/plain"]
    others = [version for version in versions if version not in plain]
    rich_length = sum(
        len(text.text)
        for version in others
        for leaf in version.walk()
        if leaf.get_content_type() == "text/html"
        for text in _body(leaf).parts
    )
    # Links written out make a plain version longer, but rarely by this much.
    plain_length = sum(len(text.text) for version in plain for text in _body(version).parts)
    return others if rich_length > plain_length / 2 else versions


def _add_leaf(mail: Extraction, part: Message, extract: Extract) -> None:
    kind, content = part.get_content_type(), _content(part)
    name = _header_text(mail, part.get_filename() or "", None)
    if not content.strip() or kind.endswith(_SIGNATURES):
        return
    if kind.startswith("image/"):
        shown = part["Content-ID"] or part.get_content_disposition() == "inline"
        logo = bool(shown) and len(content) <= LARGEST_LOGO_BYTES
        if logo or format_of(name, content) != "image":
            mail.warnings.append(f"picture {name or kind} was not read")
            mail.incomplete |= not logo
        else:
            attach(mail, name or kind, content, extract)
    elif name or not kind.startswith(("text/", "multipart/")):
        if kind.startswith("text/") and format_of(name, content) in ("text", "csv", "html"):
            with suppress(Unreadable):  # Attaching it names the cause.
                content = decode(content, mail, part.get_content_charset()).encode()
        attach(mail, name or kind, content, extract)
    else:
        body = _body(part)
        mail.parts += body.parts
        mail.warnings += body.warnings
        mail.incomplete |= body.incomplete


def _body(part: Message) -> Extraction:
    if part.get_content_type() == "text/html":
        return read_html(_content(part), part.get_content_charset())
    body = Extraction()
    body.parts.append(Part(decode(_content(part), body, part.get_content_charset()).strip()))
    return body


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _header_text(mail: Extraction, raw: str, charset: str | None) -> str:
    """A header's words, whether they were sent as RFC 2047 asks or as raw bytes."""
    try:
        text = decode(raw.encode("utf-8", "surrogateescape"), mail, charset)
    except Unreadable:
        text = raw
    text = _NARROW_LABEL.sub("gb18030", text)
    # Read as unstructured text: the address parser drops what it cannot make sense of.
    return " ".join(str(email.policy.default.header_factory("Subject", text)).split())
