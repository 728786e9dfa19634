"""What a job is likely to use: by `run --estimate`, or from `run --sample`."""

from collections.abc import Callable
from dataclasses import asdict

from agency.cli.output import present
from agency.cli.reports.parts import Part
from agency.jobs.intervals import Range
from agency.jobs.progress import dollars, duration
from agency.jobs.submitting.estimate import Estimate
from agency.jobs.submitting.sample import Projection
from agency.terminal import say


def show_estimate(found: Estimate, as_json: bool) -> None:
    for code, count in found.unreadable.items():
        say(f"{count:,} input(s) cannot be read ({code}), and are left out.")
    cost = "at an unknown price" if found.cost is None else dollars(found.cost)
    usage = f"about {found.calls:,} calls, {found.tokens:,} tokens, {cost}"
    present(as_json, vars(found), [f"{found.inputs:,} input(s): {usage}."])
    if not as_json:
        say(
            "That is without rework, reasoning tokens, or replies reused from earlier jobs. "
            "`--sample N` measures those too."
        )


def of_sample(found: Projection, tried: int, inputs: int) -> Part:
    lines = [
        f"Projected for all {inputs:,} inputs, from {tried}:",
        f"  tokens  {_between(found.tokens)}",
        f"  cost    {_between(found.cost, dollars)}",
        f"  time    {_between(found.seconds, duration)}",
        f"  inbox   {_between(found.inbox)} inputs",
    ]
    return Part({"projection": asdict(found)}, lines)


def _between(ends: Range | None, shown: Callable[[float], str] = "{:,.0f}".format) -> str:
    return " to ".join(map(shown, ends)) if ends else "unknown"
