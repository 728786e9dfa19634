"""A SQLite file, opened read-only."""

import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

from agency.tools.plugins.sql.rows import CELL_CHARACTERS, ONE_SELECT, Row
from agency.tools.tool import ToolError

_VALUE_BYTES = 16 * 2**20
_TABLES = """
    SELECT name FROM sqlite_master
    WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name
"""
_COLUMNS = "SELECT name, type FROM pragma_table_info(?) ORDER BY cid"
_HARMLESS_PRAGMAS = ("table_info", "data_version")


class Sqlite:
    dialect = "SQLite"
    catalogue = "sqlite_master"

    def __init__(self, file: Path, seconds: float) -> None:
        self._file = file
        self._seconds = seconds

    def tables(self) -> dict[str, list[str]]:
        tables: dict[str, list[str]] = {}
        with self._connection(f"Check that {self._file} is a SQLite database.") as db:
            for (table,) in db.execute(_TABLES).fetchall():
                with suppress(sqlite3.OperationalError):  # A view may outlive its table.
                    columns = db.execute(_COLUMNS, [table])
                    tables[_quoted(table)] = [f"{_quoted(c)} {type}".strip() for c, type in columns]
        return tables

    def select(self, query: str, most_rows: int) -> list[Row]:
        with self._connection(ONE_SELECT) as db:
            cursor = db.execute(query)
            if not cursor.description:
                raise ToolError(ONE_SELECT)
            names = [column[0] for column in cursor.description]
            rows = islice(cursor, most_rows)
            return [list(zip(names, map(_text, row), strict=True)) for row in rows]

    @contextmanager
    def _connection(self, advice: str) -> Iterator[sqlite3.Connection]:
        deadline = time.monotonic() + self._seconds
        try:
            with closing(sqlite3.connect(f"{self._file.as_uri()}?mode=ro", uri=True)) as db:
                db.text_factory = lambda content: content.decode(errors="replace")
                db.execute("PRAGMA query_only = ON")
                db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _VALUE_BYTES)
                db.set_authorizer(_authorize)
                db.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
                yield db
        except sqlite3.Error as error:
            raise ToolError(f"SQLite says: {str(error).rstrip('.')}. {advice}") from None


def _authorize(action: int, subject: str | None, detail: str | None, *_: object) -> int:
    """Refuses what a read-only connection would still do: reach other files, or change its mode."""
    refused = (
        action == sqlite3.SQLITE_ATTACH
        or (action == sqlite3.SQLITE_PRAGMA and subject not in _HARMLESS_PRAGMAS)
        or (action == sqlite3.SQLITE_FUNCTION and detail in ("load_extension", "fts3_tokenizer"))
    )
    return sqlite3.SQLITE_DENY if refused else sqlite3.SQLITE_OK


def _text(value: object) -> str | None:
    if isinstance(value, bytes):
        return f"({len(value)} bytes)"
    return None if value is None else str(value)[: CELL_CHARACTERS + 1]


def _quoted(name: str) -> str:
    # SQLite takes a misspelt name in double quotes for a string, and reports no error.
    return name if re.fullmatch(r"[^\W\d]\w*", name) else f"`{name.replace('`', '``')}`"
