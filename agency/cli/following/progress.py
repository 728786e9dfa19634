"""A progress bar on a terminal, and an occasional line anywhere else."""

import os
import sys
import time
from typing import Self

from agency.cli.output import one_line
from agency.cli.reports.job import counts_and_spending
from agency.jobs.output.results import Result
from agency.jobs.progress import duration, seconds_left
from agency.store.summaries import Summary
from agency.terminal import say

LINE_SECONDS = 15
UNCHANGED_LINE_SECONDS = 300
"""Some CI systems end a command that stays silent for ten minutes."""
MOST_LISTED = 100
"""In a larger job, only the inputs that did not end as done get a line."""
LONGEST_CAUSE = 200


class Progress:
    def __init__(self, job: Summary) -> None:
        self._first, self._began = job, time.monotonic()
        self._waiting_for: str | None = None
        can_redraw = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._display = _Bar(job) if can_redraw else _Lines()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._display.close()

    def ended(self, result: Result) -> None:
        status = result.input.status
        if status == "cancelled" or (status == "done" and self._first.inputs > MOST_LISTED):
            return
        cause = result.error["message"] if result.error else next(iter(result.warnings), "")
        cause = cause if len(cause) < LONGEST_CAUSE else f"{cause[:LONGEST_CAUSE]}..."
        say(one_line(f"{status:<12}{result.input.name}{': ' * bool(cause)}{cause}"))

    def update(self, job: Summary, waiting_for: str | None) -> None:
        if waiting_for and waiting_for != self._waiting_for:
            say(f"Waiting: {waiting_for}")
            self._waiting_for = waiting_for
        self._display.update(job, self._outlook(job))

    def _outlook(self, job: Summary) -> str:
        if job.ended == job.inputs:
            return "; writing the overview" * (job.state == "running")
        left = seconds_left(job, job.ended - self._first.ended, time.monotonic() - self._began)
        return f"; about {duration(left)} left" if left else ""


class _Bar:
    def __init__(self, job: Summary) -> None:
        from rich import console, progress, table

        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.BarColumn(bar_width=20),
            # With a column of its own, the text wraps in a narrow terminal, and is not cut.
            progress.TextColumn("{task.description}", markup=False, table_column=table.Column()),
            # Lines above the bar are left for the terminal to wrap, so that they can be copied.
            console=console.Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task(counts_and_spending(job), total=job.inputs)
        self._bar.start()

    def update(self, job: Summary, outlook: str) -> None:
        line = counts_and_spending(job) + outlook
        self._bar.update(self._task, completed=job.ended, description=line)

    def close(self) -> None:
        self._bar.stop()


class _Lines:
    def __init__(self) -> None:
        self._told, self._told_at = "", time.monotonic()

    def update(self, job: Summary, outlook: str) -> None:
        line, silence = counts_and_spending(job), time.monotonic() - self._told_at
        if line != self._told and silence > LINE_SECONDS:
            say(line + outlook)
        elif silence > UNCHANGED_LINE_SECONDS:
            say(f"{line}; no change by {time.strftime('%H:%M')}")
        else:
            return
        self._told, self._told_at = line, time.monotonic()

    def close(self) -> None:
        """Its lines stay."""
