from hypothesis import given, settings
from hypothesis import strategies as st

from agency.models.tokens import estimate_tokens, fewest_tokens


def test_a_word_is_about_a_token():
    text = "The committee approved the annual budget after a long debate. " * 100
    assert fewest_tokens(text) < 1100 < estimate_tokens(text) < 1800


def test_digits_and_chinese_are_dear():
    assert estimate_tokens("12345 67890") >= 11
    assert estimate_tokens("委员会批准了预算") >= 8


@settings(derandomize=True, database=None)
@given(st.text(), st.text())
def test_estimates_add_up(first, second):
    assert (
        abs(estimate_tokens(first) + estimate_tokens(second) - estimate_tokens(first + second)) < 2
    )
