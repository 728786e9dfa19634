from wordcount import words


def test_words_are_split_at_spaces():
    assert words("one  two") == ["one", "two"]
