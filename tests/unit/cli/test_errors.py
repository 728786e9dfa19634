import tempfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from agency.cli import app
from agency.cli.errors import explain
from agency.errors import AgencyError

KEY = "sk-a-key-that-must-not-be-told"


def test_an_unexpected_fault_is_one_line_and_its_file_holds_no_key(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("AGENCY_API_KEY", KEY)
    with pytest.raises(RuntimeError) as raised:
        raise RuntimeError(f"{KEY} was refused\nand more")

    message = explain(raised.value)

    details = Path(message.split()[-1]).read_text()
    assert "RuntimeError" in message and "\n" not in message
    assert "Traceback" in details and "and more" in details
    assert KEY not in message + details


def test_a_path_that_the_system_refuses_is_named():
    with pytest.raises(OSError) as raised:
        Path("x" * 300).stat()

    assert f"{'x' * 300}: File name too long" in explain(raised.value)


def test_a_working_folder_that_is_gone_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tmp_path.rmdir()
    with pytest.raises(OSError) as raised:
        Path("a.txt").absolute()

    assert "working folder" in explain(raised.value)


@pytest.mark.parametrize("words", [["status", ""], ["export", "job-1", "--out", ""]])
def test_an_empty_argument_is_refused(words):
    with pytest.raises(AgencyError, match="is empty"):
        CliRunner().invoke(app, words, catch_exceptions=False)
