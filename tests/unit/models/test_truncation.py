import pytest

from agency.models.model import Usage
from agency.models.replies import ReplySchema
from agency.models.request import CallFailed, Request
from agency.models.truncation import check_prompt_was_read

SCHEMA = ReplySchema("any", {"type": "object"})
ENGLISH = "The committee approved the annual budget after a long debate. "  # About 11 tokens.
CHINESE = "委员会经过长时间讨论后批准了年度预算。"


def check(model, text, read):
    check_prompt_was_read(model, Request("", text, SCHEMA, 100, 0), Usage(read, 5))


@pytest.mark.parametrize(
    ("changes", "repeats", "read", "window"),
    [
        ({"family": "ollama", "context_tokens": 4096}, 380, 4096, 4096),
        ({"family": "ollama", "context_tokens": 4096}, 380, 2050, 4096),
        ({"family": "ollama", "context_tokens": 32768}, 380, 4096, 4096),
        ({"context_guessed": True}, 380, 4096, 4096),
        ({"context_tokens": 3000}, 280, 2998, 3000),
        ({}, 400, 2047, 2048),
        ({}, 600, 1500, None),
    ],
)
def test_a_cut_is_noticed(make_model, changes, repeats, read, window):
    with pytest.raises(CallFailed) as caught:
        check(make_model(**changes), ENGLISH * repeats, read)
    assert caught.value.context_tokens == window


@pytest.mark.parametrize("unit", [ENGLISH, CHINESE, "1 2 3 ", "-"])
def test_a_server_that_counts_characters_raises_no_alarm(make_model, unit):
    model = make_model(context_guessed=True)
    for read in (*range(2036, 2056), 3000, 4096):
        check(model, (unit * 20_000)[: 4 * read], read)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        (ENGLISH * 186, 2048),
        (CHINESE * 186, 2048),
        (("-" * 120 + "\n" + " " * 80 + "total\n") * 409, 2048),
        (("-=" * 60 + "\n") * 300, 1500),
        (ENGLISH * 500, 10),
    ],
    ids=["english", "chinese", "rules", "patterned rules", "placeholder"],
)
def test_a_whole_prompt_raises_no_alarm(make_model, text, read):
    check(make_model(), text, read)
