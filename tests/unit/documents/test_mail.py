import base64
from email.message import EmailMessage

import pytest

from agency.documents import Unreadable, limits, read_document


def mail(body="The figures are attached.", subject="Résumé 季度"):
    message = EmailMessage()
    message["From"] = "Zoë <zoe@example.com>"
    message["Subject"] = subject
    message.set_content(body)
    return message


def read(message):
    return read_document("message", message.as_bytes())


def test_headers_and_body():
    document = read(mail())
    assert document.title == "Résumé 季度"
    assert document.text == (
        "Subject: Résumé 季度\nFrom: Zoë <zoe@example.com>\n\nThe figures are attached."
    )


def test_raw_headers_and_a_narrow_charset_label():
    raw = (
        "Subject: 季度报告\nContent-Type: text/plain; charset=gb2312\n\n朱镕基介绍了本季度的收入。"
    )
    document = read_document("a.eml", raw.encode("gbk"))
    assert document.text == "Subject: 季度报告\n\n朱镕基介绍了本季度的收入。"


@pytest.mark.parametrize(
    ("plain", "rich"), [("View this online.", "Sales rose by 5%."), ("Sales rose by 5%.", "Hi")]
)
def test_the_fuller_version_of_the_body_is_read(plain, rich):
    message = mail(plain)
    message.add_alternative(f"<p>{rich}</p>", subtype="html")
    assert read(message).text.count("Sales rose by 5%.") == 1


def test_labels_and_wrappings_that_mail_programs_use():
    subject = base64.b64encode("朱镕基".encode("gbk")).decode()
    message = mail(subject="SUBJECT")
    message.add_attachment("中文", charset="big5", cte="base64", filename="a.txt")
    message.add_attachment(b"Subject: Inner\n\nInner body", "application", "wrapped")
    raw = message.as_string().replace("application/wrapped", "message/rfc822")
    document = read_document("a.eml", raw.replace("SUBJECT", f"=?gb2312?B?{subject}?=").encode())
    assert document.title == "朱镕基"
    assert document.text.endswith("a.txt\n\n中文\n\n\nSubject: Inner\n\nInner body")


def test_attachments_are_read_or_named():
    message = mail()
    message.add_attachment(b"a;b\n1;2", "text", "csv", filename="sums.csv")
    message.add_attachment(mail("The older note.", "Older"))
    message.add_attachment(bytes(range(256)), "application", "octet-stream", filename="x.bin")
    document = read(message)
    assert document.quote(document.headings[0]) == "## Attachment: sums.csv\n\n| a | b |\n| 1 | 2 |"
    assert "Subject: Older" in document.text
    assert "The older note." in document.text
    assert document.warnings == ["attachment x.bin was not read (unsupported_format)"]
    assert document.incomplete


@pytest.mark.parametrize(("cid", "incomplete"), [("<logo>", False), (None, True)])
def test_a_logo_needs_no_human_but_an_attached_picture_does(cid, incomplete):
    message = mail()
    message.add_attachment(b"\x89PNG", "image", "png", filename="a.png", cid=cid)
    assert read(message).incomplete is incomplete


@pytest.mark.parametrize("depth", [limits.MIME_DEPTH + 1, 5000])
def test_mail_in_mail_has_a_limit(depth):
    with pytest.raises(Unreadable) as caught:
        read_document("a.eml", b"Content-Type: message/rfc822\n\n" * depth + b"\nText")
    assert caught.value.code == "too_deep"
