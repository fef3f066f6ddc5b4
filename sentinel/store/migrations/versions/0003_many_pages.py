"""Adds the pages of sources that have many, and their records. Stored sources stay as they are."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
INDEXED = (
    ("snapshot_id",),
    ("good_snapshot_id",),
    ("source_id", "due_at", "id"),
    ("source_id", "outcome", "id"),
    ("source_id", "listed_at"),
)


def upgrade() -> None:
    op.add_column("sources", sa.Column("crawl", sa.Text(), nullable=True))
    op.add_column("changes", sa.Column("url", sa.String(), nullable=True))
    op.create_table(
        "source_pages",
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column("source_id", sa.Integer(), sa.ForeignKey("sources.id"), nullable=False),
        sa.Column("url", sa.String(), nullable=False),
        sa.Column("listed_at", sa.DateTime(timezone=True)),
        sa.Column("public_only", sa.Boolean(), nullable=False),
        sa.Column("inherited", sa.Text()),
        sa.Column("due_at", sa.DateTime(timezone=True)),
        sa.Column("outcome", sa.String(20)),
        sa.Column("reasons", sa.Text(), nullable=False),
        sa.Column("trouble", sa.Text()),
        sa.Column("checked_at", sa.DateTime(timezone=True)),
        sa.Column("snapshot_id", BIG_ID, sa.ForeignKey("snapshots.id")),
        sa.Column("shortcut", sa.Text()),
        sa.Column("baseline", sa.Text()),
        sa.Column("good_snapshot_id", BIG_ID, sa.ForeignKey("snapshots.id")),
        sa.Column("served_publicly", sa.Boolean(), nullable=False),
        sa.Column("published_version", sa.Integer()),
        sa.Column("published_at", sa.DateTime(timezone=True)),
        sa.Column("record_count", sa.Integer(), nullable=False),
    )
    op.create_index(
        "ix_source_pages_source_id_url", "source_pages", ["source_id", "url"], unique=True
    )
    for columns in INDEXED:
        op.create_index(f"ix_source_pages_{'_'.join(columns)}", "source_pages", list(columns))
    op.create_table(
        "page_records",
        sa.Column("source_id", sa.Integer(), sa.ForeignKey("sources.id"), primary_key=True),
        sa.Column("page_id", BIG_ID, primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        sa.Column("data", sa.Text(), nullable=False),
    )
