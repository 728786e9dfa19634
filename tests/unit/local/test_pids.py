import os
import subprocess

from agency.local import pids


def test_a_recycled_pid_is_not_the_recorded_process(tmp_path):
    file = tmp_path / "pid"
    pids.record(file, os.getpid())
    assert pids.find(file).pid == os.getpid()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        file.write_text(file.read_text().replace(str(os.getpid()), str(other.pid), 1))
        assert pids.find(file) is None


def test_only_marked_processes_are_killed(tmp_path):
    def start(owner):
        env = os.environ | pids.mark(owner)
        return subprocess.Popen(
            ["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=env, bufsize=0
        )

    with start(tmp_path / "worker1") as marked, start(tmp_path / "worker10") as other:
        for process in (marked, other):
            process.stdin.write(bytes(2**17))  # More than a pipe holds: returns once cat runs.
        pids.kill_marked({tmp_path / "worker1"})
        assert marked.wait(5) == -9
        assert other.poll() is None
