import os
from pathlib import Path

import pytest

from agency.errors import AgencyError
from agency.jobs.output.destination import check_no_input_is_overwritten, check_writable, note_path
from agency.jobs.submitting.files import list_files
from agency.store.jobs import Folders


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def listed(*given, out=None):
    return [file.name for file in list_files(given, out and Path(out))]


def test_files_come_in_the_order_given_and_once_each():
    make("z.txt", "d/b.txt", "d/a/c.txt", "d/[1].txt")

    assert listed("z.txt", "d/[1].txt", "d", "./z.txt", "d/*.txt") == [
        "z.txt",
        "d/[1].txt",
        "d/a/c.txt",
        "d/b.txt",
    ]


def test_clutter_is_passed_over_unless_it_is_named():
    make("d/a.txt", "d/.hidden", "d/~$a.docx", "d/Thumbs.db", "d/.git/config")

    assert listed("d") == listed("d/*") == ["d/a.txt"]
    assert listed("d/.hidden") == ["d/.hidden"]


@pytest.mark.parametrize("pattern", [".", "*", "**/*.md", "**"])
def test_earlier_results_are_not_taken_for_inputs(pattern):
    make("a.md", "agency-results/job/a.md.md", "notes/a.md.md")

    assert [Path(name).name for name in listed(pattern, out="notes")] == ["a.md"]
    assert listed("notes/*.md", out="notes") == ["notes/a.md.md"]


def test_a_link_that_leads_back_is_not_followed():
    make("d/a.txt")
    Path("d/loop").symlink_to(Path("d").absolute())

    assert listed("d") == ["d/a.txt"]


@pytest.mark.parametrize("pattern", ["d", "d/*", "d/**/*.txt"])
def test_a_link_out_of_what_was_named_is_left_out_with_a_warning(pattern, caplog):
    make("d/a.txt", "d2/secret.txt")
    Path("d/inner.txt").symlink_to("a.txt")
    Path("d/file.txt").symlink_to("../d2/secret.txt")
    Path("d/folder").symlink_to("../d2")

    assert listed(pattern) == ["d/a.txt", "d/inner.txt"]
    assert "'d/file.txt' is left out" in caplog.text and "'d/folder" in caplog.text
    assert "d/file.txt" in listed(pattern, "d2")
    assert listed("d/file.txt", "d/folder") == ["d/file.txt", "d/folder/secret.txt"]


def test_a_name_that_is_not_utf8_keeps_its_real_path():
    make(os.fsdecode(b"caf\xe9.txt"))

    [file] = list_files(["."])

    assert file.name == "./caf\N{REPLACEMENT CHARACTER}.txt"
    assert file.path.exists()


def test_an_empty_folder_matters_only_if_there_is_nothing_else():
    make("a.txt")
    Path("empty").mkdir()

    assert listed("empty", "a.txt") == ["a.txt"]
    for given, told in (([], "at least one"), (["empty"], "no files"), (["a.txt", "b*"], "b\\*")):
        with pytest.raises(AgencyError, match=told):
            list_files(given)


def test_every_input_has_a_note_of_its_own_with_a_name_that_fits():
    names = ["a.pdf", "a.docx", "sub/a.pdf", "长" * 83 + "1.txt", "长" * 83 + "2.txt"]

    notes = {note_path(Folders(Path("/in"), Path("/out")), Path("/in", name)) for name in names}

    assert len(notes) == len(names)
    assert all(len(os.fsencode(note.name)) <= 255 for note in notes)


@pytest.mark.parametrize("other", ["a.txt.md", "results.jsonl"])
def test_a_result_may_not_overwrite_an_input(tmp_path, other):
    with pytest.raises(AgencyError, match=other):
        check_no_input_is_overwritten(
            Folders(tmp_path, tmp_path), [tmp_path / "a.txt", tmp_path / other]
        )


@pytest.mark.parametrize("target", ["out", "nothing"])
def test_a_link_that_leads_nowhere_is_refused_as_the_results_folder(tmp_path, target):
    (tmp_path / "out").symlink_to(target)

    with pytest.raises(AgencyError, match="not a folder open to you"):
        check_writable(tmp_path / "out")
