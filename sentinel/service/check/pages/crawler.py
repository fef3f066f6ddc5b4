"""Fetches the due pages of a source that has many, a batch at a time."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import Connection

from sentinel.config import Source
from sentinel.config.follow_chain import first_in_chain
from sentinel.config.many_pages import origin_of
from sentinel.fetch import Fetcher, Link, Throttled
from sentinel.model import Outcome
from sentinel.service.check.next_due import trusted_validators
from sentinel.service.check.pages.batch import Visit
from sentinel.service.check.pages.due import source_due
from sentinel.service.check.pages.ingest import PageIngester
from sentinel.service.check.pages.listing import Lister
from sentinel.service.check.pages.samples import stored_visit
from sentinel.service.check.pages.save import crawl_of
from sentinel.service.check.save_outcome import Report
from sentinel.service.leases import Lease
from sentinel.service.workspace import now
from sentinel.store.queries import sources
from sentinel.store.queries.pages import source_pages
from sentinel.store.schema import Crawl, StoredPage

LARGEST_BATCH = 32
"""All its pages are in memory at once, and go into one transaction."""
SMALLEST_BATCH = 4
TURN = timedelta(seconds=8)
"""About how long a scheduled crawl keeps the lease, so that a reviewer's answer gets its turn."""
NO_ORIGIN = "https://no-origin.invalid/"
"""The `url` of a source whose links start from no written address. It is never fetched."""


class Crawler:
    """Checks the pages of a leased source."""

    def __init__(self, fetcher: Fetcher, lister: Lister, ingester: PageIngester) -> None:
        self._fetcher = fetcher
        self._lister = lister
        self._ingester = ingester

    async def check_all(self, lease: Lease) -> Report:
        """Check every page, due or not. The report tells of a repair on the way."""
        started = now()
        await self._lister.refresh(lease, started, even_if_early=True)
        if not lease.settings.push:
            await lease.save(source_pages.make_due, lease.source.id, started)
        report, repaired = None, None
        while pages := await self._due(lease, started):
            visits = await self._visit_all(lease, pages)
            report = await self._ingester.ingest(lease, visits, started)
            repaired = report if report.outcome is Outcome.REPAIRED else repaired
            if _is_throttled(visits):
                break
        report = report or await self._ingester.ingest(lease, [], started)
        if repaired and report.outcome is Outcome.OK:
            reasons = (*repaired.reasons, *report.reasons)
            return replace(report, outcome=Outcome.REPAIRED, reasons=reasons)
        return report

    async def check_due(self, lease: Lease) -> None:
        """Check due pages for one turn. The source stays due if some are left."""
        was_listed = await self._lister.refresh(lease, now(), even_if_early=False)
        pages = await self._due(lease, now())
        # A pushed source is due when its next page should have come.
        if not pages and (was_listed or lease.settings.push):
            await self._ingester.ingest(lease, [], now())
        elif not pages:
            await lease.commit(_reschedule, lease)
        while pages:
            visits = await self._visit_all(lease, pages)
            await self._ingester.ingest(lease, visits, now())
            is_over = _is_throttled(visits) or now() - lease.taken_at > TURN
            pages = [] if is_over else await self._due(lease, now())

    async def _due(self, lease: Lease, until: datetime) -> list[StoredPage]:
        delay = lease.settings.host_delay
        size = min(LARGEST_BATCH, max(SMALLEST_BATCH, TURN // delay)) if delay else LARGEST_BATCH
        pages = await lease.workspace.read(source_pages.due, lease.source.id, until, size)
        return [_without_old_shortcut(page, crawl_of(lease.source)) for page in pages]

    async def _visit_all(self, lease: Lease, pages: list[StoredPage]) -> list[Visit]:
        if lease.settings.push:
            # It cannot be fetched, so a new wrapper is tried on what was pushed last.
            return await lease.workspace.read(lambda db: [stored_visit(db, p) for p in pages])
        # One page goes first, or each would log in for itself.
        first = [await self._visit(lease, pages[0])] if lease.settings.login else []
        return first + await asyncio.gather(*(self._visit(lease, p) for p in pages[len(first) :]))

    async def _visit(self, lease: Lease, page: StoredPage) -> Visit:
        settings = lease.settings
        if settings.urls and not page.public_only:
            url, link = page.url, None
        else:
            url = _own_origin(settings, page.url, lease.workspace.config.sources)
            link = Link(page.url, page.public_only)
        request = settings.model_copy(update={"url": url})
        validators = trusted_validators(page.shortcut, now())
        fetched = await self._fetcher.fetch(request, validators, source=settings.name, link=link)
        return Visit(page, fetched, now())


def _own_origin(settings: Source, link: str, declared: Mapping[str, Source]) -> str:
    """The origin that may get the source's credentials: one that the operator has written."""
    try:
        origins = first_in_chain(settings, declared).origins
    except ValueError:
        return NO_ORIGIN
    return origin_of(link) if origin_of(link) in origins else next(iter(origins), NO_ORIGIN)


def _without_old_shortcut(page: StoredPage, crawl: Crawl) -> StoredPage:
    """A newer wrapper may fill a blank in the very bytes that were verified before it."""
    last, rows = page.shortcut, page.baseline.rows if page.baseline else ()
    is_older = last and crawl.mended_at and last.downloaded_at < crawl.mended_at
    has_blanks = is_older and not all(value for row in rows for value in row.values())
    return page.model_copy(update={"shortcut": None}) if has_blanks else page


def _is_throttled(visits: list[Visit]) -> bool:
    return any(isinstance(visit.fetched, Throttled) for visit in visits)


def _reschedule(db: Connection, lease: Lease) -> None:
    source = lease.source
    sources.reschedule(
        db, source.id, source_due(db, source.id, lease.settings, crawl_of(source), now())
    )
