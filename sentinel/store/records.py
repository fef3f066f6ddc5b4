"""The published records."""

import json
from collections.abc import Sequence
from hashlib import sha256

from sqlalchemy import Connection, delete, insert, select

from sentinel.model import Record
from sentinel.store import sources
from sentinel.store.columns import to_json
from sentinel.store.tables import RECORDS, StoredSource


def replace(db: Connection, source: StoredSource, records: Sequence[Record]) -> None:
    """The one place where published records change."""
    lines = [to_json(record) for record in records]
    digest = sha256("\n".join(lines).encode()).hexdigest()
    if digest == source.records_digest:
        return
    db.execute(delete(RECORDS).where(RECORDS.c.source_id == source.id))
    if lines:
        rows = [
            {"source_id": source.id, "position": n, "data": line} for n, line in enumerate(lines)
        ]
        db.execute(insert(RECORDS), rows)
    sources.update(db, source.id, record_count=len(lines), records_digest=digest)


def load(db: Connection, source_id: int) -> list[Record]:
    query = select(RECORDS.c.data).where(RECORDS.c.source_id == source_id)
    return [json.loads(line) for line in db.scalars(query.order_by(RECORDS.c.position))]
