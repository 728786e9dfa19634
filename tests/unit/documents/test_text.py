import os
import pickle
import random
import subprocess
import sys

import pytest

from agency.documents import Unreadable, limits, load_file, read_document

FRENCH = "Le café a coûté 5 € à Zoë.\nL’été dernier, les élèves ont visité le château.\n"
CHINESE = "本季度公司营业收入增长了百分之十二。\n主要来自海外市场的扩张。\n"
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]


def refusal(action, *arguments):
    with pytest.raises(Unreadable) as caught:
        action(*arguments)
    return caught.value.code


@pytest.mark.parametrize(
    ("text", "encoding", "language"),
    [
        *((FRENCH, encoding, "fr") for encoding in [*UNICODE, "cp1252"]),
        (CHINESE, "gbk", "zh"),
        (CHINESE, "utf-16-le", "zh"),
        ("本季度公司營業收入增長了百分之十二。\n", "big5", "zh"),
        ("今期の売上高は前年より増加しました。\n", "shift_jis", "ja"),
    ],
)
def test_encodings_and_line_ends(text, encoding, language):
    document = read_document("A.TXT", text.replace("\n", "\r\n").encode(encoding))
    assert (document.text, document.language, document.warnings) == (text, language, [])


def test_a_stray_byte_does_not_garble_utf8():
    document = read_document("a.txt", CHINESE.encode() + b"\xff" + CHINESE.encode())
    assert document.text == f"{CHINESE}\ufffd{CHINESE}"
    assert "could not be decoded" in document.warnings[0]


def test_nul_is_removed():
    assert read_document("a.txt", f"{FRENCH}\0{FRENCH}".encode()).text == FRENCH * 2


def test_figures_have_no_language():
    assert read_document("a.txt", b"12 34 56").language == ""


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("a.txt", b"", "empty"),
        ("a.pdf", b"", "empty"),
        ("a.md", b"\xef\xbb\xbf \r\n", "empty"),
        ("a.html", b"<html><script>go()</script></html>", "empty"),
        ("a.txt", random.Random(1).randbytes(500), "unsupported_format"),
        ("a.eml", random.Random(1).randbytes(500), "unsupported_format"),
        ("a.txt", b"\xff" * 500, "unsupported_format"),
        ("a.docx", random.Random(1).randbytes(500), "corrupt"),
        ("a.docx", b"PK\x03\x04 cut off", "corrupt"),
        ("a.pdf", b"%PDF-1.7 cut off", "corrupt"),
        (
            "a.xlsx",
            b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
            "password_protected",
        ),
        ("a.msg", b"\xd0\xcf\x11\xe0" + "__substg1.0_".encode("utf-16-le"), "unsupported_format"),
        ("a.html", b"<div>" * (limits.HTML_DEPTH + 1), "too_deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(name, content, code):
    assert refusal(read_document, name, content) == code


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("hint", ["", "sep=,\r\n"])
def test_csv_reads_the_same_with_any_separator(separator, hint):
    saved = f'{hint}Sales,\r\n\r\nname,sum\r\n,\r\n"Ann\r\nLee",3\r\nBo,4'.replace(",", separator)
    text = read_document("a.csv", saved.encode()).text
    assert text == "| Sales |\n| name | sum |\n| Ann Lee | 3 |\n| Bo | 4 |"


def test_a_decimal_comma_is_no_separator():
    assert read_document("a.csv", b"a;1,5\nb;2,5").text == "| a | 1,5 |\n| b | 2,5 |"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_html_keeps_all_that_a_reader_sees(encoding):
    page = (
        "<!DOCTYPE html><title>Café &amp; bar</title><style>p {}</style><nav>Menu</nav>"
        "<h1>Prices</h1><p>A <b>crê</b>pe is <a href=x>cheap</a>,\n10<sup>2</sup>."
        "<aside>Aside</aside>"
        "<ol start=3><li>Tea<li>Milk</ol><table><tr><td><p>a</p><td><td>c</table>"
        f"{'<div>' * 300}Deep"
    )
    document = read_document("download", page.encode(encoding))
    assert document.title == "Café & bar"
    assert document.text == (
        "Menu\n\n# Prices\n\nA crêpe is cheap, 10^2.\n\nAside\n\n"
        "3. Tea\n4. Milk\n| a |  | c |\n\nDeep"
    )


@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        (CHINESE[:18], "gbk", "windows-1252"),
        (CHINESE[:18], "gbk", "big5"),
        (CHINESE[:18], "gbk", "utf-8"),
        (CHINESE[:18], "utf-8", "gbk"),
        ("Привет, это отчёт за квартал", "cp1251", "windows-1252"),
        ("中文", "big5", "big5"),
        ("½", "cp1252", "windows-1252"),
    ],
)
def test_a_charset_label_counts_unless_it_is_plainly_wrong(text, encoding, label):
    page = f'<meta charset="{label}"><p>{text}'
    assert read_document("a.html", page.encode(encoding)).text == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Price: £5", "cp1252"), ("naïve résumé", "cp1252"), ("Dobrý večer", "cp1250")],
)
def test_a_few_words_in_a_code_page(text, encoding):
    assert read_document("a.txt", text.encode(encoding)).text == text


def test_html_values_stay_apart_and_under_their_headings():
    page = (
        b"<table><tr><th rowspan=2>North<th colspan=2>Sales<th>Tax<tr><td>1<td>2<td>3</table>"
        b"<p><del>5</del>6 <input value=typed><input type=hidden value=x>"
        b"<ol type=a><li>One<li value=5>Five</ol>"
    )
    assert read_document("a.html", page).text == (
        "| North | Sales |  | Tax |\n| North | 1 | 2 | 3 |\n\n~~5~~6 typed\n\na. One\ne. Five"
    )


def test_html_clauses_keep_their_numbers_in_a_table_that_frames_the_page():
    clauses = "".join(f"<li>Clause {n}: {'the buyer shall pay. ' * 8}" for n in range(1, 5))
    page = f"<table><tr><td><h2>Terms</h2><tr><td><ol>{clauses}</ol></table>"

    text = read_document("a.html", page.encode()).text

    assert text.startswith("## Terms") and all(f"{n}. Clause {n}:" in text for n in range(1, 5))


def test_a_heading_in_a_cell_moves_no_value_and_a_choice_shows():
    page = (
        b"<table><tr><th><h4>Plan</h4><th>Price<th>Seats<tr><td><h3>Basic</h3><td>10<td>5</table>"
        b"<h2>Fee</h2><select><option>100<option selected>200</select>"
    )
    assert read_document("a.html", page).text == (
        "| Plan | Price | Seats |\n| Basic | 10 | 5 |\n\n## Fee\n\n100 ☒ 200"
    )


def test_a_stray_quote_that_joins_a_csvs_rows_is_named():
    document = read_document("a.csv", b'id,review\n1,"Great\n2,Bad\n3,Fine\n')
    assert "Fine" in document.text and "row 2" in document.warnings[0]


def test_load_file(tmp_path):
    path = tmp_path / "a.txt"
    assert refusal(load_file, path) == "not_found"
    path.write_bytes(b"text")
    assert load_file(path) == b"text"
    os.truncate(path, limits.FILE_BYTES + 1)
    assert refusal(load_file, path) == "too_large"
    os.mkfifo(tmp_path / "pipe")
    assert refusal(load_file, tmp_path / "pipe") == "not_a_file"


def test_a_refusal_survives_pickling():
    error = pickle.loads(pickle.dumps(Unreadable("empty", "No text.")))
    assert (error.code, error.message, str(error)) == ("empty", "No text.", "No text.")


def test_plain_text_loads_no_heavy_library():
    script = (
        "import sys, agency.documents as d; d.read_document('a.txt', b'Words.');"
        "print(*{'xlfmt', 'pypdfium2', 'chardet', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""
