"""Which of a job's inputs a page asks for."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, Query
from sqlalchemy import Connection

from agency.store.inputs import Input
from agency.store.web import browsing

ROWS = 50
Status = Literal["", "pending", "running", "gated", "done", "needs_human", "failed", "cancelled"]


@dataclass
class Paging:
    status: Status = ""
    name: str = ""
    page: Annotated[int, Query(ge=1, le=10**6)] = 1

    @property
    def wanted(self) -> browsing.Wanted:
        return browsing.Wanted(self.status, self.name.strip())

    @property
    def window(self) -> tuple[int, int]:
        """How many rows to skip and to read. One more than is shown tells of a next page."""
        return (self.page - 1) * ROWS, ROWS + 1

    def inputs(self, db: Connection, job_id: str) -> tuple[list[Input], bool]:
        """With whether more follow."""
        found = browsing.inputs_page(db, job_id, self.wanted, *self.window)
        return found[:ROWS], len(found) > ROWS


Paged = Annotated[Paging, Depends()]
