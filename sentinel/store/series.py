"""A value for every source, for each of the metrics that have one.

The database joins them into one text, as in "tea 8.0,coffee 12.0": a name has neither space nor
comma. Row by row in Python, 100,000 sources would take seconds, during which no check goes on.
"""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, String, case, cast, extract, func, select, true

from sentinel.store.queries.overview.statuses import (
    FILE_IS_BEHIND,
    IS_BROKEN,
    IS_PAUSED,
    LEAST_GRACE,
)
from sentinel.store.schema import REVIEWS, SOURCES, ReviewStatus


class Series(NamedTuple):
    """Of the sources that are not paused. A text is None if no source has a value."""

    active: int
    broken: str | None
    records: str | None
    last_success: str | None
    late: str | None
    """The seconds by which a healthy source's check is overdue."""
    broken_since: str | None
    """`last_success` of those that are broken, and have had one."""
    file_behind: str | None
    """Paused ones too."""


def of_sources(db: Connection, now: datetime, *, healthy_too: bool) -> Series:
    """It reads each row once."""
    is_late = SOURCES.c.due_at < now - LEAST_GRACE
    is_listed = ~IS_PAUSED & (true() if healthy_too else IS_BROKEN | is_late)
    has_records = ~IS_PAUSED & SOURCES.c.published_at.is_not(None)
    fetched_at = _timestamp(db, SOURCES.c.published_at)
    lateness = int(now.timestamp()) - extract("epoch", SOURCES.c.due_at)
    query = select(
        func.count().filter(~IS_PAUSED),
        _joined(case((IS_BROKEN, "1.0"), else_="0.0"), is_listed),
        _joined(cast(SOURCES.c.record_count, String) + ".0", is_listed),
        _joined(func.coalesce(fetched_at, "0.0"), is_listed),
        _joined(lateness, is_late & ~IS_BROKEN & has_records),
        _joined(fetched_at, IS_BROKEN & has_records),
        _joined("1.0", FILE_IS_BEHIND),
    )
    return Series(*db.execute(query).one())


def tagged(db: Connection, now: datetime, *, healthy_too: bool) -> dict[tuple[str, ...], str]:
    """For each set of tags, the declared sources that have it."""
    query = select(SOURCES.c.tags, _joined("1.0", true())).group_by(SOURCES.c.tags)
    query = query.where(SOURCES.c.settings_digest.is_not(None), SOURCES.c.tags != ())
    if not healthy_too:
        query = query.where(IS_BROKEN | (SOURCES.c.due_at < now - LEAST_GRACE))
    return dict(db.execute(query).all())


def open_reviews(db: Connection) -> int:
    query = select(func.count()).join_from(REVIEWS, SOURCES)
    return db.scalar(query.where(~IS_PAUSED, REVIEWS.c.status == ReviewStatus.OPEN)) or 0


def _joined(value: Any, where: ColumnElement[bool]) -> ColumnElement[Any]:
    pair = cast(SOURCES.c.name, String) + " " + cast(value, String)
    return func.aggregate_strings(pair, ",").filter(where)


def _timestamp(db: Connection, time: ColumnElement[Any]) -> ColumnElement[str]:
    if db.dialect.name != "sqlite":
        return cast(extract("epoch", time), String)
    # It stores text, and its date functions would round off the microseconds.
    return func.strftime("%s", func.substr(time, 1, 19), type_=String).concat(func.substr(time, 20))
