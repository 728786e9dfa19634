"""A job's totals count cached tokens, and the webhook is told the whole bill."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

# Only an update gives a call its usage, so the trigger for inserts stays as it is.
KEEP_SPENDING = """
CREATE OR REPLACE FUNCTION count_update() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO spending AS s
        (job, month, calls, tokens, cost, held_calls, held_tokens, held_cost, cached_tokens)
    SELECT job, date_trunc('month', at AT TIME ZONE 'UTC')::date,
        coalesce(sum(sign) FILTER (WHERE status <> 'open'), 0),
        coalesce(sum(sign * tokens) FILTER (WHERE status <> 'open'), 0),
        coalesce(sum(sign * cost) FILTER (WHERE status <> 'open'), 0),
        coalesce(sum(sign) FILTER (WHERE status = 'open'), 0),
        coalesce(sum(sign * tokens) FILTER (WHERE status = 'open'), 0),
        coalesce(sum(sign * cost) FILTER (WHERE status = 'open'), 0),
        coalesce(sum(sign * (usage->>'cached_tokens')::bigint), 0)
    FROM (
        SELECT 1 AS sign, job, at, status, tokens, cost, usage FROM added
        UNION ALL SELECT -1, job, at, status, tokens, cost, usage FROM removed
    ) AS changes GROUP BY 1, 2 ORDER BY 1, 2
    ON CONFLICT (job, month) DO UPDATE SET
        calls = s.calls + excluded.calls,
        tokens = s.tokens + excluded.tokens,
        cost = s.cost + excluded.cost,
        held_calls = s.held_calls + excluded.held_calls,
        held_tokens = s.held_tokens + excluded.held_tokens,
        held_cost = s.held_cost + excluded.held_cost,
        cached_tokens = s.cached_tokens + excluded.cached_tokens;
    RETURN NULL;
END $$;
"""

COUNT_EARLIER_CALLS = """
UPDATE spending s SET cached_tokens = k.cached FROM (
    SELECT job, date_trunc('month', at AT TIME ZONE 'UTC')::date,
        sum((usage->>'cached_tokens')::bigint)
    FROM calls GROUP BY 1, 2
) k (job, month, cached)
WHERE (s.job, s.month) = (k.job, k.month) AND k.cached > 0
"""

# It waits for the commit, since the last calls are settled after the job's row has changed.
ANNOUNCE_ENDS = """
CREATE OR REPLACE FUNCTION announce_end() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO outbox (event, message, facts)
    SELECT 'job.' || NEW.state,
        format('%s (%s) is %s: %s of %s done, %s for a human, %s failed.',
            NEW.id, NEW.team, NEW.state, NEW.done, NEW.inputs, NEW.needs_human, NEW.failed),
        json_build_object('job', NEW.id, 'team', NEW.team, 'state', NEW.state,
            'inputs', NEW.inputs, 'done', NEW.done, 'needs_human', NEW.needs_human,
            'failed', NEW.failed, 'cancelled', NEW.cancelled,
            'calls', s.calls, 'tokens', s.tokens, 'cost', CASE WHEN NOT EXISTS (
                SELECT FROM json_each(NEW.setup->'models') WHERE value->>'price' IS NULL
            ) THEN s.cost END)
    FROM webhook, (
        SELECT coalesce(sum(calls), 0), coalesce(sum(tokens), 0), coalesce(sum(cost), 0)::float
        FROM spending WHERE job IN (NEW.id, NEW.id || '-watch')
    ) s (calls, tokens, cost)
    WHERE id AND wanted_until > now();
    RETURN NULL;
END $$;

DROP TRIGGER ended ON jobs;
CREATE CONSTRAINT TRIGGER ended AFTER UPDATE ON jobs INITIALLY DEFERRED FOR EACH ROW WHEN (
    NEW.state IN ('finished', 'cancelled') AND NEW.part_of IS NULL
    AND NEW.done + NEW.needs_human + NEW.failed + NEW.cancelled = NEW.inputs
    AND (NEW.state <> OLD.state
        OR OLD.done + OLD.needs_human + OLD.failed + OLD.cancelled < OLD.inputs)
) EXECUTE FUNCTION announce_end();
"""


def upgrade() -> None:
    op.add_column(
        "spending", sa.Column("cached_tokens", sa.BigInteger, nullable=False, server_default="0")
    )
    for statement in (KEEP_SPENDING, COUNT_EARLIER_CALLS, ANNOUNCE_ENDS):
        op.execute(statement)
