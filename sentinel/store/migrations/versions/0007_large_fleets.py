"""Notes each source's host, and what waits to be grouped or numbered. Drops the job queue."""

from urllib.parse import urlsplit

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
QUEUE = {
    "FUNCTION": "SELECT oid::regprocedure::text FROM pg_proc WHERE pronamespace = :schema",
    "TABLE": "SELECT relname FROM pg_class WHERE relnamespace = :schema AND relkind = 'r'",
    "TYPE": "SELECT typname FROM pg_type WHERE typnamespace = :schema",
}


def upgrade() -> None:
    _add_hosts()
    op.drop_index("ix_sources_due_at", "sources")
    op.create_index(
        "ix_sources_due",
        "sources",
        ["due_at", "server"],
        sqlite_where=sa.text("paused = 0"),
        postgresql_where=sa.text("NOT paused"),
    )
    op.add_column("hosts", sa.Column("pages_digest", sa.String()))
    op.create_index("ix_hosts_started_at", "hosts", ["started_at"])
    op.create_table(
        "changed_hosts",
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column("host", sa.String(), nullable=False),
    )
    op.create_index("ix_changed_hosts_host", "changed_hosts", ["host"])
    op.execute(
        "INSERT INTO changed_hosts (host)"
        " SELECT host FROM sources JOIN baselines ON source_id = id UNION SELECT host FROM hosts"
    )
    op.create_table(
        "new_changes",
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(20), nullable=False),
        sa.Column("key", sa.Text()),
        sa.Column("record", sa.Text(), nullable=False),
        sa.Column("previous", sa.Text()),
        sa.Column("wrapper_version", sa.Integer()),
        sa.Column("published_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("url", sa.String()),
    )
    if op.get_bind().dialect.name == "postgresql":
        _drop_queue()


def _add_hosts() -> None:
    db = op.get_bind()
    for column in ("host", "server"):
        op.add_column("sources", sa.Column(column, sa.String(), nullable=False, server_default=""))
    rows = []
    for number, name, url in db.execute(sa.text("SELECT id, name, url FROM sources")):
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        host = (parts.hostname or "").rstrip(".")
        rows.append({"id": number, "host": host, "server": f"{host or name}:{port}"})
    if rows:
        db.execute(
            sa.text("UPDATE sources SET host = :host, server = :server WHERE id = :id"), rows
        )
    op.create_index("ix_sources_host", "sources", ["host"])


def _drop_queue() -> None:
    """Its jobs only repeated the due times. Without our own table, the queue is not ours."""
    db = op.get_bind()
    ours = "SELECT relnamespace FROM pg_class WHERE oid = to_regclass('queue_migrations')"
    if schema := db.scalar(sa.text(ours)):
        for kind, query in QUEUE.items():
            for name in db.scalars(sa.text(query), {"schema": schema}).all():
                if name.startswith("procrastinate_"):
                    op.execute(f"DROP {kind} {name} CASCADE")
        op.drop_table("queue_migrations")
