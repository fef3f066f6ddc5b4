"""The reviews: breaks that wait for a person, and those that were decided."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, insert, select
from sqlalchemy import update as sql_update

from sentinel.store.columns import row_as, rows_as
from sentinel.store.queries.overview.selection import Selection, is_among
from sentinel.store.schema import REVIEWS, SOURCES, ReviewStatus, StoredReview

LARGEST_ID = 2**31 - 1
PARTICULARS = re.compile(r'"[^"]*"|\b(?![45]\d\d [A-Z])\d+')
"""Quoted text and numbers, but not an HTTP status."""
_IS_OPEN = REVIEWS.c.status == ReviewStatus.OPEN


def add(db: Connection, **values: Any) -> int:
    statement = insert(REVIEWS).returning(REVIEWS.c.id)
    review_id: int = db.execute(statement, {"status": ReviewStatus.OPEN, **values}).scalar_one()
    return review_id


def find(db: Connection, review_id: int | None) -> StoredReview | None:
    if review_id is None or abs(review_id) > LARGEST_ID:
        return None
    return row_as(StoredReview, db, select(REVIEWS).where(REVIEWS.c.id == review_id))


def update(db: Connection, review_id: int, **changes: Any) -> None:
    db.execute(sql_update(REVIEWS).where(REVIEWS.c.id == review_id), changes)


def close(db: Connection, review_id: int | None, status: ReviewStatus, now: datetime) -> None:
    """Close a review, unless it is closed already."""
    if review_id is not None:
        still_open = sql_update(REVIEWS).where(REVIEWS.c.id == review_id, _IS_OPEN)
        db.execute(still_open.values(status=status, updated_at=now, first_snapshot_id=None))


def reopen(db: Connection, review: StoredReview, now: datetime) -> None:
    first = review.snapshot_id
    update(db, review.id, status=ReviewStatus.OPEN, updated_at=now, first_snapshot_id=first)


def open_after(
    db: Connection, after: int = 0, limit: int | None = None, of: Selection | None = None
) -> list[StoredReview]:
    """The open reviews after that one, in the order of their numbers."""
    query = select(REVIEWS).where(_IS_OPEN, REVIEWS.c.id > after).order_by(REVIEWS.c.id)
    if of:
        query = query.join(SOURCES).where(is_among(*of))
    return rows_as(StoredReview, db, query.limit(limit))


def cause_of(reasons: Sequence[str]) -> str:
    """The first reason that names no address, without what differs from source to source."""
    return PARTICULARS.sub("", next((each for each in reasons if "://" not in each), ""))
