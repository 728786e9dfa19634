"""A Postgres database, in a read-only transaction that is never committed.

Such a transaction may still read the server's files, run programs and end other sessions. So the
role must be an ordinary one, the statement a cursor's SELECT, and its functions free of effects.
"""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import psycopg

from agency.tools.plugins.sql.rows import CELL_CHARACTERS, ONE_SELECT, Row
from agency.tools.tool import ToolError

_IS_PRIVILEGED = """
    SELECT EXISTS (
        SELECT FROM pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER') AND (rolsuper
            OR rolname IN ('pg_read_server_files', 'pg_write_server_files',
                'pg_execute_server_program'))
    )
"""
_WITH_EFFECTS = """
    SELECT DISTINCT proname FROM pg_proc
    WHERE provolatile = 'v' AND prokind = 'f' AND lower(proname) = ANY(%s)
        AND prorettype <> ALL('{trigger,event_trigger,tsm_handler}'::regtype[])
        AND NOT (pronamespace = 'pg_catalog'::regnamespace
            AND proname IN ('random', 'clock_timestamp'))
"""
_COLUMNS = """
    SELECT c.oid::regclass::text, quote_ident(attname) || ' ' || format_type(atttypid, NULL)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        JOIN pg_attribute ON attrelid = c.oid
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition
        AND nspname !~ '^pg_' AND nspname <> 'information_schema'
        AND attnum > 0 AND NOT attisdropped
        AND has_schema_privilege(n.oid, 'USAGE') AND has_column_privilege(c.oid, attnum, 'SELECT')
    ORDER BY 1, attnum
"""
# The server spells each value, and cuts a long one before it travels.
_AS_TEXT = f"""
    SELECT ARRAY(
        SELECT ARRAY[key, left(value, {CELL_CHARACTERS + 1})] FROM json_each_text(to_json(asked.*))
    ) FROM (
"""


class Postgres:
    dialect = "PostgreSQL"
    catalogue = "information_schema.columns"

    def __init__(self, url: str, seconds: float) -> None:
        self._url = url
        self._seconds = seconds

    def tables(self) -> dict[str, list[str]]:
        tables: dict[str, list[str]] = {}
        with self._transaction() as db:
            for table, column in db.execute(_COLUMNS):
                tables.setdefault(table, []).append(column)
        return tables

    def select(self, query: str, most_rows: int) -> list[Row]:
        if re.search(r'u&"', query, re.IGNORECASE):
            raise ToolError("Spell names out, with no Unicode escapes.")
        words = re.findall(r"[^\W\d][\w$]*", query.lower())
        with self._transaction() as db:
            if refused := db.execute(_WITH_EFFECTS, [words]).fetchone():
                raise ToolError(f"{refused[0]} may do more than read. Leave it out.")
            with db.cursor("asked") as cursor:
                cursor.execute(f"{_AS_TEXT}{query}\n) AS asked")
                return [list(map(tuple, row[0])) for row in cursor.fetchmany(most_rows)]

    @contextmanager
    def _transaction(self) -> Iterator[psycopg.Connection[Any]]:
        with closing(self._connect()) as db:
            try:
                db.read_only = True
                limit = str(max(1, round(self._seconds * 1000)))
                db.execute("SELECT set_config('statement_timeout', %s, true)", [limit])
                if db.execute(_IS_PRIVILEGED).fetchone() != (False,):
                    raise ToolError(
                        "The role in [tools.sql] may reach the server's files and programs. "
                        "Name an ordinary one: CREATE ROLE reader LOGIN PASSWORD '...'; "
                        "GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader."
                    )
                yield db
            except psycopg.Error as error:
                cause = error.diag.message_primary or type(error).__name__
                advice = error.diag.message_hint or ONE_SELECT
                raise ToolError(f"Postgres says: {cause}. {advice}") from None

    def _connect(self) -> psycopg.Connection[Any]:
        try:
            return psycopg.connect(
                self._url, connect_timeout=5, tcp_user_timeout=30_000, client_encoding="utf8"
            )
        except psycopg.Error as error:
            # The rest of the message may repeat pieces of the URL, and so of its password.
            said = re.search(r"FATAL: +(.*)", str(error))
            cause = said[1] if said else "no server answers there"
            raise ToolError(f"Cannot connect: {cause}. Check url in [tools.sql].") from None
