import random

from hypothesis import given, settings
from hypothesis import strategies as st

from agency.checks import best_support, unsupported

WORDS = """
0 1 5 12 30 000 345 2024 3.10 , . - – / : % $ € ( ) ' ` _ m k th pm million percent
to about five hundred dozen may March Mar mars Monday John Smith U.S. INV v der le
一 二 十 百 万 亿 点 年 月 日 下午 百分之 约 多 元 张伟 臺灣 《 》 ５ ， é İ ß
"""
FILLER = "one second may march monday the of point cite span each document in mars"
PIECES = [*WORDS.split(), *[" "] * 12, "\n"]
texts = st.text() | st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)


@seeded
@given(texts)
def test_any_text_supports_itself(text):
    assert unsupported(text, ["other words", text]) == []


@seeded
@given(st.lists(st.sampled_from(WORDS.split()), max_size=10).map(" ".join))
def test_a_sentence_is_supported_by_its_paragraph(words):
    assert unsupported(f"{words} here.", [f"It began. {words} here. It ended."]) == []


@seeded
@given(texts, st.lists(texts, max_size=5), st.integers(0, 4))
def test_any_input_gets_a_well_formed_answer(claim, quotes, most):
    missing = unsupported(claim, quotes)
    assert all(missing) and len(set(missing)) == len(missing)
    chosen = best_support(claim, quotes, most)
    assert chosen == sorted(set(chosen) & set(range(len(quotes))))
    assert len(chosen) == min(len(quotes), max(most, 1))


def test_lower_case_filler_passes():
    words = FILLER.split()
    rng = random.Random(0)
    for _ in range(300):
        assert unsupported(" ".join(rng.choices(words, k=12)), ["nothing"]) == []
