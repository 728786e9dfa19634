"""Find a job's lost calls without reading its others."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_index("lost_calls", "calls", ["job"], postgresql_where=sa.text("status = 'lost'"))
