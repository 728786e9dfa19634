"""What generated code cannot do. Every target here is the test's own."""

import socket

import pytest

from agency.errors import AgencyError
from agency.flow.software.work import WHOLE_RUN
from agency.teams.workspace import Workspace
from agency.workspace import sandbox, testing
from agency.workspace.repository import Repository
from agency.workspace.snapshot import snapshot

EMPTY = Repository("empty", snapshot(None))


def python(code, **limits):
    return sandbox.run(Workspace(**limits), {}, ["python", "-c", code])


def test_it_has_no_network_no_keys_and_none_of_the_users_files(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENCY_API_KEY", "sk-secret")
    (tmp_path / "diary.txt").write_text("Dear diary")
    with socket.create_server(("127.0.0.1", 0)) as server:
        reached = python(f"import socket; socket.create_connection({server.getsockname()})")
    seen = sandbox.run(Workspace(), {}, ["sh", "-c", f"env; cat /proc/*/environ {tmp_path}/*"])
    changed = python("import sys; open(sys.prefix + '/planted', 'w')")

    assert "ConnectionRefusedError" in reached.output
    assert "PATH=" in seen.output and "sk-secret" not in seen.output and "Dear" not in seen.output
    assert "Read-only file system" in changed.output


def test_time_and_output_are_limited():
    assert python("import time; time.sleep(60)", seconds=0.3).limit == "0.3 s"
    assert python("while True: print('x' * 999)", output_mb=1).limit == "1 MB of output"


def test_memory_is_limited_for_each_process_and_for_all():
    assert "MemoryError" in python("b'x' * 200 * 2**20", memory_mb=100).output
    shared_out = "import os, time; os.fork(); os.fork(); x = b'x' * 50 * 2**20; time.sleep(60)"
    assert python(shared_out, memory_mb=100).limit == "100 MB of memory"


def test_processes_and_disk_are_limited():
    many = "import subprocess; [subprocess.Popen(['sleep', '60']) for _ in range(40)]"
    assert "BlockingIOError" in python(many, processes=16).output
    filling = "for n in range(100): open(str(n), 'wb', 0).write(bytes(2**20))"
    assert "No space left" in python(filling, memory_mb=64).output


def test_with_no_sandbox_it_refuses_and_says_how_to_get_one(monkeypatch):
    denied = ["/bin/sh", "-c", "echo bwrap: No permissions to create new namespace >&2; exit 1"]
    monkeypatch.setattr(sandbox, "_walls", lambda settings: denied)
    with pytest.raises(AgencyError, match=r"(?s)No permissions.*user namespaces"):
        sandbox.check(Workspace())


def test_leaving_early_or_having_no_test_is_no_pass():
    expected = {"test_1.py": ["test_1_c1"]}

    def report(text):
        return testing.report(Workspace(), EMPTY, {}, {"test_1.py": text}, expected)

    assert WHOLE_RUN in report("import os\nos._exit(0)").failures
    assert list(report("def test_1_c10():\n    assert [1]").failures) == ["test_1_c1"]
    assert report("def test_1_c1():\n    assert [1]").is_a_pass
    assert not testing.report(Workspace(), EMPTY, {}, {}, {}).is_a_pass


def test_another_runner_in_a_prepared_folder(tmp_path):
    runner = tmp_path / "tools" / "bin" / "check"
    runner.parent.mkdir(parents=True)
    runner.write_text('#!/bin/sh\necho "<testsuite><testcase name=\'it\'/></testsuite>" > "$1"\n')
    runner.chmod(0o755)
    own = Workspace(test=["check", "{report}"], packages=[], folders=[str(tmp_path / "tools")])
    assert testing.run(own, EMPTY, {}, {}).passed == ["it"]
