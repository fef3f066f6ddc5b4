"""The published records."""

import json
from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256

from sqlalchemy import Connection, delete, insert, select

from sentinel.model import Record
from sentinel.store import changes, sources
from sentinel.store.columns import to_json
from sentinel.store.tables import BASELINES, RECORDS, StoredSource


def replace(
    db: Connection,
    source: StoredSource,
    records: Sequence[Record],
    key: Sequence[str],
    wrapper_version: int | None,
    now: datetime,
) -> None:
    """The one place where published records change, and so the one that writes the feed."""
    lines = [to_json(record) for record in records]
    digest = sha256("\n".join(lines).encode()).hexdigest()
    if digest == source.records_digest:
        return
    found = changes.differences(load(db, source.id), records, key)
    db.execute(delete(RECORDS).where(RECORDS.c.source_id == source.id))
    if lines:
        rows = [
            {"source_id": source.id, "position": n, "data": line} for n, line in enumerate(lines)
        ]
        db.execute(insert(RECORDS), rows)
    sources.update(db, source.id, record_count=len(lines), records_digest=digest)
    changes.add(db, source.id, found, key, wrapper_version, now)


def load(db: Connection, source_id: int, start: int = 0, limit: int | None = None) -> list[Record]:
    query = select(RECORDS.c.data).where(
        RECORDS.c.source_id == source_id, RECORDS.c.position >= start
    )
    lines = db.scalars(query.order_by(RECORDS.c.position).limit(limit))
    records: list[Record] = json.loads(f"[{','.join(lines)}]")
    return records


def good_snapshot(db: Connection, source_id: int) -> int | None:
    """The last snapshot whose records were published and learned."""
    query = select(BASELINES.c.snapshot_id).where(BASELINES.c.source_id == source_id)
    snapshot_id: int | None = db.scalar(query)
    return snapshot_id
