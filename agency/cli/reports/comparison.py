"""A comparison as a table."""

from collections.abc import Iterator

from agency.cli.reports.parts import table
from agency.cli.reports.regression import points
from agency.jobs.progress import dollars
from agency.quality.compare.tally import PUBLISHED, Arm, Comparison

_RATES = {
    "completion": "completion",
    "format_compliance": "format compliance",
    "well_formed_replies": "well-formed replies",
    "right": "right answers",
    "right_as_done": "right, as done",
    "wrong_as_done": "wrong, as done",
}
_TARGET = {
    True: "met",
    False: "missed",
    None: "not tested, as the single agent gave no wrong answer",
}


def lines(found: Comparison) -> Iterator[str]:
    if found.single and found.team:
        yield from table(_rows(found, found.single, found.team))
        yield f"\n{len(found.cases):,} case(s). Intervals are at 95%."
        yield (
            "The target is a quarter as many wrong answers delivered as done, with no fewer right "
            f"ones. On these cases it is {_TARGET[found.target_met]}."
        )
    if found.stopped:
        yield f"{len(found.left_out):,} case(s) are left out, since {found.stopped.rstrip('.')}."


def _rows(found: Comparison, single: Arm, team: Arm) -> Iterator[list[str]]:
    arms = (single, team)
    yield ["", "single agent", found.team_name, "difference", "published"]
    for name, label in _RATES.items():
        published = f"{100 * PUBLISHED[name]:+.0f}" if name in PUBLISHED else ""
        gain = points(*found.differences[name])
        yield [label, *(str(arm.rates[name]) for arm in arms), gain, published]
    more = "" if found.more_tokens is None else f"{found.more_tokens:+.0%}"
    yield ["tokens", *(f"{arm.tokens:,}" for arm in arms), more, f"{PUBLISHED['tokens']:+.0%}"]
    yield ["tokens per right answer", *map(_per_right_answer, arms), "", ""]
    costs = ("unknown" if arm.cost is None else dollars(arm.cost) for arm in arms)
    yield ["cost", *costs, "", ""]
    for name in sorted(single.values | team.values):
        counts = (f"{arm.values.get(name, 0):,}" for arm in arms)
        yield [f"fields: {name.replace('_', ' ')}", *counts, "", ""]


def _per_right_answer(arm: Arm) -> str:
    if not (ends := arm.tokens_per_right_answer_interval):
        return "none was right"
    return f"{arm.tokens_per_right_answer:,} ({ends[0]:,} to {ends[1]:,})"
