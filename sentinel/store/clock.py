"""Moves the stored times back after the clock has stepped back, so that no wait gets longer."""

from dataclasses import replace
from datetime import datetime, timedelta
from math import ceil
from typing import Any

from sqlalchemy import ColumnElement, Connection, String, delete, func, insert, select, update

from sentinel.store.queries import host_pauses
from sentinel.store.schema import FACTS, SOURCE_PAGES, SOURCES, SUBSCRIPTIONS

LEAST_STEP = timedelta(seconds=5)
"""Machines' clocks differ by less, and a smaller step delays a check by no more than itself."""
LAST_MOVE = "times_moved_at"

_WAITS = (SOURCES.c.due_at, SOURCE_PAGES.c.due_at, SUBSCRIPTIONS.c.busy_until)
_PAST_TIMES = (
    SOURCES.c.checked_at,
    SOURCES.c.published_at,
    SOURCES.c.changed_at,
    SOURCE_PAGES.c.checked_at,
    SOURCE_PAGES.c.published_at,
    SOURCE_PAGES.c.listed_at,
)
_NEWEST = select(
    func.max(SOURCES.c.checked_at),
    func.max(SOURCES.c.due_at).filter(SOURCES.c.checked_at.is_(None)),
    func.max(SOURCES.c.leased_until),
)


def lead(db: Connection, now: datetime, lease_time: timedelta) -> timedelta:
    """How far the last thing that was stored lies ahead of the clock."""
    checked, added, leased_until = db.execute(_NEWEST).one()
    return (
        max(filter(None, (now, checked, added, leased_until and leased_until - lease_time))) - now
    )


def was_moved_since(db: Connection, since: datetime, now: datetime) -> bool:
    written = db.scalar(select(FACTS.c.value).where(FACTS.c.name == LAST_MOVE))
    return written is not None and since <= datetime.fromisoformat(written) <= now + LEAST_STEP


def move_back(db: Connection, step: timedelta, now: datetime) -> None:
    """Shorten every wait by `step`, and date back what seems to have happened after `now`.

    History keeps its times. Leases end, since their holders have read the old ones.
    """
    step = timedelta(seconds=ceil(step.total_seconds()))
    db.execute(
        update(SOURCES).where(SOURCES.c.lease.is_not(None)).values(lease=None, leased_until=None)
    )
    for column in _WAITS:
        _move_column(db, column, step, column.is_not(None))
    for column in _PAST_TIMES:
        _move_column(db, column, step, column > now)
    for column in (SOURCES.c.trouble, SOURCES.c.crawl):
        for number, value in db.execute(
            select(SOURCES.c.id, column).where(column.is_not(None))
        ).all():
            if ahead := {
                name: time - step
                for name, time in vars(value).items()
                if isinstance(time, datetime) and time > now
            }:
                db.execute(
                    update(SOURCES).where(SOURCES.c.id == number),
                    {column.name: replace(value, **ahead)},
                )
    host_pauses.shorten(db, step)
    db.execute(delete(FACTS).where(FACTS.c.name == LAST_MOVE))
    db.execute(insert(FACTS).values(name=LAST_MOVE, value=now.isoformat()))


def _move_column(db: Connection, column: Any, step: timedelta, where: ColumnElement[bool]) -> None:
    if db.dialect.name == "sqlite":
        # It stores text, and its date functions would drop the microseconds.
        seconds = func.datetime(
            func.substr(column, 1, 19), f"-{step.total_seconds():.0f} seconds", type_=String
        )
        earlier = seconds.concat(func.substr(column, 20))
    else:
        earlier = column - step
    db.execute(update(column.table).where(where).values({column: earlier}))
