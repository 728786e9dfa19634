"""A job's library, and the index over it."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "library",
        sa.Column("job", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("path", sa.LargeBinary, nullable=False),
        sa.Column("document", sa.Text, sa.ForeignKey("documents.id")),
        sa.Column("spans", sa.Integer, nullable=False, server_default="0"),
        sa.Column("problem", sa.Text),
    )
    op.create_index(
        "unsent_library",
        "library",
        ["job", "position"],
        postgresql_where=sa.text("document IS NULL AND problem IS NULL"),
    )
    op.create_index(
        "library_by_document",
        "library",
        ["document"],
        postgresql_where=sa.text("document IS NOT NULL"),
    )
    op.create_table(
        "postings",
        sa.Column("job", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("term", sa.Text, primary_key=True),
        sa.Column("batch", sa.Integer, primary_key=True),
        sa.Column("spans", sa.Integer, nullable=False),
        sa.Column("packed", sa.LargeBinary, nullable=False),
    )
