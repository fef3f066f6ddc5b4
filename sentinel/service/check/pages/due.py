"""When a source of many pages, its list and each of its pages are due."""

from datetime import datetime, timedelta

from sqlalchemy import Connection

from sentinel.config import Source
from sentinel.config.schedule import Interval
from sentinel.fetch import Throttled
from sentinel.service.check.next_due import FIRST_RETRY, next_due
from sentinel.service.check.pages.batch import Visit
from sentinel.store.queries import source_pages
from sentinel.store.schema import Crawl

FOLLOW_POLL = timedelta(seconds=5)
"""How soon a new link is noticed. A look that finds none reads one row."""
LIST_RETRY = 4 * FIRST_RETRY
"""A sitemap can be large, so one that fails is left alone for longer than a page."""


def page_due(settings: Source, visit: Visit, now: datetime) -> datetime | None:
    if settings.push:
        return None
    if visit.decision and visit.fails:
        throttled = visit.fetched if isinstance(visit.fetched, Throttled) else None
        due_at = next_due(settings, visit.decision, visit.at, now, throttled)
        # A page that stays broken is not fetched twice a minute for ever.
        lasted = now - visit.decision.trouble.since if visit.decision.trouble else timedelta()
        return max(due_at, min(now + lasted, _regular(settings, visit.at)))
    return _regular(settings, visit.at)


def sitemap_due(settings: Source, crawl: Crawl, now: datetime) -> datetime:
    if crawl.listed_at is None:
        return now
    regular = settings.schedule.next_after(crawl.listed_at)
    return min(regular, crawl.listed_at + LIST_RETRY) if crawl.list_problem else regular


def push_due(settings: Source, pushed_at: datetime) -> datetime:
    """By when the next page is expected. With `cron`: once a whole period has passed with none."""
    schedule = settings.schedule
    if isinstance(schedule, Interval):
        return pushed_at + schedule.every
    return schedule.next_after(schedule.next_after(pushed_at))


def source_due(
    db: Connection, source_id: int, settings: Source, crawl: Crawl, now: datetime
) -> datetime:
    times = [source_pages.next_due(db, source_id)]
    if settings.sitemap:
        times.append(sitemap_due(settings, crawl, now))
    if settings.follow:
        times.append(now + FOLLOW_POLL)
    if settings.push and crawl.pushed_at and push_due(settings, crawl.pushed_at) > now:
        times.append(push_due(settings, crawl.pushed_at))
    # Never in the past: a long crawl that keeps moving is not an overdue source.
    return max(now, min(filter(None, times), default=settings.schedule.next_after(now)))


def _regular(settings: Source, after: datetime) -> datetime:
    return after + settings.revisit if settings.revisit else settings.schedule.next_after(after)
