import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agency.documents import Document, Span
from agency.flow.notes import Note, Point
from agency.jobs.output.markdown import plain, render
from agency.jobs.output.results import Result
from agency.store.inputs import Input
from agency.store.ledger import Totals
from agency.teams.load import load_team

MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])
BITS = [*"\\`*_[]()<>&#;!~|+-=.:1a中 \n", "&amp;", "<b>", "![a](b)", "1. ", "```", "~~", "__"]


def tokens(markdown):
    found = MARKDOWN.parse(markdown)
    return [leaf for token in found for leaf in token.children or [token]]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(BITS), min_size=1, max_size=8).map("".join).filter(str.strip))
@example("1.")
@example("Room #")
def test_text_stays_text_wherever_a_note_puts_it(text):
    line = " ".join(text.split())
    for frame, shown in (("{} [1]", "{} [1]"), ("- {}", "{}"), ("# {}", "{}")):
        found = tokens(frame.format(plain(text)))
        assert [t.type for t in found] == [t.type for t in tokens(frame.format("word"))]
        assert "".join(t.content for t in found) == shown.format(line)
    assert [t.content for t in tokens(f"“{plain(text, starts_line=False)}”")][1] == f"“{line}”"


def test_ordinary_words_get_no_backslashes():
    text = "R&D spent $1.5m (up 4%) on snake_case tools - see item #3, ~5 > 4."
    assert plain(text) == text


@pytest.fixture
def note(tmp_path):
    def in_template(text):
        (template := tmp_path / "template.md").write_text(text)
        listed = Input(1, 0, "a.pdf", b"/a.pdf", "id", "needs_human", None)
        points = [Point("points", "Second.", [1]), Point("points", "Both.", [0, 1])]
        written = Note([*points, Point("points", "Guess.", [0], doubt="Not there.")], "Why.")
        document = Document("Alpha. Beta.", [Span(0, 6, 1), Span(7, 12, 2)])
        result = Result(listed, Totals(), None, None, ["Page 3 is a scan."], document, written)
        return render(load_team("digest", template), result)

    return in_template


def test_what_a_template_leaves_out_of_doubts_and_sources_follows_it(note):
    assert note("{{ points }}\n").split("\n\n") == [
        "- Second. [1]\n- Both. [1, 2]",
        "## Unconfirmed assumptions",
        "- Guess. [2]",
        "## Check before use",
        "- Page 3 is a scan.",
        "## Sources",
        "1. “Beta.” (p. 2)\n2. “Alpha.” (p. 1)\n",
    ]


def test_a_template_may_place_the_sources_and_loop_over_a_section(note):
    written = note("{% for point in points %}> {{ point }}\n{% endfor %}\n{{ sources }}")

    assert written.startswith("> Second. [1]\n> Both. [1, 2]\n")
    assert written.count("Beta.") == 1
