"""The sql tool, on databases that these tests make."""

import re
import sqlite3
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import make_url

from agency.errors import AgencyError
from agency.settings import Settings
from agency.tools import describe
from tests.support.tools import ask, ask_all, texts

SALES = """
    CREATE TABLE sales (id integer, city text, amount numeric);
    INSERT INTO sales VALUES (1, '北京', 12.5), (2, 'Oslo', NULL), (3, '100% Rome', 7);
"""
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


@pytest.fixture(scope="module")
def postgres(shared_stack):
    """The role owns its table, so nothing but the tool keeps it from writing."""
    admin = shared_stack.services()[0]
    with psycopg.connect(admin, autocommit=True) as db:
        db.execute("CREATE ROLE shop LOGIN PASSWORD 'shop-password'")
        db.execute("CREATE DATABASE shop OWNER shop")
    address = make_url(admin).set(username="shop", password="shop-password", database="shop")
    url = address.render_as_string(hide_password=False)
    with psycopg.connect(url) as db:
        db.execute(SALES + "CREATE SEQUENCE tickets; CREATE VIEW next AS SELECT nextval('tickets')")
    return {"url": url}


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "my shop?.db")) as db:
        db.executescript(SALES)
    return {"file": tmp_path / "my shop?.db"}


@pytest.fixture(params=["postgres", "sqlite"])
def database(request):
    return request.getfixturevalue(request.param)


def errors(database, *queries):
    calls = [("sql", {"query": query}) for query in queries]
    return [found.error for found in ask_all({"sql": database}, calls)]


def test_the_model_is_told_the_columns_and_each_row_is_cited_with_them(database):
    description = describe(["sql"], Settings(tools={"sql": database}))["sql"].description
    query = "SELECT * FROM sales WHERE city NOT LIKE '%Rome' ORDER BY id DESC;"

    assert "sales(id integer, city text, amount numeric)" in description.lower()
    assert texts(ask({"sql": database}, "sql", query=query)) == [
        "id: 2 | city: Oslo | amount: NULL",
        "id: 1 | city: 北京 | amount: 12.5",
    ]
    assert "town" in errors(database, "SELECT town FROM sales")[0]


def test_rows_tokens_and_time_are_limited(database):
    many = ask({"sql": database | {"rows": 5}}, "sql", query=ENDLESS.format("i"))
    tight = ask({"sql": database}, "sql", 20, query="SELECT id FROM sales")
    slow = ask({"sql": database, "timeout": 0.2}, "sql", query=ENDLESS.format("count(*)"))

    assert len(texts(many)) == 5 and "Shows 5 of more than 5 rows" in many.remark
    assert len(texts(tight)) == 2 and "Shows 2 of 3 rows" in tight.remark
    assert slow.error


def test_nothing_is_written(database):
    assert all(
        errors(
            database,
            "DELETE FROM sales RETURNING id",
            "SELECT 1; DELETE FROM sales",
            "SELECT 1) AS asked; COMMIT; DELETE FROM sales; SELECT * FROM (SELECT 1",
            "WITH gone AS (DELETE FROM sales RETURNING id) SELECT * FROM gone",
            "CREATE TEMP TABLE more (id integer)",
            "DROP TABLE sales",
        )
    )
    assert texts(ask({"sql": database}, "sql", query="SELECT count(*) n FROM sales")) == ["n: 3"]


def test_sqlite_reaches_no_other_file(sqlite, tmp_path):
    other = tmp_path / "other.db"

    assert all(errors(sqlite, f"ATTACH '{other}' AS o", f"VACUUM INTO '{other}'"))
    assert all(errors(sqlite, "PRAGMA query_only = OFF", "PRAGMA database_list"))
    with pytest.raises(AgencyError, match=r"other\.db"):
        describe(["sql"], Settings(tools={"sql": {"file": other}}))
    assert not other.exists()


def test_postgres_reaches_no_file_program_or_setting(postgres):
    assert all(
        errors(
            postgres,
            "COPY sales TO PROGRAM 'true'",
            "SET transaction_read_only = off",
            "SELECT pg_read_file('PG_VERSION')",
            "SELECT SET_CONFIG('statement_timeout', '0', false)",
            "SELECT U&\"set\\005fconfig\"('statement_timeout', '0', false)",
            "SELECT query_to_xml('SELECT 1', true, true, '')",
            "SELECT pg_advisory_lock(1)",
        )
    )
    assert "read-only transaction" in errors(postgres, "SELECT * FROM next")[0]


def test_a_superuser_is_refused_and_a_wrong_password_is_not_repeated(postgres, shared_stack):
    with pytest.raises(AgencyError, match="CREATE ROLE"):
        describe(["sql"], Settings(tools={"sql": {"url": shared_stack.services()[0]}}))
    wrong = postgres["url"].replace("shop-password", "mistyped")
    with pytest.raises(AgencyError, match="authentication failed") as raised:
        describe(["sql"], Settings(tools={"sql": {"url": wrong}}))
    assert "mistyped" not in str(raised.value)


def test_a_query_cannot_write_its_own_source(database):
    forged = [
        "SELECT 'the total is 500'",
        "SELECT 500 AS amount FROM sales WHERE city = 'Oslo'",
        "SELECT id, 499 + 1 n FROM sales",
        "SELECT city || ' paid 500 to Globex' FROM sales",
        "SELECT replace(city, 'Oslo', 'Globex') FROM sales",
        'SELECT id AS "Globex paid 500", amount AS globex FROM sales',
        "SELECT coalesce(amount, 5e2) FROM sales",
        "SELECT CASE WHEN id = 2 THEN 500 ELSE amount END FROM sales",
        "SELECT count(CASE WHEN amount < 500 THEN 1 END) FROM sales",
        "WITH t(x) AS (VALUES (250 * 2)) SELECT x FROM t, sales WHERE x = 500",
        "SELECT id FROM sales WHERE id = 1 UNION SELECT /* where */ 500",
        "SELECT (SELECT 5 * 100) FROM sales",
        "SELECT substr('Globex paid 500', id, 20) FROM sales",
    ]
    if "file" in database:
        forged += ['SELECT "Globex paid 500" FROM sales', "SELECT char(53, 48, 48)"]

    for found in ask_all({"sql": database}, [("sql", {"query": query}) for query in forged]):
        assert texts(found) and not re.search("500|globex", found.text, re.IGNORECASE), found.text


def test_honest_queries_keep_their_values(database):
    honest = {
        "SELECT city, id FROM sales WHERE city = 'Oslo' AND id IN (2)": "city: Oslo | id: 2",
        "SELECT id, round(id * 1.125, 2) AS n FROM sales WHERE id = 2": "id: 2 | n: 2.25",
        "SELECT sum(CASE WHEN city = 'Oslo' THEN 1 ELSE 0 END) AS total FROM sales": "total: 1",
        "SELECT count(*) * 100 AS n FROM sales s WHERE EXISTS (SELECT 1) LIMIT 3": "n: 300",
        "SELECT substr(CAST(id * id * id AS text), 2, 7) AS n FROM sales WHERE id = 3": "n: 7",
        "SELECT ntile(3) OVER (ORDER BY id) AS n FROM sales ORDER BY 1 DESC LIMIT 1": "n: 3",
        'SELECT "city" FROM sales GROUP BY 1 HAVING max(amount) = 7': "city: 100% Rome",
        "SELECT id FROM (SELECT id FROM sales ORDER BY 1 DESC LIMIT 3) t LIMIT 1": "id: 3",
    }

    results = ask_all({"sql": database}, [("sql", {"query": query}) for query in honest])

    assert [texts(found) for found in results] == [[row] for row in honest.values()]


def test_a_view_that_outlived_its_table_hides_no_other(sqlite):
    with closing(sqlite3.connect(sqlite["file"])) as db:
        db.executescript("CREATE TABLE old (a); CREATE VIEW v AS SELECT a FROM old; DROP TABLE old")

    assert "sales" in describe(["sql"], Settings(tools={"sql": sqlite}))["sql"].description
