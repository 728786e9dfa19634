"""The tester's run, after a pre-check that its tests check something and use what exists."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agency.flow.outcomes import Worked
from agency.roles.brief import Brief
from agency.workspace import lint, python_code, testing

_MISSING = re.compile(r"(?:No module named|cannot import name|has no attribute) '([\w.]+)'")


def check_and_run(brief: Brief) -> Worked:
    work, path = brief.work, brief.work.own_tests or ""
    if path.endswith(".py") and path in work.tests:
        work = replace(work, tests=work.tests | {path: _with_imports(brief, work.tests[path])})
        if faults := list(_faults(brief, path, work.tests[path])):
            return Worked(replace(work, test_faults=faults), "The pre-check failed.")
    settings = brief.cast.team.workspace
    report = testing.report(settings, brief.code, work.files, work.tests, work.expected)
    return Worked(replace(work, report=report), str(report))


def _with_imports(brief: Brief, text: str) -> str:
    """A forgotten import of the card's own code is not worth a call."""
    lines = {"pytest": "import pytest"} | {
        name: f"from {python_code.module_of(path)} import {name}"
        for path in brief.work.declared
        if path.endswith(".py")
        for name in python_code.public_names(brief.work.files.get(path) or "")
    }
    undefined = (each for each in lint.findings(text) if each.code == lint.UNDEFINED_NAME)
    names = dict.fromkeys(each.message.split("`")[1] for each in undefined)
    return "".join(f"{lines[name]}\n" for name in names if name in lines) + text


def _faults(brief: Brief, path: str, text: str) -> Iterator[str]:
    module = python_code.parsed(text)
    static = [f"{each}." for each in lint.findings(text) if each.item == "layout"]
    if not module:
        yield from static[:3] or ["It is not valid Python."]
        return
    static += [f"{name} asserts nothing." for name in python_code.empty_tests(module)]
    files = (brief.work.files.get(each) or "" for each in brief.work.changed)
    copied = set(python_code.public_names(text)).intersection(
        name for code in files for name in python_code.public_names(code)
    )
    static += [f"Import {name}; do not define it." for name in copied if name[:4] != "test"]
    yield from static or _invented(brief, path, python_code.interfaces_used(module))


def _invented(brief: Brief, path: str, used: dict[str, str]) -> Iterator[str]:
    """What the requirement itself names is the developer's to provide, so its test may fail."""
    if not used:
        if any(each.endswith(".py") for each in brief.work.changed):
            yield "The tests import nothing, so they do not test the code."
        return
    story = brief.work.story
    required = " ".join([brief.cast.setup.goal, story.text, *(c.text for c in story.criteria)])
    words = set(re.findall(r"\w+", required))
    probes = {f"test_{number}_exists": name for number, name in enumerate(used)}
    text = "".join(f"def {test}():\n    {used[name]}\n" for test, name in probes.items())
    results = testing.run(brief.cast.team.workspace, brief.code, brief.work.files, {path: text})
    for test, why in results.failures.items():
        name, error = probes.get(test.rpartition(".")[2], ""), _MISSING.search(why)
        absent = error[1].rpartition(".")[2] if error else None
        # An error that the code's own imports raise is no fault of the tests.
        if absent in name.split(".") and absent not in words:
            yield f"{name} does not exist. Use only the modules and names that you were shown."
