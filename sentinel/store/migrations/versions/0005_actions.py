"""Adds what people did to sources, and what keeps an answer to the records that were seen."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("sources", sa.Column("feed_key", sa.Text(), nullable=True))
    op.add_column("sources", sa.Column("offered_fix", sa.Text(), nullable=True))
    op.add_column("reviews", sa.Column("cause", sa.String(), nullable=True))
    op.add_column("reviews", sa.Column("first_snapshot_id", BIG_ID, nullable=True))
    op.create_index("ix_reviews_first_snapshot_id", "reviews", ["first_snapshot_id"])
    op.execute("UPDATE reviews SET first_snapshot_id = snapshot_id WHERE status = 'open'")
    op.create_table(
        "actions",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("source_id", sa.Integer(), sa.ForeignKey("sources.id"), nullable=False),
        sa.Column("kind", sa.String(20), nullable=False),
        sa.Column("actor", sa.String(), nullable=False),
        sa.Column("acted_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("review_id", sa.Integer()),
        sa.Column("wrapper_version", sa.Integer()),
        sa.Column("check_id", BIG_ID),
    )
    op.create_index("ix_actions_source_id_id", "actions", ["source_id", "id"])
