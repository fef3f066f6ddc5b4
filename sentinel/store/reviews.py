"""Reviews."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection, insert, select
from sqlalchemy import update as sql_update

from sentinel.store.tables import REVIEWS, SOURCES, ReviewStatus, StoredReview

LARGEST_ID = 2**31 - 1
_IS_OPEN = REVIEWS.c.status == ReviewStatus.OPEN


def add(db: Connection, **values: Any) -> int:
    statement = insert(REVIEWS).returning(REVIEWS.c.id)
    review_id: int = db.execute(statement, {"status": ReviewStatus.OPEN, **values}).scalar_one()
    return review_id


def find(db: Connection, review_id: int | None) -> StoredReview | None:
    if review_id is None or abs(review_id) > LARGEST_ID:
        return None
    row = db.execute(select(REVIEWS).where(REVIEWS.c.id == review_id)).mappings().first()
    return None if row is None else StoredReview.model_construct(**row)


def update(db: Connection, review_id: int, **changes: Any) -> None:
    db.execute(sql_update(REVIEWS).where(REVIEWS.c.id == review_id), changes)


def close(db: Connection, review_id: int | None, status: ReviewStatus, now: datetime) -> None:
    """Does nothing to a review that is closed already."""
    if review_id is not None:
        still_open = sql_update(REVIEWS).where(REVIEWS.c.id == review_id, _IS_OPEN)
        db.execute(still_open.values(status=status, updated_at=now))


def all_open(db: Connection) -> list[tuple[str, StoredReview]]:
    """With their sources' names, oldest first."""
    query = select(SOURCES.c.name, REVIEWS).join_from(REVIEWS, SOURCES).where(_IS_OPEN)
    rows = db.execute(query.order_by(REVIEWS.c.opened_at, REVIEWS.c.id)).mappings()
    return [(row["name"], StoredReview.model_construct(**row)) for row in rows]
