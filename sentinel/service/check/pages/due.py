"""When a source of many pages, its list and each of its pages are due."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlalchemy import Connection

from sentinel.config import Source
from sentinel.config.schedule import Interval
from sentinel.fetch import Throttled
from sentinel.service.check.next_due import FIRST_RETRY, next_due
from sentinel.service.check.pages.batch import WAIT_FOR_OTHER_PUSHES, Visit
from sentinel.store.queries import sources
from sentinel.store.queries.pages import source_pages
from sentinel.store.schema import Crawl, StoredSource

PAUSE_FOR_A_LINK = timedelta(milliseconds=5)
"""A followed source changes with each batch of its crawl, and each reading takes all its links."""
LIST_RETRY = 4 * FIRST_RETRY
"""A sitemap can be large, so one that fails is left alone for longer than a page."""


def page_due(settings: Source, visit: Visit, now: datetime, *, is_alone: bool) -> datetime | None:
    if settings.push:
        # An only page is left alone: read again, it would confirm its own repair.
        is_early = visit.is_broken and not (is_alone or visit.needs_person(settings, now))
        return now + WAIT_FOR_OTHER_PUSHES if is_early else None
    if visit.decision and visit.fails:
        throttled = visit.fetched if isinstance(visit.fetched, Throttled) else None
        due_at = next_due(settings, visit.decision, visit.at, now, throttled)
        # A page that stays broken is not fetched twice a minute for ever.
        lasted = now - visit.decision.trouble.since if visit.decision.trouble else timedelta()
        return max(due_at, min(now + lasted, _regular(settings, visit.at)))
    return _regular(settings, visit.at)


def list_due(db: Connection, settings: Source, crawl: Crawl, now: datetime) -> datetime | None:
    """When the list of addresses is read again. None while it has nothing new."""
    if settings.push:
        return None
    if crawl.listed_at is None:
        return now
    if settings.sitemap:
        regular = settings.schedule.next_after(crawl.listed_at)
        return min(regular, crawl.listed_at + LIST_RETRY) if crawl.list_problem else regular
    if settings.follow and marker_of(sources.find(db, settings.follow.source)) != crawl.listed_from:
        return crawl.listed_at + crawl.pages * PAUSE_FOR_A_LINK
    return None


def marker_of(followed: StoredSource | None) -> str:
    """Changes with all that a follower takes from this source."""
    if followed is None or followed.published_at is None:
        return ""
    is_healthy = followed.outcome is not None and followed.outcome.publishes
    return (
        f"{followed.records_digest} {is_healthy} {followed.shortcut and followed.shortcut.public}"
    )


def wake_followers(db: Connection, followers: Iterable[Source], now: datetime) -> None:
    """Bring forward the checks of those whose list has changed."""
    for settings in followers:
        source = sources.find(db, settings.name)
        if source and source.crawl and source.due_at:
            due_at = list_due(db, settings, source.crawl, now)
            if due_at and (due_at < source.due_at or source.lease):
                sources.reschedule(db, source.id, max(now, due_at))


def push_due(settings: Source, pushed_at: datetime) -> datetime:
    """By when the next page is expected. With `cron`: once a whole period has passed with none."""
    schedule = settings.schedule
    if isinstance(schedule, Interval):
        return pushed_at + schedule.every
    return schedule.next_after(schedule.next_after(pushed_at))


def source_due(
    db: Connection, source_id: int, settings: Source, crawl: Crawl, now: datetime
) -> datetime:
    times = [source_pages.next_due(db, source_id), list_due(db, settings, crawl, now)]
    if settings.push and crawl.pushed_at and push_due(settings, crawl.pushed_at) > now:
        times.append(push_due(settings, crawl.pushed_at))
    # Never in the past: a long crawl that keeps moving is not an overdue source.
    return max(now, min(filter(None, times), default=settings.schedule.next_after(now)))


def _regular(settings: Source, after: datetime) -> datetime:
    return after + settings.revisit if settings.revisit else settings.schedule.next_after(after)
