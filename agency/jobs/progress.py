"""How far a job has got."""

from typing import Any

from agency.store.summaries import Summary


def summary_json(job: Summary, waiting_for: str | None = None) -> dict[str, Any]:
    names = ("state", "inputs", "done", "needs_human", "failed", "cancelled", "calls", "tokens")
    return {
        "job": job.id,
        **{name: getattr(job, name) for name in names},
        "cached_tokens": job.cached_tokens,
        "cost": job.cost,
        "reused": job.reused,
        "reason": job.pause_reason or waiting_for,
    }


def seconds_left(job: Summary, ended: int, seconds: float) -> float | None:
    """At the pace of `ended` inputs in `seconds`."""
    return seconds / ended * (job.inputs - job.ended) if ended > 0 else None


def dollars(cost: float) -> str:
    return f"${cost:,.2f}" if cost >= 1 or not cost else f"${cost:.4f}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
