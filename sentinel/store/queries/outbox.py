"""Notices, and how far each channel has got in them and in the change feed."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from sentinel.store.columns import row_as, rows_as
from sentinel.store.queries.feed.change_feed import newest, take_numbers
from sentinel.store.schema import (
    COUNTERS,
    NOTICES,
    REFUSALS,
    SOURCES,
    SUBSCRIPTIONS,
    NoticeKind,
    StoredNotice,
    StoredRefusal,
    StoredSubscription,
    metadata,
)

Key = tuple[str, str]
"""A channel and a stream."""

_KEYS = select(SUBSCRIPTIONS.c.channel, SUBSCRIPTIONS.c.stream)


def add(db: Connection, kind: NoticeKind, source: str, now: datetime, **details: Any) -> None:
    number = take_numbers(db, "notices", 1)
    values = {"id": number, "kind": kind, "source": source, "created_at": now, "reasons": ()}
    db.execute(insert(NOTICES), values | details)


def note_removals(db: Connection, now: datetime) -> None:
    """Add a notice for each broken source that was removed, since it will never recover."""
    gone = update(SOURCES).where(SOURCES.c.announced, SOURCES.c.settings_digest.is_(None))
    for name in db.scalars(gone.values(announced=False).returning(SOURCES.c.name)).all():
        add(db, NoticeKind.REMOVED, name, now)


def between(db: Connection, after: int, until: int, limit: int) -> list[StoredNotice]:
    query = select(NOTICES).where(NOTICES.c.id > after, NOTICES.c.id <= until)
    return rows_as(StoredNotice, db, query.order_by(NOTICES.c.id).limit(limit))


def subscribe(db: Connection, wanted: Collection[Key], now: datetime) -> None:
    """Mark all others as removed. A new one starts at the present, and a known one where it was."""
    stored = {(each.channel, each.stream): each.removed_at for each in subscriptions(db)}
    for key, removed_at in stored.items():
        if (key in wanted) == bool(removed_at):
            db.execute(
                update(SUBSCRIPTIONS).where(_is(key)), {"removed_at": None if removed_at else now}
            )
    for channel, stream in set(wanted) - set(stored):
        start = {"cursor": newest(db, stream), "incidents": [], "failures": 0}
        db.execute(insert(SUBSCRIPTIONS), {"channel": channel, "stream": stream, **start})


def has_channels(db: Connection) -> bool:
    return db.execute(_KEYS.where(SUBSCRIPTIONS.c.removed_at.is_(None))).first() is not None


def forget_removed(db: Connection, before: datetime) -> list[str]:
    """Give up the places of the channels that were removed before then. Returns their names."""
    gone = delete(SUBSCRIPTIONS).where(SUBSCRIPTIONS.c.removed_at <= before)
    return sorted(set(db.scalars(gone.returning(SUBSCRIPTIONS.c.channel))))


def subscriptions(db: Connection) -> list[StoredSubscription]:
    return rows_as(
        StoredSubscription, db, select(SUBSCRIPTIONS).order_by(*SUBSCRIPTIONS.primary_key)
    )


def waiting_since(db: Connection, subscription: StoredSubscription) -> datetime | None:
    """When the oldest thing happened that the channel has yet to get."""
    if subscription.message:
        return datetime.fromisoformat(subscription.message["timestamp"])
    table = metadata.tables[subscription.stream]
    time = table.c.created_at if table is NOTICES else table.c.published_at
    query = select(time).where(table.c.id > subscription.cursor).order_by(table.c.id).limit(1)
    since: datetime | None = db.scalar(query)
    return since


def delivered_until(db: Connection, stream: str) -> int:
    """The newest number that no channel needs any more."""
    slowest = select(func.min(SUBSCRIPTIONS.c.cursor)).where(SUBSCRIPTIONS.c.stream == stream)
    cursor: int | None = db.scalar(slowest)
    return newest(db, stream) if cursor is None else cursor


def due(db: Connection, now: datetime) -> list[Key]:
    """The subscriptions with something to send, that are neither being served nor pausing."""
    behind = SUBSCRIPTIONS.c.message.is_not(None) | (SUBSCRIPTIONS.c.cursor < COUNTERS.c.value)
    query = _KEYS.join(COUNTERS, COUNTERS.c.name == SUBSCRIPTIONS.c.stream)
    return [(row.channel, row.stream) for row in db.execute(query.where(behind, _is_free(now)))]


def claim(
    db: Connection, key: Key, lease: str, now: datetime, until: datetime
) -> StoredSubscription | None:
    free = update(SUBSCRIPTIONS).where(_is(key), _is_free(now))
    taken = free.values(lease=lease, busy_until=until).returning(SUBSCRIPTIONS)
    return row_as(StoredSubscription, db, taken)


def update_held(db: Connection, key: Key, held: str, /, **changes: Any) -> None:
    """Change a subscription, unless its lease has passed to another process."""
    db.execute(update(SUBSCRIPTIONS).where(_is(key), SUBSCRIPTIONS.c.lease == held), changes)


def end_pauses(db: Connection) -> None:
    db.execute(update(SUBSCRIPTIONS).where(SUBSCRIPTIONS.c.lease.is_(None)).values(busy_until=None))


def set_aside(db: Connection, key: Key, held: str, error: str, now: datetime) -> None:
    """Move the message out of the way, unless the lease has passed to another process."""
    _set_aside(db, _is(key) & (SUBSCRIPTIONS.c.lease == held), error, now)


def set_aside_failed(db: Connection, channel: str, now: datetime) -> int:
    """Move the messages that the channel has refused out of the way. Returns their number."""
    stuck = (SUBSCRIPTIONS.c.channel == channel) & (SUBSCRIPTIONS.c.failures > 0)
    return _set_aside(db, stuck, None, now)


def refused(db: Connection) -> list[StoredRefusal]:
    return rows_as(StoredRefusal, db, select(REFUSALS).order_by(REFUSALS.c.id))


def _set_aside(db: Connection, which: ColumnElement[bool], error: str | None, now: datetime) -> int:
    freed = update(SUBSCRIPTIONS).where(which).values(failures=0, lease=None, busy_until=None)
    found = rows_as(StoredSubscription, db, freed.returning(SUBSCRIPTIONS))
    for each in found:
        if each.message:
            kept = {"channel": each.channel, "message": each.message, "refused_at": now}
            db.execute(insert(REFUSALS), kept | {"error": error or each.error})
        db.execute(
            update(SUBSCRIPTIONS)
            .where(_is((each.channel, each.stream)))
            .values(message=None, error=None)
        )
    return len(found)


def _is(key: Key) -> ColumnElement[bool]:
    return (SUBSCRIPTIONS.c.channel == key[0]) & (SUBSCRIPTIONS.c.stream == key[1])


def _is_free(now: datetime) -> ColumnElement[bool]:
    return SUBSCRIPTIONS.c.busy_until.is_(None) | (SUBSCRIPTIONS.c.busy_until <= now)
