import json
import os
import shlex
import subprocess
import sys
from dataclasses import fields, replace
from types import SimpleNamespace

import pytest

from agency.cli import output
from agency.cli.following import progress
from agency.cli.reports.parts import table
from agency.store.summaries import Summary
from agency.terminal import say

AGENCY = shlex.join([sys.executable, "-P", "-m", "agency"])
HOSTILE = "a\x1b]0;title\x07b\x9b2Jc\rd\u202ee"


@pytest.fixture
def shell(tmp_path):
    def run(line):
        return subprocess.run(
            ["bash", "-o", "pipefail", "-c", line.replace("AGENCY", AGENCY)],
            cwd=tmp_path,
            env=os.environ | {"AGENCY_HOME": str(tmp_path / "home")},
            capture_output=True,
            encoding="utf-8",
        )

    return run


def test_chinese_survives_the_c_locale_and_head_makes_no_noise(shell, tmp_path):
    (tmp_path / "报告.txt").write_text("屋顶漏水。\n\n" * 50_000, "utf-8")

    ran = shell("LC_ALL=C AGENCY read 报告.txt | head -1")

    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "屋顶漏水。\n", "")


def test_closed_streams_do_no_harm(shell):
    ran = shell("AGENCY --version >&- 2>&- && AGENCY account add mei <&-")

    assert (ran.returncode, "No password came" in ran.stderr) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="It needs /dev/full.")
def test_a_full_disk_is_told_once(shell):
    ran = shell("AGENCY --version > /dev/full")

    assert (ran.returncode, ran.stderr.count("\n")) == (2, 1)
    assert "No space left" in ran.stderr


def test_control_characters_are_replaced_in_text_and_escaped_in_json(capsys):
    say(HOSTILE)
    output.show_json([HOSTILE])

    as_json, as_text = capsys.readouterr()
    assert as_json.strip().isprintable() and as_text.strip().isprintable()
    assert json.loads(as_json) == [HOSTILE]


def test_tables_line_up_chinese_names():
    assert list(table([("合同", "a"), ("digest", "b")])) == ["合同    a", "digest  b"]


def test_a_log_gets_a_line_of_progress_for_a_change_and_seldom_otherwise(monkeypatch, capsys):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now, strftime=lambda _: "12:00")
    monkeypatch.setattr(progress, "time", clock)
    job = Summary(**{each.name: 0 for each in fields(Summary)} | {"inputs": 4})

    with progress.Progress(job) as shown:
        for clock.now in range(400):
            shown.update(replace(job, calls=1 if clock.now < 60 else 2), None)

    assert capsys.readouterr().err.splitlines() == [
        "0 of 4 done; 1 calls, 0 tokens",
        "0 of 4 done; 2 calls, 0 tokens",
        "0 of 4 done; 2 calls, 0 tokens; no change by 12:00",
    ]
