import subprocess

import pytest

from tests.support.model import Gate, good_reply, issue, rework
from tests.support.reading import assert_quotes_hold, note
from tests.support.user import eventually

ARTICLE = """# The bridge

The bridge opened in 1931 and is
utilised by 4,000 cars a day.

## Lessons

Every town must therefore build one.
"""


def finding(text, *cites, severity="major"):
    return {"findings": [{"text": text, "severity": severity, "fix": "Say 1932.", "cites": cites}]}


def editing(call, *pairs):
    edits = [{"old": old, "text": new, "cites": [1]} for old, new in pairs]
    return good_reply(call) | {"edits": edits}


def is_editor(call):
    return "edits" in call.schema["properties"]


@pytest.fixture
def article(user):
    return user.write("a.md", ARTICLE)


def test_three_checks_run_at_once_and_the_editor_makes_a_text_and_a_diff(user, model, article):
    user.write("refs/r.txt", "The bridge opened in 1932.")
    gate = Gate(lambda call: call.kind == "worker")

    async def script(call):
        await gate(call)
        if is_editor(call):
            return editing(call, ("1931", "1932"), ("is utilised by", "carries"))
        if "false" in call.system and call.kind == "worker":
            return good_reply(call) | finding("It says 1931, not 1932.", 1, len(call.lines))
        return None

    model.script = script
    running, _ = user.begin(article, "--reference", "refs", team="review")
    eventually(lambda: len(gate.held) == 3)
    gate.open()
    ran = user.finish(running)

    [result] = ran.results
    assert ran.status == 0, result
    assert result["output"]["findings"] == [
        {"text": "It says 1931, not 1932.", "severity": "major", "fix": "Say 1932."}
        | {"location": "line 3"}
    ]
    revised = ARTICLE.replace("1931", "1932").replace("is\nutilised by", "carries")
    assert (ran.out / "a.md.revised.md").read_text() == result["output"]["revised_text"] == revised
    subprocess.run(["git", "apply", "-p0", ran.out / "a.md.diff"], cwd=user.folder, check=True)
    assert_quotes_hold(
        user, {"citations": [c for c in result["citations"] if "refs" in c["source"]]}
    )
    assert (user.folder / article).read_text() == revised
    assert "- **major, line 3**: It says 1931, not 1932. [1, 2]\n  - Fix: Say" in note(ran, article)


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (("1931", "1932"), '"1932" is not in the passage'),
        (("by 4,000 cars", "by cars"), 'drops "4,000"'),
        (("the ferry", "a boat"), "does not stand exactly once"),
    ],
)
def test_an_edit_with_no_ground_never_reaches_the_revised_text(user, model, article, edit, fault):
    model.script = lambda call: editing(call, edit, ("must", "may")) if is_editor(call) else None

    [result] = user.run(article, team="review").results

    assert result["status"] == "needs_human"
    assert result["output"]["revised_text"] == ARTICLE.replace("must", "may")
    assert fault in result["warnings"][0]
    assert not any("Tool " in call.user for call in model.calls)


def test_an_objection_to_finding_nothing_is_a_rework_whatever_point_it_names(user, model, article):
    objections = [rework(issue(2, "Look at the date again."))]

    def script(call):
        if call.kind == "reviewer" and "Nothing was found." in call.user and objections:
            return objections.pop()
        return None

    model.script = script
    user.write("refs/r.txt", "The bridge opened in 1932.")
    ran = user.run(article, "--reference", "refs", team="review")

    assert ran.status == 0
    assert any("Look at the date again." in call.user for call in model.calls_of("worker"))


def test_one_slip_is_mended_in_each_line_and_a_reference_mark_stays(user, model):
    text = "# Goods\n\nWe recieve goods.\n\n# Money\n\nThey recieve money, as was showed [3].\n"
    slips = [("recieve", "receive", 1), ("recieve", "receive", 2), ("showed [3].", "shown [3].", 2)]
    edits = [{"old": old, "text": new, "cites": [line]} for old, new, line in slips]
    model.script = lambda call: good_reply(call) | {"edits": edits} if is_editor(call) else None

    [result] = user.run(user.write("a.md", text), team="review").results

    assert (result["status"], result["rounds"]) == ("done", 1)
    assert result["output"]["revised_text"] == (
        text.replace("recieve", "receive").replace("showed", "shown")
    )
