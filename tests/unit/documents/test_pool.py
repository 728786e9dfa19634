import asyncio
import subprocess
import sys
import threading
from contextlib import closing

import psutil
import pytest

from agency import cores
from agency.documents import Readers, Unreadable, read_document

PAGE = b"<html><p>Some words.</p>"
# The readers below are given a file's name as code, to make it misbehave in a real child.
HANG = "__import__('time').sleep(60)"


def reading_children(process):
    commands = {child: child.as_dict(["cmdline"])["cmdline"] or [] for child in process.children()}
    return [child for child, words in commands.items() if "agency.documents.pool.reader" in words]


class RunsTheName:
    """Reaches the child as a function that evaluates the file's name."""

    def __reduce__(self):
        return eval, ("lambda name, content: eval(name)",)


def test_a_child_gives_what_this_process_does():
    with closing(Readers()) as readers:
        assert asyncio.run(readers.read("a.html", PAGE)) == read_document("a.html", PAGE)
        with pytest.raises(Unreadable) as caught:
            asyncio.run(readers.read("a.pdf", b"%PDF-"))
    assert caught.value.code == "corrupt"
    assert reading_children(psutil.Process()) == []


def test_small_text_starts_no_child():
    with closing(Readers()) as readers:
        assert asyncio.run(readers.read("a.txt", b"Words.")).text == "Words."
        assert reading_children(psutil.Process()) == []


@pytest.mark.parametrize(
    ("name", "code"),
    [
        (HANG, "reader_timeout"),
        ("__import__('os')._exit(9)", "reader_crashed"),
        ("1 / 0", "reader_crashed"),
        (f"b'x' * 300_000_000, {HANG}", "too_large"),
    ],
)
def test_a_bad_file_fails_alone(name, code):
    async def read_all(readers):
        readings = (readers.read(each, PAGE) for each in (name, "1", "2", "3"))
        return await asyncio.gather(*readings, return_exceptions=True)

    with closing(Readers(seconds=2, memory_bytes=200_000_000, read=RunsTheName())) as readers:
        failure, *others = asyncio.run(read_all(readers))
    assert (failure.code, others) == (code, [1, 2, 3])


def test_only_time_without_progress_counts_as_a_hang():
    excused = "__import__('agency.documents.hangs').documents.hangs.excused()"
    slow = f"{excused}(__import__('time').sleep)(1)"
    with closing(Readers(seconds=0.5, read=RunsTheName())) as readers:
        assert asyncio.run(readers.read(f"{slow} or 7", PAGE)) == 7
        with pytest.raises(Unreadable) as caught:
            asyncio.run(readers.read(f"{slow} or {HANG}", PAGE))
    assert caught.value.code == "reader_timeout"


def test_reading_goes_on_after_idle_children_are_killed():
    with closing(Readers()) as readers:
        asyncio.run(readers.read("a.html", PAGE))
        for child in reading_children(psutil.Process()):
            child.kill()
        assert asyncio.run(readers.read("a.html", PAGE)).text == "Some words."


def test_children_die_with_their_parent_and_ignore_the_working_folder(tmp_path):
    for module in ("tasks", "signal", "pickle"):
        (tmp_path / f"{module}.py").write_text("open('imported', 'w'); raise SystemExit")
    script = (
        "import sys; del sys.path[0];"  # As for an installed command.
        "import asyncio; from agency.documents import Readers; readers = Readers();"
        f"print(asyncio.run(readers.read('a.html', {PAGE})).text, flush=True); {HANG}"
    )
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"Some words.\n"
        children = reading_children(psutil.Process(parent.pid))
        parent.kill()
        parent.stdout.read()  # The pipe closes when the last child that holds it is gone.
    assert children
    assert not (tmp_path / "imported").exists()


def test_each_core_gets_a_child_but_only_when_files_wait(monkeypatch, tmp_path):
    monkeypatch.setattr(cores, "usable", lambda: 5)
    arrive = f"open('{tmp_path}/' + str(os.getpid()), 'w').close()"
    meet = f"import os, time; {arrive}\nwhile len(os.listdir('{tmp_path}')) < 5: time.sleep(0.01)"

    async def read_all(readers):
        await asyncio.gather(*(readers.read(f"exec({meet!r})", PAGE) for _ in range(8)))

    with closing(Readers(seconds=60, read=RunsTheName())) as readers:
        share = "__import__('agency.cores').cores.share.get()"
        assert [asyncio.run(readers.read(share, PAGE)) for _ in range(2)] == [5, 5]
        assert len(reading_children(psutil.Process())) == 1
        asyncio.run(read_all(readers))
        assert len(reading_children(psutil.Process())) == 5


def test_a_file_that_is_no_longer_wanted_frees_its_core(monkeypatch):
    monkeypatch.setattr(cores, "usable", lambda: 1)
    with closing(Readers(read=RunsTheName())) as readers:
        with pytest.raises(TimeoutError):
            asyncio.run(asyncio.wait_for(readers.read("__import__('signal').pause()", PAGE), 0.2))
        assert asyncio.run(asyncio.wait_for(readers.read("7", PAGE), 60)) == 7


@pytest.mark.parametrize(("quota", "expected"), [("max 100", 8), ("250 100", 3), ("900 100", 8)])
def test_a_containers_quota_limits_the_cores(monkeypatch, tmp_path, quota, expected):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8))
    monkeypatch.setattr(cores, "QUOTA", tmp_path / "cpu.max")
    cores.QUOTA.write_text(quota)
    assert cores.usable() == expected


def test_pages_are_read_side_by_side_and_stay_in_order(monkeypatch):
    monkeypatch.setattr(cores, "usable", lambda: 3)
    together, pages = threading.Barrier(3, timeout=60), iter(range(9))

    def read(page):
        together.wait()
        return page

    reading = cores.side_by_side(read, pages)
    assert (next(reading), pages.__length_hint__()) == (0, 5)
    assert list(reading) == list(range(1, 9))
