"""Read-only queries on a database that the user names."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain

from agency.errors import AgencyError
from agency.flow.tools import ToolSpec
from agency.settings import Settings
from agency.tools.found import Found, fitting
from agency.tools.plugins.sql import echoes
from agency.tools.plugins.sql.postgres import Postgres
from agency.tools.plugins.sql.rows import CELL_CHARACTERS, Database, Row
from agency.tools.plugins.sql.sqlite import Sqlite
from agency.tools.tool import TEXT, Call, Tool, ToolError, arguments, configured

_LISTING_CHARACTERS = 1500
_ECHO_CHARACTERS = 300
_CONNECTIONS = 4


class Sql(Tool):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        example = 'url = "postgresql://reader:password@host/database"  # or: file = "sales.db"'
        named = configured(settings.tools.sql, "sql", example)
        self._most_rows = named.rows
        # Slow queries must not take the threads that the worker needs for its own work.
        self._threads = ThreadPoolExecutor(_CONNECTIONS, "sql")
        self._database: Database
        if named.url:
            self._database = Postgres(named.url.get_secret_value(), settings.tools.timeout)
        else:
            assert named.file
            self._database = Sqlite(named.file, settings.tools.timeout)

    def describe(self) -> ToolSpec:
        if not (tables := self._database.tables()):
            raise AgencyError("The database in [tools.sql] has no table that may be read.")
        listing = "; ".join(f"{name}({', '.join(columns)})" for name, columns in tables.items())
        if len(listing) > _LISTING_CHARACTERS:
            names = ", ".join(tables)
            if len(names) > _LISTING_CHARACTERS:
                names = f"{names[:_LISTING_CHARACTERS].rpartition(', ')[0]} and more"
            listing = f"{names}. Look up tables and columns in {self._database.catalogue}"
        return ToolSpec(
            description=f"Run one {self._database.dialect} SELECT on these tables: {listing}.",
            arguments=arguments({"query": TEXT}),
            only_reads=True,
        )

    async def run(self, call: Call) -> Found:
        query = call.arguments["query"].strip().rstrip("; \t\n")
        if "\0" in query:
            raise ToolError("The query holds a NUL character. Remove it.")
        rows, remark = await asyncio.wrap_future(self._threads.submit(self._select, query))
        if not rows:
            return Found(remark="No rows.")
        records = [_record(row) for row in rows[: self._most_rows]]
        found = (await asyncio.to_thread(Found.of_records, records)).remarking(remark)
        shown = fitting(found.passages, call.most_tokens)
        if len(shown) == len(found.passages) and len(rows) == len(records):
            return found
        whole = found.text.count("\n\n", 0, shown[-1].end + 2) if shown else 0
        whole = len(records) if len(shown) == len(found.passages) else whole
        total = f"more than {len(records)}" if len(rows) > len(records) else len(rows)
        return replace(found, passages=shown).remarking(
            f"Shows {whole} of {total} rows. Use fewer columns, count or sum, "
            f"or ORDER BY with LIMIT and OFFSET {whole}."
        )

    def _select(self, query: str) -> tuple[list[Row], str]:
        """The rows as they may be cited, and what the model is told of the difference."""
        select = partial(self._database.select, most_rows=self._most_rows + 1)
        whole = select(query)
        rows = echoes.without_echoes(query, whole, select)
        made_up = echoes.words([query]) - self._own_words
        labels = {name: echoes.label(name, made_up) for row in rows[:1] for name, _ in row}
        remarks = [f'"{new}" is the column {old}.' for old, new in labels.items() if new != old]
        cells = zip(chain(*whole), chain(*rows), strict=True)
        if own := ", ".join(str(old[1]) for old, new in cells if old != new):
            remarks.append(f"The query's own values cannot be cited: {own[:_ECHO_CHARACTERS]}")
        return [[(labels[name], value) for name, value in row] for row in rows], " ".join(remarks)

    @cached_property
    def _own_words(self) -> set[str]:
        tables = self._database.tables()
        return echoes.words(chain(tables, *tables.values()))

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


def _record(row: Row) -> str:
    return " | ".join(" ".join(f"{name}: {_cell(value)}".split()) for name, value in row)


def _cell(value: str | None) -> str:
    if value is None:
        return "NULL"
    return value if len(value) <= CELL_CHARACTERS else f"{value[:CELL_CHARACTERS]} [cut short]"


PLUGIN = Sql
