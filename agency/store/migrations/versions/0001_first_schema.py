"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

MOVES = {
    "unassigned": "in_progress failed waiting_human",
    "in_progress": "unassigned in_review passed rejected reopened failed waiting_human",
    "in_review": "passed rejected reopened failed waiting_human",
    "passed": "reopened done failed",
    "rejected": "in_progress reopened failed waiting_human",
    "reopened": "in_progress failed waiting_human",
    "done": "reopened failed",
    "failed": "reopened",
    "waiting_human": "in_review passed reopened failed",
}
LEGAL = ",".join(f"{before}>{after}" for before in MOVES for after in MOVES[before].split())

BAR_ILLEGAL_MOVES = f"""
CREATE FUNCTION refuse_move() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE check_violation USING
        MESSAGE = 'TASK-' || OLD.id || ' cannot go from ' || OLD.state || ' to ' || NEW.state;
END $$;

CREATE TRIGGER legal_moves BEFORE UPDATE OF state ON cards FOR EACH ROW
WHEN (OLD.state <> NEW.state AND OLD.state || '>' || NEW.state <> ALL('{{{LEGAL}}}'))
EXECUTE FUNCTION refuse_move();
"""

KEEP_SPENDING = """
CREATE FUNCTION count_{event}() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO spending AS s (job, month, calls, tokens, cost, held_calls, held_tokens, held_cost)
    SELECT job, date_trunc('month', at AT TIME ZONE 'UTC')::date,
        coalesce(sum(sign) FILTER (WHERE status <> 'open'), 0),
        coalesce(sum(sign * tokens) FILTER (WHERE status <> 'open'), 0),
        coalesce(sum(sign * cost) FILTER (WHERE status <> 'open'), 0),
        coalesce(sum(sign) FILTER (WHERE status = 'open'), 0),
        coalesce(sum(sign * tokens) FILTER (WHERE status = 'open'), 0),
        coalesce(sum(sign * cost) FILTER (WHERE status = 'open'), 0)
    FROM ({changes}) AS changes GROUP BY 1, 2 ORDER BY 1, 2
    ON CONFLICT (job, month) DO UPDATE SET
        calls = s.calls + excluded.calls,
        tokens = s.tokens + excluded.tokens,
        cost = s.cost + excluded.cost,
        held_calls = s.held_calls + excluded.held_calls,
        held_tokens = s.held_tokens + excluded.held_tokens,
        held_cost = s.held_cost + excluded.held_cost;
    RETURN NULL;
END $$;

CREATE TRIGGER count_{event} AFTER {event} ON calls REFERENCING {tables}
FOR EACH STATEMENT EXECUTE FUNCTION count_{event}();
"""
ADDED = "SELECT 1 AS sign, job, at, status, tokens, cost FROM added"
REMOVED = "SELECT -1, job, at, status, tokens, cost FROM removed"


def upgrade() -> None:
    op.create_table(
        "documents",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=True),
        sa.Column("text", sa.Text(), nullable=True),
        sa.Column("layout", sa.JSON(), nullable=True),
        sa.CheckConstraint("(content IS NULL) <> (text IS NULL)", name="bytes_or_text"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), server_default="running", nullable=False),
        sa.Column("pause_code", sa.Text(), nullable=True),
        sa.Column("pause_reason", sa.Text(), nullable=True),
        sa.Column("setup", sa.JSON(), nullable=False),
        sa.Column("revision", sa.Integer(), server_default="1", nullable=False),
        sa.Column("repository", sa.Text(), sa.ForeignKey("documents.id"), nullable=True),
        sa.Column("root", sa.LargeBinary(), nullable=False),
        sa.Column("out", sa.LargeBinary(), nullable=False),
        sa.Column("inputs", sa.Integer(), server_default="0", nullable=False),
        sa.Column("done", sa.Integer(), server_default="0", nullable=False),
        sa.Column("needs_human", sa.Integer(), server_default="0", nullable=False),
        sa.Column("failed", sa.Integer(), server_default="0", nullable=False),
        sa.Column("cancelled", sa.Integer(), server_default="0", nullable=False),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
        ),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True),
        sa.CheckConstraint(
            "(state = 'paused') = (pause_code IS NOT NULL)", name="pause_has_a_cause"
        ),
        sa.CheckConstraint("state = ANY('{running,paused,finished,cancelled}')", name="job_state"),
        sa.CheckConstraint(
            "done + needs_human + failed + cancelled <= inputs", name="inputs_end_once"
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "running_jobs", "jobs", ["id"], unique=False, postgresql_where=sa.text("state = 'running'")
    )
    op.create_index(
        "jobs_by_repository",
        "jobs",
        ["repository"],
        postgresql_where=sa.text("repository IS NOT NULL"),
    )
    op.create_table(
        "spending",
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("month", sa.Date(), nullable=False),
        sa.Column("calls", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("tokens", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("held_calls", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("held_tokens", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column(
            "cost",
            sa.Numeric(precision=18, scale=9, asdecimal=False),
            server_default="0",
            nullable=False,
        ),
        sa.Column(
            "held_cost",
            sa.Numeric(precision=18, scale=9, asdecimal=False),
            server_default="0",
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("job", "month"),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("slots", sa.Integer(), nullable=False),
        sa.Column("alive_until", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "inputs",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("document", sa.Text(), nullable=True),
        sa.Column("status", sa.Text(), server_default="pending", nullable=False),
        sa.Column("error", sa.JSON(), nullable=True),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True),
        sa.CheckConstraint(
            "(status IN ('pending', 'running', 'gated')) = (ended_at IS NULL)",
            name="end_has_a_time",
        ),
        sa.CheckConstraint(
            "status <> 'running' OR document IS NOT NULL", name="running_has_a_document"
        ),
        sa.CheckConstraint(
            "status = ANY('{pending,running,gated,done,needs_human,failed,cancelled}')",
            name="input_status",
        ),
        sa.ForeignKeyConstraint(
            ["document"],
            ["documents.id"],
        ),
        sa.ForeignKeyConstraint(["job"], ["jobs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("job", "position", name="input_order"),
    )
    op.create_index("gated_inputs", "inputs", ["job"], postgresql_where=sa.text("status = 'gated'"))
    op.create_index(
        "ended_inputs",
        "inputs",
        ["job", "ended_at"],
        unique=False,
        postgresql_where=sa.text("ended_at IS NOT NULL"),
    )
    op.create_index(
        "inputs_by_document",
        "inputs",
        ["document"],
        unique=False,
        postgresql_where=sa.text("document IS NOT NULL"),
    )
    op.create_index(
        "running_inputs",
        "inputs",
        ["job"],
        unique=False,
        postgresql_where=sa.text("status = 'running'"),
    )
    op.create_index(
        "waiting_inputs",
        "inputs",
        ["job", "position"],
        unique=False,
        postgresql_where=sa.text("status = 'pending' AND document IS NOT NULL"),
    )
    op.create_table(
        "cards",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("input_id", sa.BigInteger(), nullable=False),
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("goal", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("turn", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("criteria", sa.JSON(), nullable=False),
        sa.Column("needs", sa.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("round", sa.Integer(), nullable=False),
        sa.Column("first_span", sa.Integer(), server_default="0", nullable=False),
        sa.Column("end_span", sa.Integer(), server_default="0", nullable=False),
        sa.Column("reviewed", sa.Integer(), server_default="0", nullable=False),
        sa.Column("bad_replies", sa.Integer(), server_default="0", nullable=False),
        sa.Column("errors", sa.Integer(), server_default="0", nullable=False),
        sa.Column("waits", sa.Integer(), server_default="0", nullable=False),
        sa.Column("crashes", sa.Integer(), server_default="0", nullable=False),
        sa.Column("final", sa.Boolean(), nullable=False),
        sa.Column("starved", sa.Boolean(), nullable=False),
        sa.Column("gate", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("tools", sa.JSON(), server_default="[]", nullable=False),
        sa.Column("runs", sa.JSON(), server_default="[]", nullable=False),
        sa.Column("planner", sa.Text(), nullable=True),
        sa.Column("plans", sa.Integer(), server_default="0", nullable=False),
        sa.Column("context_tokens", sa.Integer(), nullable=True),
        sa.Column("code", sa.Text(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("complaint", sa.Text(), nullable=True),
        sa.Column("result", sa.JSON(), nullable=True),
        sa.Column("best", sa.JSON(), nullable=True),
        sa.Column("work", sa.JSON(), nullable=True),
        sa.Column("comments", sa.JSON(), nullable=False),
        sa.Column("time_limit", sa.Double(), nullable=False),
        sa.Column("deadline", sa.DateTime(timezone=True), nullable=True),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("sent_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("lease_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("fence", sa.Integer(), server_default="0", nullable=False),
        sa.CheckConstraint(
            "code IS NOT NULL OR state <> ALL('{failed,waiting_human}')", name="stop_has_a_cause"
        ),
        sa.CheckConstraint(
            "due_at IS NULL OR state <> ALL('{passed,done,failed,waiting_human}')",
            name="rest_is_not_due",
        ),
        sa.CheckConstraint(
            "state <> 'in_review' OR result IS NOT NULL", name="review_has_a_result"
        ),
        sa.CheckConstraint(
            "state = ANY('{unassigned,in_progress,in_review,passed,rejected,reopened,done,failed,"
            "waiting_human}')",
            name="card_state",
        ),
        sa.CheckConstraint("id <> ALL(needs)", name="card_does_not_need_itself"),
        sa.ForeignKeyConstraint(["input_id"], ["inputs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("cards_by_input", "cards", ["input_id"], unique=False)
    op.create_index(
        "cards_with_needs",
        "cards",
        ["input_id"],
        unique=False,
        postgresql_where=sa.text("needs <> '{}'"),
    )
    op.create_index(
        "one_final_card", "cards", ["input_id"], unique=True, postgresql_where=sa.text("final")
    )
    op.create_table(
        "blackboard",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("job", sa.Text(), nullable=True),
        sa.Column("card", sa.BigInteger(), nullable=True),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column(
            "at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.CheckConstraint(
            "(scope = 'project') = (job IS NOT NULL)", name="project_entry_has_a_job"
        ),
        sa.CheckConstraint("scope = ANY('{project,card,private}')", name="entry_scope"),
        sa.CheckConstraint("(job IS NULL) <> (card IS NULL)", name="entry_has_one_owner"),
        sa.ForeignKeyConstraint(["card"], ["cards.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["job"], ["jobs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("entries_by_card", "blackboard", ["card"], unique=False)
    op.create_index("entries_by_job", "blackboard", ["job"], unique=False)
    op.create_table(
        "project_entries",
        sa.Column("team", sa.Text(), primary_key=True),
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("version", sa.Integer(), primary_key=True),
        sa.Column("value", sa.Text(), nullable=True),
        sa.Column(
            "at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
    )
    op.create_table(
        "overviews",
        sa.Column("input_id", sa.BigInteger(), primary_key=True),
        sa.Column("lines", sa.JSON(), nullable=False),
        sa.Column("as_of", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["input_id"], ["inputs.id"], ondelete="CASCADE"),
    )
    op.create_table(
        "calls",
        sa.Column("card", sa.BigInteger(), nullable=False),
        sa.Column("fence", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), server_default="open", nullable=False),
        sa.Column("prompt", sa.JSON(), nullable=False),
        sa.Column("reply", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("tokens", sa.Integer(), nullable=False),
        sa.Column("cost", sa.Numeric(precision=18, scale=9, asdecimal=False), nullable=True),
        sa.Column("usage", sa.JSON(), nullable=True),
        sa.Column("latency", sa.Double(), nullable=True),
        sa.Column(
            "at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.CheckConstraint(
            "status = ANY('{open,ok,bad_reply,error,lost,late}')", name="call_status"
        ),
        sa.CheckConstraint("tokens >= 0 AND cost >= 0", name="no_refunds"),
        sa.ForeignKeyConstraint(["card"], ["cards.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("card", "fence"),
    )
    op.create_index(
        "open_calls", "calls", ["card"], unique=False, postgresql_where=sa.text("status = 'open'")
    )
    op.create_table(
        "decisions",
        sa.Column("card", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column(
            "at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.Column("before", sa.Text(), nullable=False),
        sa.Column("after", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["card"], ["cards.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("card", "id"),
    )
    op.create_table(
        "messages",
        sa.Column("card", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column(
            "at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("receiver", sa.Text(), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.Column("meta", sa.JSON(), nullable=False),
        sa.CheckConstraint(
            "type = ANY('{plan,action,result,review,retry,done,"
            "assignment,delivery,defect,review_comment,completion}')",
            name="message_type",
        ),
        sa.ForeignKeyConstraint(["card"], ["cards.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("card", "id"),
    )
    op.execute("CREATE SEQUENCE card_ids START 1001")
    # Room on each page lets a card's many updates skip the indexes.
    op.execute("ALTER TABLE cards SET (fillfactor = 50)")
    op.execute(BAR_ILLEGAL_MOVES)
    op.execute(KEEP_SPENDING.format(event="insert", tables="NEW TABLE added", changes=ADDED))
    op.execute(
        KEEP_SPENDING.format(
            event="update",
            tables="NEW TABLE added OLD TABLE removed",
            changes=f"{ADDED} UNION ALL {REMOVED}",
        )
    )
