import os

from fpdf import FPDF

from tests.support.reading import ROOF, assert_cited, note
from tests.support.scans import picture, saved


def pdf(*pages, password=None):
    document = FPDF()
    if password:
        document.set_encryption(owner_password=password, user_password=password)
    document.set_font("helvetica")
    for text in pages:
        document.add_page()
        document.cell(text=text)
    return bytes(document.output())


def test_each_bad_file_fails_alone_with_its_cause(user):
    files = {
        "-dash [1] 100%.txt": (ROOF, None),
        os.fsdecode(b"caf\xe9.txt"): (ROOF, None),
        "corrupt.pdf": (b"%PDF-1.7\nnot really", "corrupt"),
        "empty.txt": ("", "empty"),
        "line\nbreak\x1b[2J.txt": (ROOF, None),
        "locked.pdf": (pdf(ROOF, password="secret"), "password_protected"),
        "sub/a.pdf": (pdf("The walls are sound.", ROOF), None),
        "sub/a.txt": ("Windows line ends.\r\n\r\nAnd 😀 beyond the basic plane.\r\n", None),
        "长" * 83 + ".txt": (ROOF, None),
    }
    for name, (content, _) in files.items():
        user.write(f"in/{name}", content)
    (user.folder / "in/m-link.txt").symlink_to("gone.txt")

    ran = user.run("in")

    results = ran.results
    codes = [code for _, code in files.values()]
    codes.insert(6, "not_found")
    assert [each["error"] and each["error"]["code"] for each in results] == codes
    assert [each["status"] for each in results] == ["failed" if c else "done" for c in codes]
    assert (ran.status, ran.json["done"], ran.json["failed"]) == (1, 6, 4)
    assert len(list(ran.out.rglob("*.md"))) == 6
    assert "needs a password" in ran.stderr
    assert "\x1b" not in ran.stderr
    assert results[7]["citations"][-1]["page"] == 2
    assert "(p. 2)" in note(ran, "sub/a.pdf")
    assert_cited(user, results[7])
    assert_cited(user, results[8])


def test_a_scans_quotes_are_what_read_prints(user):
    user.write("in/scan.png", saved(picture(ROOF)))

    [result] = user.run("in").results

    assert result["status"] == "done"
    assert result["citations"][0]["quote"] == ROOF
    assert_cited(user, result)


def test_read_gives_the_cause_for_a_file_that_it_cannot_read(user):
    ran = user.agency("read", user.write("locked.pdf", pdf(ROOF, password="secret")))

    assert (ran.status, ran.stdout) == (1, "")
    assert "password_protected" in ran.stderr


def test_no_command_writes_a_result_over_an_input(user):
    user.write("in/a.txt", ROOF)
    user.write("in/a.txt.md", "My own notes.")

    refused = [user.run("in", "--out", "in")]
    refused.append(user.agency("export", user.run("in").job, "--out", "in"))

    assert [(ran.status, "overwrite" in ran.stderr) for ran in refused] == [(2, True)] * 2
    assert (user.folder / "in/a.txt.md").read_text() == "My own notes."
