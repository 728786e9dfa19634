import pytest

from agency.text import unfenced


@pytest.mark.parametrize("fenced", ["```\na = 1\n```", "\n  ```toml \na = 1\n```\n\n"])
def test_a_fence_around_the_whole_text_is_removed(fenced):
    kept = unfenced(fenced, keep_line_numbers=True)

    assert unfenced(fenced) == "a = 1\n"
    assert kept.split("\n").index("a = 1") == fenced.split("\n").index("a = 1")


@pytest.mark.parametrize("text", ["See:\n```\na\n```", "```\na\n```\nThat is all.", "```\na"])
def test_any_other_fence_is_text(text):
    assert unfenced(text) == text
