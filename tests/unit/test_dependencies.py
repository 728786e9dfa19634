"""The source's imports, pyproject.toml and the lock agree."""

import ast
import re
import sys
import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
DECLARED = [
    Requirement(line)
    for lines in (
        PYPROJECT["project"]["dependencies"],
        *PYPROJECT["project"]["optional-dependencies"].values(),
    )
    for line in lines
]
PINNED = PYPROJECT["tool"]["uv"]["constraint-dependencies"]
LOCKED = re.findall(r"^(\w.*) \\$", (ROOT / "requirements.lock").read_text(), re.MULTILINE)
OURS = {"agency", "tasks", "beat"}


def imported():
    files = [file for top in OURS for file in (ROOT / top).rglob("*.py")]
    for file in [ROOT / "celeryconfig.py", *files]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def applying(lines, extras=()):
    """The requirements that hold on this machine."""
    return [
        each
        for each in map(Requirement, lines)
        if not each.marker or any(each.marker.evaluate({"extra": x}) for x in ("", *extras))
    ]


def with_what_they_need(requirements):
    found, left = set(), list(requirements)
    while left:
        if (each := left.pop()) not in found:
            found.add(each)
            left += applying(metadata.requires(each.name) or [], each.extras)
    return found


def unmet(requirements, pins):
    versions = {pin.name: next(iter(pin.specifier)).version for pin in applying(pins)}
    return [
        str(each)
        for each in requirements
        if not (version := versions.get(canonicalize_name(each.name)))
        or not each.specifier.contains(version, prereleases=True)
    ]


def test_each_import_has_a_direct_dependency_and_each_dependency_is_imported():
    providers = metadata.packages_distributions()
    declared = {canonicalize_name(each.name) for each in DECLARED}
    modules = set(imported()) - OURS - sys.stdlib_module_names
    sources = {name: declared & set(map(canonicalize_name, providers[name])) for name in modules}

    assert [name for name, found in sources.items() if not found] == []
    assert declared - set().union(*sources.values()) == set()


def test_the_lock_holds_what_the_project_needs_and_no_more():
    """If this fails, run .ci/lock."""
    needed = with_what_they_need(DECLARED)
    tools = [each for each in PYPROJECT["dependency-groups"]["dev"] if "agency-teams" not in each]

    assert unmet(needed, LOCKED) == []
    assert {pin.name for pin in applying(LOCKED)} == {canonicalize_name(r.name) for r in needed}
    assert unmet([*applying(LOCKED), *applying(tools)], PINNED) == []
