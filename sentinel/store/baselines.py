"""Each source's baseline, and the snapshot that it came from."""

from sqlalchemy import Connection, delete, insert, select

from sentinel.model import Baseline, Page
from sentinel.store import snapshots
from sentinel.store.tables import BASELINES


def load(db: Connection, source_id: int) -> tuple[Baseline, Page] | tuple[None, None]:
    row = db.execute(select(BASELINES).where(BASELINES.c.source_id == source_id)).first()
    if row is None:
        return None, None
    return row.baseline, snapshots.load(db, row.snapshot_id, most_pages=1).pages[0]


def save(db: Connection, source_id: int, baseline: Baseline, snapshot_id: int) -> None:
    forget(db, source_id)
    values = {"source_id": source_id, "baseline": baseline, "snapshot_id": snapshot_id}
    db.execute(insert(BASELINES), values)


def forget(db: Connection, source_id: int) -> None:
    db.execute(delete(BASELINES).where(BASELINES.c.source_id == source_id))
