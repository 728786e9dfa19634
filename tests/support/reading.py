"""Documents whose every line can be told apart, and checks on what comes of them."""

import re

from tests.support.model import good_reply, point

ROOF = "The roof will cost $184,000."
WRONG = "The roof will cost $500,000."
SMALL_CARDS = ("[limits]", "[limits]\ncard_tokens = 200")
_FILLER = "was counted twice by the night shift, and then moved to the far end of the long shed"


def ledger(crates):
    """About 60 tokens a crate, in a span of its own."""
    lines = (f"Crate {1000 + n} {_FILLER}, where it {_FILLER}." for n in range(crates))
    return "\n\n".join(f"# Entry\n{line}" for line in lines)


def crates(text):
    return [int(number) - 1000 for number in re.findall(r"Crate (1\d{3})", text)]


def claiming(call, *texts):
    """A good reply, but for its points, which all cite the first line."""
    return good_reply(call) | {"points": [point(text, 1) for text in texts]}


def first_half(call):
    return 0 in crates(" ".join(call.lines))


def two_halves(call, second_needs=()):
    middle = len(call.lines) // 2
    return planning(
        call, step("s1", 1, middle), step("s2", middle + 1, len(call.lines), *second_needs)
    )


def step(id, first, last, *needs):
    return {"id": id, "goal": f"Read {id}.", "first": first, "last": last, "needs": list(needs)}


def planning(call, *steps):
    return good_reply(call) | {"steps": list(steps)}


def kinds(calls):
    return [call.kind for call in calls]


def note(ran, name):
    return (ran.out / f"{name}.md").read_text("utf-8")


def assert_quotes_hold(user, result):
    texts = {c["source"]: None for c in result["citations"]}
    texts = {source: user.agency("read", source).stdout for source in texts}
    assert result["citations"]
    for each in result["citations"]:
        assert each["quote"] == texts[each["source"]][each["start"] : each["end"]] != ""


def assert_cited(user, result):
    """Every point has a citation, and each quote stands at its offsets in what `read` prints."""
    text = user.agency("read", result["input"]).stdout
    for citation in result["citations"]:
        assert citation["source"] == result["input"]
        assert citation["quote"] == text[citation["start"] : citation["end"]] != ""
    assert {citation["at"] for citation in result["citations"]} == {
        f"/{section}/{index}"
        for section, points in result["output"].items()
        if isinstance(points, list)
        for index in range(len(points))
    }
