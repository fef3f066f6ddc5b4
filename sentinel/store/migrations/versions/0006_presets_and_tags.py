"""Adds each source's preset and tags, whether its file is behind, and whether it was deleted."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

WRAPPERS = sa.text(
    "SELECT sources.id, declaration, wrapper FROM sources JOIN wrapper_versions "
    "ON source_id = sources.id AND version = wrapper_version"
)
MARK = sa.text("UPDATE sources SET file_behind = :behind WHERE id = :id")


def upgrade() -> None:
    op.add_column("sources", sa.Column("preset", sa.String(), nullable=True))
    op.add_column("sources", sa.Column("tags", sa.Text(), nullable=False, server_default="[]"))
    for name in ("file_behind", "deleted"):
        op.add_column(
            "sources", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    op.create_index("ix_sources_preset", "sources", ["preset"])
    db = op.get_bind()
    behind = [
        {"id": row.id, "behind": True}
        for row in db.execute(WRAPPERS)
        if json.loads(row.declaration).get("wrapper") != json.loads(row.wrapper)
    ]
    if behind:
        db.execute(MARK, behind)
