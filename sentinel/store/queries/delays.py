"""What has been waiting, and since when. Paused and removed sources wait for nothing."""

from datetime import datetime

from sqlalchemy import Connection, func, select

from sentinel.model import Outcome
from sentinel.store.schema import REVIEWS, SOURCES, ReviewStatus

_IS_ACTIVE = ~SOURCES.c.paused & SOURCES.c.settings_digest.is_not(None)
_IS_BROKEN = SOURCES.c.outcome.in_([outcome for outcome in Outcome if not outcome.publishes])


def longest_due(db: Connection, now: datetime) -> datetime | None:
    query = select(func.min(SOURCES.c.due_at)).where(_IS_ACTIVE, SOURCES.c.due_at <= now)
    since: datetime | None = db.scalar(query)
    return since


def oldest_review(db: Connection) -> datetime | None:
    query = select(func.min(REVIEWS.c.opened_at)).join_from(REVIEWS, SOURCES)
    since: datetime | None = db.scalar(
        query.where(_IS_ACTIVE, REVIEWS.c.status == ReviewStatus.OPEN)
    )
    return since


def behind(db: Connection, due_before: datetime) -> list[tuple[str, datetime]]:
    """Sources that are broken or late, each with when its published records were fetched."""
    query = select(SOURCES.c.name, SOURCES.c.published_at).where(
        _IS_ACTIVE,
        SOURCES.c.published_at.is_not(None),
        _IS_BROKEN | (SOURCES.c.due_at < due_before),
    )
    return [(name, fetched_at) for name, fetched_at in db.execute(query)]
