"""The history of checks."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Select, bindparam, func, insert, select, update

from sentinel.model import Outcome
from sentinel.store.columns import row_as, rows_as
from sentinel.store.schema import CHECKS, SNAPSHOTS, StoredCheck, StoredPage

_PUBLISHED = CHECKS.c.outcome.in_([outcome for outcome in Outcome if outcome.publishes])
_ADD = insert(CHECKS)
_COUNTS = (
    select(CHECKS.c.record_count)
    .where(CHECKS.c.source_id == bindparam("source"))
    .order_by(CHECKS.c.id.desc())
    .limit(bindparam("most"))
)


def add(db: Connection, **values: Any) -> None:
    db.execute(_ADD, values)


def newest_first(
    db: Connection, source_id: int, limit: int, before: int | None = None, *, notable: bool = False
) -> list[StoredCheck]:
    query = select(CHECKS).where(CHECKS.c.source_id == source_id)
    if before is not None:
        query = query.where(CHECKS.c.id < before)
    if notable:
        query = query.where(CHECKS.c.notable)
    return rows_as(StoredCheck, db, query.order_by(CHECKS.c.id.desc()).limit(limit))


def recent_counts(db: Connection, source_id: int, limit: int) -> list[int | None]:
    """The record counts of the last checks, oldest first. None where nothing was published."""
    return list(reversed(db.scalars(_COUNTS, {"source": source_id, "most": limit}).all()))


def last_of_each_snapshot(db: Connection, source_id: int, limit: int) -> list[StoredCheck]:
    """The last check of each distinct snapshot, newest first."""
    lasts = _with_snapshot(source_id).with_only_columns(func.max(CHECKS.c.id)).order_by(None)
    query = _with_snapshot(source_id).where(
        CHECKS.c.id.in_(lasts.group_by(CHECKS.c.snapshot_id).correlate(None))
    )
    return rows_as(StoredCheck, db, query.limit(limit))


def last_of_snapshot(db: Connection, source_id: int, snapshot_id: int) -> StoredCheck:
    check = _first(db, _with_snapshot(source_id).where(CHECKS.c.snapshot_id == snapshot_id))
    assert check is not None, "a snapshot is stored with its check"
    return check


def last_published_by(
    db: Connection, source_id: int, versions: Collection[int], url: str | None
) -> StoredCheck | None:
    """At that address, or at any."""
    query = _with_snapshot(source_id)
    if url is not None:
        query = query.join(SNAPSHOTS).where(SNAPSHOTS.c.url == url)
    return _first(db, query.where(_PUBLISHED, CHECKS.c.wrapper_version.in_(versions)))


def last_published_before(db: Connection, check: StoredCheck) -> StoredCheck | None:
    """The last good check of another snapshot."""
    other = CHECKS.c.snapshot_id != check.snapshot_id
    query = _with_snapshot(check.source_id)
    return _first(db, query.where(_PUBLISHED, other, CHECKS.c.id < check.id))


def keep_with_last_good(db: Connection, page: StoredPage) -> int | None:
    """Let a page's good version stand for the last good check. Gives the snapshot that did."""
    last = _first(db, _with_snapshot(page.source_id).where(_PUBLISHED))
    if last and page.good_snapshot_id and last.wrapper_version == page.published_version:
        shown = {"snapshot_id": page.good_snapshot_id, "fetched_at": page.published_at}
        db.execute(update(CHECKS).where(CHECKS.c.id == last.id).values(shown))
        return last.snapshot_id
    return None


def last_incident(db: Connection, source_id: int) -> StoredCheck | None:
    """The last check that saw a page and did not find it `ok`."""
    return _first(db, _with_snapshot(source_id).where(CHECKS.c.outcome != Outcome.OK))


def _with_snapshot(source_id: int) -> Select[Any]:
    mine = select(CHECKS).where(CHECKS.c.source_id == source_id, CHECKS.c.snapshot_id.is_not(None))
    return mine.order_by(CHECKS.c.id.desc())


def _first(db: Connection, query: Select[Any]) -> StoredCheck | None:
    return row_as(StoredCheck, db, query.limit(1))
