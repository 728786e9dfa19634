"""Snapshots, merges, patches, and reading Python."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agency.roles.software import changes, showing
from agency.workspace import git, python_code
from agency.workspace.repository import LINK, Repository, path_fault
from agency.workspace.snapshot import snapshot

LINES = "".join(f"line {number}\n" for number in range(20))


def saved(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Repository("id", snapshot(folder))


def test_a_snapshot_has_what_git_would_and_follows_no_link(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "outside").symlink_to(tmp_path.parent)
    files = {
        ".gitignore": "*.log\n",
        "a.log": "",
        "kept.log": "",
        "src/新.py": "",
        ".env.local": "",
    }
    saved(tmp_path, files)
    subprocess.run(["git", "add", "-f", "kept.log"], cwd=tmp_path, check=True)

    blobs = saved(tmp_path, {}).blobs
    assert set(blobs) == {".gitignore", "kept.log", "src/新.py", "outside"}
    assert blobs["outside"].mode == LINK
    assert path_fault("outside/x.py", blobs) == "lies below a file or a link"
    assert set(saved(tmp_path / "src", {"b.log": ""}).blobs) == {"新.py"}


@pytest.mark.parametrize(
    "path", ["/etc/x", "a/../../x", ".GIT/hooks/x", "a//b", "a\nb", "a\\b", ""]
)
def test_paths_that_leave_the_repository_are_refused(path):
    assert path_fault(path, {})


texts = st.none() | st.text("ab é\r\n", max_size=12)


@settings(max_examples=25)
@given(st.dictionaries(st.sampled_from(["a.py", "b c.txt", "d/新.md"]), texts, min_size=1))
def test_git_applies_every_patch_exactly(tmp_path_factory, wanted):
    folder = tmp_path_factory.mktemp("patched")
    repository = saved(folder, {"a.py": "a\r\nb"})
    if patch := git.diff(repository, {}, repository.differing(wanted)):
        subprocess.run(["git", "apply", "-"], input=patch.encode(), cwd=folder, check=True)
    assert saved(folder, {}).blobs == repository.tree(wanted)


def test_a_merge_starts_from_the_common_ancestor(tmp_path):
    repository = saved(tmp_path, {"a.txt": LINES, "b.txt": "b\n"})
    first = LINES.replace("line 1\n", "one\n")
    versions = {
        1: git.Version({"a.txt": first}, []),
        2: git.Version({"a.txt": first.replace("one", "uno"), "b.txt": None}, [1]),
        3: git.Version({"a.txt": first.replace("line 18", "last")}, [1]),
        4: git.Version({"b.txt": "changed\n"}, []),
    }
    merged = git.merge(repository, versions, [1, 2, 3])
    both = first.replace("one", "uno").replace("line 18", "last")
    assert (merged.files, merged.conflicts) == ({"a.txt": both, "b.txt": None}, [])
    assert git.merge(repository, versions, [2, 4]).conflicts == ["b.txt"]


def test_a_file_that_was_shown_in_part_cannot_be_replaced_whole(tmp_path):
    text = "".join(f"def step{n}():\n    return {n}\n\n\n" for n in range(500))
    tree = saved(tmp_path, {"a.py": f"\ufeff{text}"}).blobs
    [shown] = showing.files({"a.py": text}, "Change step300.", 60).values()
    assert "return 300" in shown and showing.LEFT_OUT in shown and len(shown) < 400

    with pytest.raises(changes.Refused, match="only parts"):
        changes.applied([{"path": "a.py", "old": "", "code": shown}], tree, ["a.py"])
    edit = {"path": "a.py", "old": "return 300", "code": "return 0"}
    expected = "\ufeff" + text.replace("return 300", "return 0")
    assert changes.applied([edit], tree, ["a.py"]) == {"a.py": expected}


def test_the_interfaces_that_tests_use():
    text = "import shop.cart as c\nfrom shop import Bag\ndef test():\n b = Bag()\n b.add(c.total())"
    used = python_code.interfaces_used(python_code.parsed(text))
    assert set(used) == {"shop.cart", "shop.Bag", "shop.Bag.add", "shop.cart.total"}


@pytest.mark.parametrize(
    ("code", "checks"),
    [
        ("assert f(1) == 2", True),
        ("with pytest.raises(KeyError):\n    f(0)", True),
        ("def same(a):\n    assert a\ndef test_x():\n    same(f(1))", True),
        ("assert True", False),
        ("def check():\n    assert f(1)", False),
        ("", False),
    ],
)
def test_a_test_must_check_something(code, checks):
    text = python_code.as_tests(code, "test_7_c1")
    assert "def test_7_c1" in text
    assert (not python_code.empty_tests(python_code.parsed(text))) == checks


def test_only_plain_functions_without_code_are_stubs():
    text = (
        'def told():\n    """Add them."""\n'
        "def passed():\n    pass\n"
        "def real():\n    return 1\n"
        "@overload\ndef typed(): ...\n"
        "class Shape:\n    def area(self): ...\n"
    )

    assert python_code.stubs(text) == {"told", "passed"}
