import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from agency.cli import app


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for team in ("diary", "teams/合同", "two words", "d$(touch hacked)"):
        (tmp_path / team).mkdir(parents=True)
        (tmp_path / team / "team.toml").touch()
    (tmp_path / "agency-results/job-270104-9f2c1a").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AGENCY_HOME", str(tmp_path / "home"))


def offered(line, shell="bash"):
    environment = {
        "_AGENCY_COMPLETE": f"complete_{shell}",
        "COMP_WORDS": line,
        "COMP_CWORD": str(line.count(" ")),
        "_TYPER_COMPLETE_ARGS": line,
        "_TYPER_COMPLETE_FISH_ACTION": "get-args",
    }
    return CliRunner().invoke(app, env=environment, prog_name="agency").stdout


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("agency st", "status"),
        ("agency team ro", "rollback"),
        ("agency run --max-c", "--max-cost --max-card-tokens --max-card-cost"),
        ("agency run d", "digest diary"),
        ("agency run t", "teams/合同"),
        ("agency team new mine --from ./teams/", "./teams/合同"),
        ("agency regress a", "add"),
        ("agency regress add di", "digest diary"),
        ("agency regress add diary --om", "--omit"),
        ("agency metrics --every w", "week"),
        ("agency schedule add digest --overlap ", "skip allow"),
        ("agency schedule add digest --tz Europe/Berl", "Europe/Berlin"),
        ("agency wait ", "job-270104-9f2c1a"),
        ("agency inbox approve --job j", "job-270104-9f2c1a"),
        ("agency run digest ", ""),  # So the shell offers paths.
    ],
)
def test_tab_offers_what_fits_and_starts_nothing(line, expected):
    assert offered(line).split() == expected.split()
    assert not Path("home").exists()


def test_zsh_and_fish_get_the_same_teams():
    assert offered("agency run d", "fish").split() == ["digest", "diary"]
    assert offered("agency run d", "zsh").strip() == """_arguments '*: :(("digest"\n"diary"))'"""


def test_the_script_works_in_bash():
    script = """
        eval "$(_AGENCY_COMPLETE=source_bash agency)"
        COMP_WORDS=(agency run ext) COMP_CWORD=2
        _agency_completion agency
        echo "${COMPREPLY[@]}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    told = subprocess.check_output(["bash", "-c", script], env=os.environ | {"PATH": path})

    assert told == b"extract\n"
