"""What the sql tool needs of a kind of database."""

from typing import Protocol

CELL_CHARACTERS = 2000
ONE_SELECT = "Give one SELECT statement."

Row = list[tuple[str, str | None]]
"""Each column's name and value."""


class Database(Protocol):
    dialect: str
    catalogue: str

    def tables(self) -> dict[str, list[str]]:
        """Each table's columns with their types, spelt as a query must spell them."""

    def select(self, query: str, most_rows: int) -> list[Row]: ...
