"""The tester: write tests from the criteria, and turn their failures into defects."""

from dataclasses import replace
from typing import Any

from agency.flow.outcomes import Outcome, Worked
from agency.flow.software.work import Defect
from agency.roles.brief import Ask, Brief, one_line, why
from agency.roles.forms import TEXT, a_choice, a_list, an_object, form
from agency.roles.software import changes, showing
from agency.text import unfenced
from agency.workspace import python_code


def design(brief: Brief) -> Ask:
    """It sees signatures and no bodies, so that its tests follow the criteria and not the code."""
    work, number = brief.work, brief.card.id
    path = brief.cast.team.workspace.tests.replace("{card}", str(number))
    starts = {id: f"test_{number}_{id.lower()}" for id in work.story.numbered}
    in_python = path.endswith(".py")
    question = an_object(criterion=a_choice(list(starts)), question=TEXT)
    own_form = form(
        brief.role,
        {"imports": TEXT, **dict.fromkeys(starts, TEXT), "ambiguous": a_list(question)},
        [
            "imports: the import lines." if in_python else f"imports: the first lines of {path}.",
            f"{', '.join(starts)}: Python that tests that criterion with assert: a few "
            "statements, or whole test functions."
            if in_python
            else "\n".join(f"{id}: tests whose names begin with {s}." for id, s in starts.items()),
            "ambiguous: only a criterion that can be read in two ways, with your question.",
        ],
    )
    earlier = work.tests.get(path)
    again = [showing.fenced("Your last tests:", earlier)] if earlier else []
    fixed = [showing.story(brief), *again, showing.block("To correct:", work.test_faults)]

    def conclude(reply: dict[str, Any]) -> Outcome:
        questions = {each["criterion"]: one_line(each["question"]) for each in reply["ambiguous"]}
        if questions := {id: text for id, text in questions.items() if text}:
            return Worked(replace(work, questions=questions), why(reply))
        parts = [unfenced(reply[key]).strip("\n") for key in ("imports", *starts)]
        if in_python:
            parts[1:] = map(python_code.as_tests, parts[1:], starts.values())
        written = replace(
            work,
            tests=work.tests | {path: "\n\n\n".join(filter(None, parts)) + "\n"},
            expected=work.expected | {path: list(starts.values())},
            own_tests=path,
            test_faults=[],
            questions={},
        )
        return Worked(written, why(reply))

    offered = showing.files(_interfaces(brief), fixed[0], showing.room(brief, own_form, *fixed))
    shown = [showing.fenced(title, text) for title, text in offered.items()]
    return Ask([*shown, *fixed, brief.correction()], conclude, own_form)


def _interfaces(brief: Brief) -> dict[str, str]:
    work, tree = brief.work, brief.code.tree(brief.work.files)
    found = {}
    for path in dict.fromkeys([*work.declared, *work.read, *work.files]):
        if path in tree and not changes.is_a_test(path):
            text = changes.readable(tree[path])
            if path.endswith(".py"):
                found[f"Module {python_code.module_of(path)}:"] = python_code.interface(text)
            else:
                found[f"File {path}:"] = text
    return {title: text for title, text in found.items() if text}


def triage(brief: Brief) -> Ask:
    work, report = brief.work, brief.work.report
    assert report
    failures, own = work.new_failures(report), work.tests.get(work.own_tests or "")
    fields, guide = {"defects": showing.defects_field()}, [showing.DEFECTS_GUIDE]
    if own and work.rewrites + 1 < brief.cast.team.limits.rounds:
        fields["fault"] = a_choice(["code", "test"])
        guide.append('fault: "code", or "test" if your test asks for what no criterion says.')
    own_form = form(brief.role, fields, guide)
    told = showing.story(brief)
    room = showing.room(brief, own_form, told) // 2
    tests = showing.files({"Your tests:": own} if own else {}, " ".join(failures), room)

    def conclude(reply: dict[str, Any]) -> Outcome:
        defects = showing.defects(brief, reply["defects"])
        if reply.get("fault") == "test":
            faults = [why(reply), *showing.failures(failures, room // 2)]
            minor = [defect for defect in defects if not defect.interrupts]
            return Worked(replace(work, found=minor, test_faults=faults), why(reply))
        if not any(defect.interrupts for defect in defects):  # The run's verdict stands.
            text = f"These tests fail: {', '.join(list(failures)[:5])}."
            defects.append(Defect("major", text, brief.card.turn))
        return Worked(replace(work, found=defects), why(reply))

    shown = [*map(showing.fenced, tests, tests.values()), *showing.failures(failures, room)]
    return Ask([*shown, told, brief.correction()], conclude, own_form)
