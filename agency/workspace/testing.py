"""Run tests in the sandbox. The verdict is read from their JUnit report, and from nothing else."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from xml.etree import ElementTree

from agency.flow.software.work import WHOLE_RUN, Files, Report, fingerprint
from agency.teams.workspace import Workspace
from agency.workspace import sandbox
from agency.workspace.repository import Repository

LONGEST_FAILURE = 1200


@dataclass
class Results:
    passed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)


def report(
    settings: Workspace,
    repository: Repository,
    files: Files,
    tests: Mapping[str, str],
    expected: Mapping[str, list[str]],
) -> Report:
    """The repository's own tests run apart, since its settings may not collect the tester's."""
    own = run(settings, repository, files, {})
    added = run(settings, repository, files, tests) if tests else Results()
    failures = own.failures | added.failures
    for start in (start for starts in expected.values() for start in starts):
        named = re.compile(rf"{re.escape(start)}(?!\d)").search
        if any(map(named, added.skipped)):
            failures[start] = "It was skipped, which is not a pass."
        elif not any(map(named, (*added.passed, *added.failures))):
            failures[start] = "No test of this name was collected."
    return Report(fingerprint(repository.id, files), len(own.passed + added.passed), failures)


def run(
    settings: Workspace, repository: Repository, files: Files, tests: Mapping[str, str]
) -> Results:
    """Those in `tests`, or with none, those that the command finds."""
    command: Sequence[str] = [word.replace("{report}", sandbox.REPORT) for word in settings.test]
    ended = sandbox.run(settings, repository.tree({**files, **tests}), [*command, *tests])
    if ended.limit:
        reason = f"It was stopped at the limit of {ended.limit}."
        return Results(failures={WHOLE_RUN: f"{reason}\n{_end(ended.output)}".strip()})
    try:
        results = _read(ended.report)
    except (ElementTree.ParseError, ValueError, LookupError):
        return Results(failures={WHOLE_RUN: f"It wrote no JUnit report.\n{_end(ended.output)}"})
    if ended.status and results.passed and not results.failures:
        results.failures[WHOLE_RUN] = f"It ended with status {ended.status}.\n{_end(ended.output)}"
    return results


def _read(xml: bytes) -> Results:
    results = Results()
    for case in ElementTree.fromstring(xml).iter("testcase"):
        name = ".".join(filter(None, (case.get("classname"), case.get("name"))))
        if faults := [*case.findall("failure"), *case.findall("error")]:
            results.failures[name] = _end(faults[0].text or faults[0].get("message") or "")
        else:
            (results.passed if case.find("skipped") is None else results.skipped).append(name)
    return results


def _end(text: str) -> str:
    return text.strip()[-LONGEST_FAILURE:]
