import pytest

from agency.drafts import drafted


def test_a_file_is_replaced_only_once_its_draft_is_whole(tmp_path):
    file = tmp_path / "results.csv"
    file.write_text("old")

    with drafted(file, mode=0o600) as draft:
        draft.write_text("new")
        assert file.read_text() == "old"

    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new", 0o600)
    assert list(tmp_path.iterdir()) == [file]


def test_an_interrupted_draft_leaves_the_folder_as_it_was(tmp_path):
    file = tmp_path / "results.csv"
    file.write_text("old")

    with pytest.raises(KeyboardInterrupt), drafted(file) as draft:
        draft.write_text("ne")
        raise KeyboardInterrupt

    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "old")
