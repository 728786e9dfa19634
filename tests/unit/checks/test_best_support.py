from agency.checks import best_support


def test_few_quotes_are_all_kept():
    assert best_support("anything", ["a", "b"], 2) == [0, 1]


def test_at_least_one_quote_is_kept():
    assert best_support("the harbour froze", ["a road", "the harbour"], 0) == [1]


def test_facts_come_before_wording():
    quotes = ["yearly sales rose sharply", "sum: 240 million", "weather", "office: Oslo"]
    assert best_support("Yearly sales rose sharply to 240 million in Oslo.", quotes, 2) == [1, 3]


def test_a_cell_keeps_its_header():
    quotes = ["yearly sales rose", "(in millions)", "sales rose", "total | 240"]
    assert best_support("Yearly sales rose to 240 million.", quotes, 2) == [1, 3]


def test_chinese_wording_counts():
    assert best_support("销售收入明显增长", ["天气很好", "销售收入有所增长", "员工减少"], 1) == [1]
