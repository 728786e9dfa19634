"""A job's inputs, a page and a transaction at a time."""

from collections.abc import Iterator

from agency.jobs.system import System
from agency.store import inputs
from agency.store.inputs import Input, Only


def pages(system: System, job_id: str, most: int, only: Only = None) -> Iterator[list[Input]]:
    after = -1
    while listed := system.do(inputs.page, job_id, after, most, only):
        after = listed[-1].position
        yield listed
