"""The developer's self-check, made by code: layout, security, error paths and unit tests."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agency.flow.outcomes import Worked
from agency.flow.software.work import Work
from agency.roles.brief import Brief
from agency.roles.software import showing
from agency.roles.software.changes import is_a_test, matches, readable
from agency.teams.workspace import Workspace
from agency.workspace import git, lint, python_code, testing
from agency.workspace.repository import Blob

MOST_FAULTS = 6
_CONFLICT_MARKER = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)


def check(brief: Brief) -> Worked:
    faults = list(_in_the_source(brief)) or list(_in_the_tests(brief))
    work = replace(brief.work, faults=faults[:MOST_FAULTS])
    work = replace(work, patch=git.diff(brief.code, work.base, work.files))
    work = replace(work, caution=_caution(work, brief.cast.team.workspace))
    return Worked(work, "The self-check failed." if faults else "The self-check passed.")


def _in_the_source(brief: Brief) -> Iterator[str]:
    work = brief.work
    for path in dict.fromkeys(work.changed + work.declared):
        text, before = work.files.get(path), readable(brief.code.blobs.get(path, Blob(b"")))
        if not text:
            continue
        if len(_CONFLICT_MARKER.findall(text)) > len(_CONFLICT_MARKER.findall(before)):
            yield f"Self-check (layout): {path} still has conflict markers."
        elif path.endswith(".py"):
            yield from (f"Self-check (layout): {path}: {gap}" for gap in _gaps(brief, text, before))
            for finding in lint.findings(text, before):
                # Tests are full of made-up passwords.
                if finding.item == "layout" or not is_a_test(path):
                    yield f"Self-check ({finding.item}): {path}: {finding}."


def _gaps(brief: Brief, text: str, before: str) -> Iterator[str]:
    """A model that writes a file again may leave parts out."""
    for name in sorted(python_code.stubs(text) - python_code.stubs(before)):
        yield f"{name} has no code. Write its body."
    files = filter(None, brief.work.files.values())
    kept = {name for each in files for name in python_code.public_names(each)}
    asked = brief.cast.setup.goal + showing.story(brief)
    for name in python_code.public_names(before):
        if name not in kept and name not in asked:
            yield f"{name} is gone, and the card does not ask for that."


def _in_the_tests(brief: Brief) -> Iterator[str]:
    """The card's own acceptance tests are left to the tester, who may find them at fault."""
    work = brief.work
    tests = {path: text for path, text in work.tests.items() if path != work.own_tests}
    expected = {path: work.expected[path] for path in tests}
    report = testing.report(brief.cast.team.workspace, brief.code, work.files, tests, expected)
    for name, why in work.new_failures(report).items():
        yield f"Self-check (unit tests): {name} failed:\n{why}"


def _caution(work: Work, settings: Workspace) -> str | None:
    reasons = []
    if gated := [path for path in work.changed if matches(path, settings.configuration)]:
        reasons.append(f"It changes configuration: {', '.join(gated)}.")
    removed = git.removed_lines(work.patch)
    if removed > settings.large_refactor:
        reasons.append(f"It is a large refactor: {removed:,} lines are changed or removed.")
    return " ".join(reasons) or None
