"""Keeps removed channels and refused messages, when records changed, and a push's own time."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("subscriptions", sa.Column("removed_at", sa.DateTime(timezone=True)))
    op.add_column("source_pages", sa.Column("dated_at", sa.DateTime(timezone=True)))
    op.add_column("sources", sa.Column("changed_at", sa.DateTime(timezone=True)))
    # Where a source's events have been pruned, the count starts at its last good check.
    op.execute(
        "UPDATE sources SET changed_at = coalesce((SELECT published_at FROM changes"
        " WHERE source_id = sources.id ORDER BY id DESC LIMIT 1), published_at)"
    )
    op.create_table(
        "refused_messages",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("error", sa.String(), nullable=False),
        sa.Column("refused_at", sa.DateTime(timezone=True), nullable=False),
    )
