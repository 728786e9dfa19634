"""The tables that every job uses. Each other table stands in the module that queries it.

Triggers are only in the migrations. Among them, one bars illegal moves and one keeps `spending`.
"""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Date,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Numeric,
    Sequence,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
    text,
)

from agency.flow.cards import State
from agency.teams.parts import MessageType

metadata = MetaData()
Moment = DateTime(timezone=True)
Dollars = Numeric(18, 9, asdecimal=False)


def required(name: str, *details: Any, **options: Any) -> Column[Any]:
    return Column(name, *details, nullable=False, **options)


def _counts(*names: str, type: Any = Integer) -> list[Column[Any]]:
    return [required(name, type, server_default="0") for name in names]


def now(name: str) -> Column[Any]:
    return required(name, Moment, server_default=text("now()"))


def of_job() -> Column[Any]:
    """The first column of the key of a row that goes when its job does."""
    return Column("job", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)


def one_of(column: str, values: Iterable[str], name: str) -> CheckConstraint:
    return CheckConstraint(f"{column} = ANY('{{{','.join(values)}}}')", name)


def _log(name: str, *columns: Any) -> Table:
    return Table(
        name,
        metadata,
        Column("card", BigInteger, ForeignKey("cards.id", ondelete="CASCADE"), primary_key=True),
        Column("id", BigInteger, Identity(), primary_key=True),
        now("at"),
        *columns,
    )


jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    required("state", Text, server_default="running"),
    Column("pause_code", Text),
    Column("pause_reason", Text),
    required("setup", JSON),
    required("revision", Integer, server_default="1"),
    Column("repository", Text, ForeignKey("documents.id")),
    required("root", LargeBinary),
    required("out", LargeBinary),
    *_counts("inputs", "done", "needs_human", "failed", "cancelled"),
    now("created_at"),
    Column("ended_at", Moment),
    required("team", Text, server_default=""),
    Column("part_of", Text),
    one_of("state", ("running", "paused", "finished", "cancelled"), "job_state"),
    CheckConstraint("(state = 'paused') = (pause_code IS NOT NULL)", "pause_has_a_cause"),
    CheckConstraint("done + needs_human + failed + cancelled <= inputs", "inputs_end_once"),
    Index("running_jobs", "id", postgresql_where=text("state = 'running'")),
    Index("jobs_by_team", "team", "created_at"),
    Index("parts_of_jobs", "part_of", postgresql_where=text("part_of IS NOT NULL")),
    Index("jobs_by_repository", "repository", postgresql_where=text("repository IS NOT NULL")),
)

documents = Table(
    "documents",
    metadata,
    Column("id", Text, primary_key=True),
    Column("content", LargeBinary),
    Column("text", Text),
    Column("layout", JSON),
    CheckConstraint("(content IS NULL) <> (text IS NULL)", "bytes_or_text"),
)

inputs = Table(
    "inputs",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    required("job", Text, ForeignKey("jobs.id", ondelete="CASCADE")),
    required("position", Integer),
    required("name", Text),
    required("path", LargeBinary),
    Column("document", Text, ForeignKey("documents.id")),
    required("status", Text, server_default="pending"),
    Column("error", JSON),
    Column("ended_at", Moment),
    required("canary", Boolean, server_default="false"),
    UniqueConstraint("job", "position", name="input_order"),
    one_of(
        "status",
        ("pending", "running", "gated", "done", "needs_human", "failed", "cancelled"),
        "input_status",
    ),
    CheckConstraint(
        "(status IN ('pending', 'running', 'gated')) = (ended_at IS NULL)", "end_has_a_time"
    ),
    CheckConstraint("status <> 'running' OR document IS NOT NULL", "running_has_a_document"),
    Index(
        "waiting_inputs",
        "job",
        "position",
        postgresql_where=text("status = 'pending' AND document IS NOT NULL"),
    ),
    Index("running_inputs", "job", postgresql_where=text("status = 'running'")),
    Index("gated_inputs", "job", postgresql_where=text("status = 'gated'")),
    Index("ended_inputs", "job", "ended_at", postgresql_where=text("ended_at IS NOT NULL")),
)

overviews = Table(
    "overviews",
    metadata,
    Column("input_id", BigInteger, ForeignKey("inputs.id", ondelete="CASCADE"), primary_key=True),
    required("lines", JSON),
    required("as_of", Moment),
)

card_ids = Sequence("card_ids", start=1001, metadata=metadata)

# No index covers a column that changes from turn to turn, so that updates stay on their page.
cards = Table(
    "cards",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    required("input_id", BigInteger, ForeignKey("inputs.id", ondelete="CASCADE")),
    *(required(name, Text) for name in ("step", "goal", "role", "turn", "kind", "state")),
    required("criteria", JSON),
    required("needs", ARRAY(BigInteger)),
    *(required(name, Integer) for name in ("priority", "version", "round")),
    *_counts("first_span", "end_span", "reviewed", "bad_replies", "errors", "waits", "crashes"),
    required("final", Boolean),
    required("starved", Boolean),
    required("gate", Boolean, server_default="false"),
    *(required(name, JSON, server_default="[]") for name in ("tools", "runs")),
    Column("context_tokens", Integer),
    *(Column(name, Text) for name in ("code", "reason", "complaint", "planner")),
    Column("result", JSON),
    Column("best", JSON),
    Column("work", JSON),
    required("comments", JSON),
    required("time_limit", Double),
    *(Column(name, Moment) for name in ("deadline", "due_at", "sent_at", "lease_until")),
    *_counts("plans", "fence"),
    one_of("state", State, "card_state"),
    CheckConstraint(
        "due_at IS NULL OR state <> ALL('{passed,done,failed,waiting_human}')", "rest_is_not_due"
    ),
    CheckConstraint(
        "code IS NOT NULL OR state <> ALL('{failed,waiting_human}')", "stop_has_a_cause"
    ),
    CheckConstraint("state <> 'in_review' OR result IS NOT NULL", "review_has_a_result"),
    CheckConstraint("id <> ALL(needs)", "card_does_not_need_itself"),
    Index("cards_by_input", "input_id"),
    Index("cards_with_needs", "input_id", postgresql_where=text("needs <> '{}'")),
    Index("one_final_card", "input_id", unique=True, postgresql_where=text("final")),
    postgresql_with={"fillfactor": 50},
)

decisions = _log(
    "decisions", required("before", Text), required("after", Text), required("reason", Text)
)

messages = _log(
    "messages",
    *(required(name, Text) for name in ("step", "type", "sender", "receiver")),
    required("content", JSON),
    required("meta", JSON),
    one_of("type", MessageType, "message_type"),
)

blackboard = Table(
    "blackboard",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    required("scope", Text),
    Column("job", Text, ForeignKey("jobs.id", ondelete="CASCADE")),
    Column("card", BigInteger, ForeignKey("cards.id", ondelete="CASCADE")),
    required("author", Text),
    Column("key", Text),
    Column("version", Integer),
    required("value", Text),
    now("at"),
    one_of("scope", ("project", "card", "private"), "entry_scope"),
    CheckConstraint("(scope = 'project') = (job IS NOT NULL)", "project_entry_has_a_job"),
    CheckConstraint("(job IS NULL) <> (card IS NULL)", "entry_has_one_owner"),
    Index("entries_by_card", "card"),
    Index("entries_by_job", "job"),
)

project_entries = Table(
    "project_entries",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("team", "key")),
    Column("version", Integer, primary_key=True),
    Column("value", Text),
    now("at"),
)

# A claim makes at most one call, so the card and the fencing number name it.
calls = Table(
    "calls",
    metadata,
    Column("card", BigInteger, ForeignKey("cards.id", ondelete="CASCADE"), primary_key=True),
    Column("fence", Integer, primary_key=True),
    required("version", Integer),
    *(required(name, Text) for name in ("job", "role", "model")),
    required("status", Text, server_default="open"),
    required("prompt", JSON),
    Column("reply", Text),
    Column("error", Text),
    required("tokens", Integer),
    Column("cost", Dollars),
    Column("usage", JSON),
    Column("latency", Double),
    Column("team_version", Text),
    Column("request", Uuid),
    now("at"),
    one_of("status", ("open", "ok", "bad_reply", "error", "lost", "late"), "call_status"),
    CheckConstraint("tokens >= 0 AND cost >= 0", "no_refunds"),
    Index("open_calls", "card", postgresql_where=text("status = 'open'")),
    Index("lost_calls", "job", postgresql_where=text("status = 'lost'")),
)

# No foreign key: a month's bill outlives the jobs that ran it up.
spending = Table(
    "spending",
    metadata,
    Column("job", Text, primary_key=True),
    Column("month", Date, primary_key=True),
    *_counts("calls", "tokens", "cached_tokens", "held_calls", "held_tokens", type=BigInteger),
    *_counts("cost", "held_cost", type=Dollars),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    required("slots", Integer),
    required("alive_until", Moment),
)
