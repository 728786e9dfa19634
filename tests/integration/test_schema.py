import json
from contextlib import suppress
from importlib import import_module
from itertools import product
from pathlib import Path
from pkgutil import walk_packages

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError

from agency import store
from agency.flow.cards import MOVES, State
from agency.jobs.output import results
from agency.store import history, inputs, jobs, summaries
from agency.store.database import connect
from agency.store.migrate import MIGRATIONS
from agency.store.tables import metadata
from agency.teams.load import load_team

DEFINITIONS = text("""
    WITH tables AS (
        SELECT oid, relname, reloptions FROM pg_class
        WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r'
    )
    SELECT concat_ws(' ', relname, reloptions) FROM tables
    UNION SELECT concat_ws(' ', relname, attname, format_type(atttypid, atttypmod),
        attcollation::regcollation, attnotnull, attidentity, pg_get_expr(adbin, adrelid))
    FROM tables JOIN pg_attribute ON attrelid = tables.oid
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attnum > 0 AND NOT attisdropped
    UNION SELECT concat_ws(' ', relname, conname, pg_get_constraintdef(c.oid))
    FROM tables JOIN pg_constraint c ON conrelid = tables.oid WHERE contype <> 't'  -- No triggers.
    UNION SELECT replace(indexdef, schemaname || '.', '')
    FROM pg_indexes WHERE schemaname = current_schema()
    UNION SELECT concat_ws(' ', sequencename, data_type, start_value, increment_by)
    FROM pg_sequences WHERE schemaname = current_schema()
""")
PLANTED = [
    "CREATE TABLE extra ()",
    "DROP TABLE carryovers",
    "ALTER TABLE cards RESET (fillfactor)",
    "ALTER TABLE reuses ADD extra int",
    "ALTER TABLE reuses ALTER tokens TYPE bigint",
    "ALTER TABLE reuses ALTER cost TYPE numeric(18, 2)",
    "ALTER TABLE reuses ALTER job DROP NOT NULL",
    'ALTER TABLE cells ALTER words TYPE text COLLATE "default"',
    "ALTER TABLE batches ALTER requests SET DEFAULT 1",
    "ALTER TABLE alerts ALTER id SET GENERATED ALWAYS",
    "ALTER TABLE calls DROP CONSTRAINT no_refunds, ADD CONSTRAINT no_refunds CHECK (tokens >= 0)",
    "ALTER TABLE audits DROP CONSTRAINT audits_job_fkey, ADD FOREIGN KEY (job) REFERENCES jobs",
    "ALTER TABLE batch_lanes DROP CONSTRAINT one_lane",
    "DROP INDEX twin_inputs",
    "DROP INDEX reusable_calls; CREATE INDEX reusable_calls ON calls (request)",
    "ALTER SEQUENCE card_ids START 1",
]
AN_INPUT = text("""
    WITH job AS (INSERT INTO jobs (id, setup, root, out) VALUES ('j', '{}', '', '') RETURNING id)
    INSERT INTO inputs (job, position, name, path) SELECT id, 0, 'a', '' FROM job RETURNING id
""")
A_CARD = text("""
    INSERT INTO cards (id, input_id, state, step, goal, role, turn, kind, criteria, needs, priority,
        version, round, final, starved, comments, time_limit, code, result)
    VALUES (nextval('card_ids'), :input, :state, '', '', '', '', 'worker', '[]', '{}', 0,
        1, 1, false, false, '[]', 1, 'why', '{}')
    RETURNING id
""")
A_CALL = text("""
    INSERT INTO calls (card, fence, version, job, role, model, status, prompt, tokens, usage)
    VALUES (:card, 1, 1, 'j', '', '', 'ok', '[]', 10, :usage)
""")


@pytest.fixture
def db(shared_stack):
    """A transaction that is never committed."""
    engine = connect(shared_stack.services()[0])
    with engine.connect() as connection:
        yield connection
    engine.dispose()


def enter_empty_schema(db, name):
    db.execute(text(f"CREATE SCHEMA {name}; SET LOCAL search_path = {name}"))


def upgrade(db, revision):
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(MIGRATIONS))
    command.upgrade(config, revision)


def definitions(db):
    return {line for line in db.scalars(DEFINITIONS) if "agency_version" not in line}


def test_the_migrations_build_the_tables_that_the_code_declares(db):
    for module in walk_packages(store.__path__, "agency.store."):  # Many declare tables.
        import_module(module.name)
    enter_empty_schema(db, "declared")
    metadata.create_all(db)
    declared = definitions(db)
    enter_empty_schema(db, "migrated")
    upgrade(db, "head")

    assert definitions(db) == declared

    for difference in PLANTED:
        with db.begin_nested() as savepoint:
            db.execute(text(difference))
            assert definitions(db) != declared, f"The comparison misses: {difference}"
            savepoint.rollback()
    assert definitions(db) == declared


def test_cached_tokens_from_before_they_were_totalled_are_counted(db):
    enter_empty_schema(db, "older")
    upgrade(db, "0015")
    card = db.scalar(A_CARD, {"input": db.scalar(AN_INPUT), "state": "done"})
    db.execute(A_CALL, {"card": card, "usage": json.dumps({"cached_tokens": 7})})

    upgrade(db, "head")

    assert summaries.summary(db, "j").cached_tokens == 7


def test_only_lost_calls_count_as_lost(db):
    enter_empty_schema(db, "own")
    upgrade(db, "head")
    db.execute(
        A_CALL,
        {"card": db.scalar(A_CARD, {"input": db.scalar(AN_INPUT), "state": "done"}), "usage": None},
    )
    assert history.lost_calls(db, "j") == 0

    db.execute(text("UPDATE calls SET status = 'lost'"))

    assert (history.lost_calls(db, "j"), history.lost_calls(db, "other")) == (1, 0)


def test_a_job_from_before_versions_is_migrated_and_opens(db):
    enter_empty_schema(db, "older")
    upgrade(db, "0002")
    team = load_team("digest").model_dump(mode="json", exclude={"version", "release", "watch"})
    empty = {
        key: {} for key in ("models", "casting", "instructions", "schemas", "tools", "ceilings")
    }
    setup = json.dumps({"team": team, "entries": [], "rows": False} | empty)
    db.execute(AN_INPUT)
    db.execute(text("UPDATE jobs SET setup = :setup"), {"setup": setup})

    upgrade(db, "head")

    job = jobs.load(db, "j")
    assert (summaries.summary(db, "j").team, job.setup.team.version) == ("digest", "")
    [result] = results.load(db, job, inputs.page(db, "j", -1, 1))
    assert result.as_json(job.setup.team, Path())["version"] is None


def test_the_database_refuses_exactly_the_moves_that_the_table_lacks(db):
    input_id = db.scalar(AN_INPUT)
    allowed = {state: set() for state in State}

    for before, after in product(State, State):
        card = db.scalar(A_CARD, {"input": input_id, "state": before.value})
        move = text("UPDATE cards SET state = :state WHERE id = :id")
        with suppress(IntegrityError), db.begin_nested():
            db.execute(move, {"state": after.value, "id": card})
            allowed[before].add(after)

    assert allowed == {state: moves | {state} for state, moves in MOVES.items()}
