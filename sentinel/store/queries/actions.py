"""What people did to sources: answers, edits, rollbacks and pauses."""

from datetime import datetime

from sqlalchemy import Connection, func, insert, select

from sentinel.store.columns import row_as, rows_as
from sentinel.store.schema import ACTIONS, CHECKS, ActionKind, StoredAction

_NEWEST_FIRST = select(ACTIONS).order_by(ACTIONS.c.id.desc())


def add(
    db: Connection,
    source_id: int,
    kind: ActionKind,
    actor: str,
    now: datetime,
    review_id: int | None = None,
    wrapper_version: int | None = None,
) -> None:
    """One with a `wrapper_version` has published, and has just logged that as a check."""
    newest = select(func.max(CHECKS.c.id)).where(CHECKS.c.source_id == source_id)
    check_id = db.scalar(newest) if wrapper_version else None
    row = insert(ACTIONS).values(source_id=source_id, kind=kind, actor=actor, acted_at=now)
    db.execute(row.values(review_id=review_id, wrapper_version=wrapper_version, check_id=check_id))


def newest_first(
    db: Connection, source_id: int, limit: int, before: int | None = None
) -> list[StoredAction]:
    query = _NEWEST_FIRST.where(ACTIONS.c.source_id == source_id)
    if before is not None:
        query = query.where(ACTIONS.c.id < before)
    return rows_as(StoredAction, db, query.limit(limit))


def last_on_review(db: Connection, source_id: int, review_id: int) -> StoredAction | None:
    query = _NEWEST_FIRST.where(ACTIONS.c.source_id == source_id, ACTIONS.c.review_id == review_id)
    return row_as(StoredAction, db, query.limit(1))
