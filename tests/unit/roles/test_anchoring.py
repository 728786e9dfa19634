from hypothesis import given
from hypothesis import strategies as st

from agency.roles.anchoring import Lines

LINES = Lines(
    [
        "The board met on Monday and approved a new roof for the reading room.",
        "A county grant pays for 60% of it, and the reserve fund pays the rest.",
        "Last year the museum next door raised 500 million for its east wing.",
        "图书馆将于七月六日至八月二十八日闭馆维修。",
    ]
)


def test_a_copied_sentence_is_moved_to_its_line():
    assert LINES.anchor("A county grant pays for 60% of it.", [0]) == [1]
    assert LINES.anchor("图书馆将于七月六日至八月二十八日闭馆。", [0]) == [3]


def test_each_copied_sentence_gets_its_own_line():
    text = "The board met on Monday and approved a new roof. The reserve fund pays the rest."

    assert LINES.anchor(text, [0]) == [0, 1]


def test_a_figure_from_elsewhere_does_not_move_the_citation():
    assert LINES.anchor("The new roof for the reading room costs 500 million.", [0]) == [0]


def test_a_citation_stays_while_a_sentence_may_rest_on_it():
    text = "Trustees backed repairs. A county grant pays for 60% of it."

    assert LINES.anchor(text, [0]) == [0, 1]


@given(st.text(), st.sets(st.integers(0, 3), min_size=1).map(sorted))
def test_a_point_never_loses_all_its_lines(text, cited):
    anchored = LINES.anchor(text, cited)

    assert anchored
    assert set(anchored) <= {0, 1, 2, 3}


def test_a_missing_fact_gains_its_line_only_with_the_words_around_it():
    summary = "A roof was backed: a county grant covers 60% and the reserve fund the remainder."

    assert LINES.mend(summary, [0]) == [0, 1]
    assert LINES.mend("The new roof for the reading room costs 500 million.", [0]) == [0]


def test_a_row_gains_its_tables_header_for_a_columns_name():
    table = Lines(["Buyers.", "| Town | Customer Id |", "| Oslo | 17 |", "| Lima | 52 |"])

    assert table.mend("The buyer in Lima has Customer Id 52.", [3]) == [1, 3]
    assert table.mend("The buyer in Lima has the number 17.", [3]) == [3]


def test_a_point_that_cites_only_the_header_gains_the_one_row_that_it_is_about():
    table = Lines(["| Town | Country |", "| Oslo | Norway |", "| Lima | Peru |", "| Ica | Peru |"])

    assert table.mend("Country: Norway", [0]) == [0, 1]
    assert table.mend("Ica lies in Peru.", [0]) == [0, 3]
    assert table.mend("Country: Peru", [0]) == [0]


def test_a_summary_gains_a_line_of_its_points_for_a_name_but_not_for_a_figure():
    lines = Lines(["The mail has two topics.", "Ingrid Solberg opened 41 shops."])

    assert lines.mend("It is about Solberg.", [0], summed_up={0, 1}) == [0, 1]
    assert lines.mend("It is about Solberg.", [0], summed_up={0}) == [0]
    assert lines.mend("It has 41 topics.", [0], summed_up={0, 1}) == [0]
