"""Brings a source's pages in step with its list. A list that is not whole removes nothing."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from sentinel.config import Source
from sentinel.config.follow_chain import first_in_chain
from sentinel.fetch import Fetcher
from sentinel.service.check.pages.due import list_due, marker_of
from sentinel.service.check.pages.links import (
    BrokenList,
    Links,
    followed_links,
    sitemap_links,
    written_links,
)
from sentinel.service.check.pages.save import RecordTotals, crawl_of, is_failing
from sentinel.service.leases import Lease
from sentinel.service.workspace import now
from sentinel.store.queries import sources
from sentinel.store.queries.pages import source_pages
from sentinel.store.schema import StoredPage, StoredSource
from sentinel.workers.runner import Runner


class Lister:
    """Reads the list of a leased source, in steps that each survive a kill."""

    def __init__(self, fetcher: Fetcher, runner: Runner) -> None:
        self._fetcher = fetcher
        self._runner = runner

    async def refresh(self, lease: Lease, at: datetime, *, even_if_early: bool) -> bool:
        """Read the list if it is due, with new pages due at that time. Gives whether it was."""
        settings, crawl = lease.settings, crawl_of(lease.source)
        due_at = await lease.workspace.read(list_due, settings, crawl, at)
        is_wanted = even_if_early and (settings.sitemap or due_at)
        if not (is_wanted or (due_at and due_at <= at)):
            return False
        problem = None
        try:
            if settings.follow:
                await self._follow(lease, at)
            elif settings.sitemap:
                await _add(lease, sitemap_links(settings, self._fetcher, self._runner), at)
                await _remove_unlisted(lease, at)
            else:
                await _add(lease, written_links(settings), at)
                await _remove_unlisted(lease, at)
        except BrokenList as error:
            problem = str(error)
        await _note(lease, listed_at=now(), list_problem=problem)
        return True

    async def _follow(self, lease: Lease, at: datetime) -> None:
        workspace, follow = lease.workspace, lease.settings.follow
        assert follow is not None
        followed = await workspace.read(sources.find, follow.source)
        last = followed.shortcut if followed else None
        is_public = last.public if last else crawl_of(lease.source).list_is_public
        # Until `refresh` notes that it has ended, a kill leaves the list due.
        await _note(
            lease, listed_at=None, listed_from=marker_of(followed), list_is_public=is_public
        )
        try:
            first_in_chain(lease.settings, workspace.config.sources)
        except ValueError as error:
            raise BrokenList(str(error)) from None
        if followed is None or followed.published_at is None:
            raise BrokenList(f'"{follow.source}" has published no links to follow yet.')
        links = followed_links(workspace, follow, followed, is_public=is_public)
        await _add(lease, links, at, may_be_empty=not followed.record_count)
        # A link that moved while the records were read may have been missed.
        again = await workspace.read(sources.find, follow.source)
        is_whole = marker_of(again) == marker_of(followed)
        if is_whole and followed.outcome and followed.outcome.publishes:
            await _remove_unlisted(lease, at)


async def _add(
    lease: Lease, groups: AsyncIterator[Links], at: datetime, *, may_be_empty: bool = False
) -> None:
    count, settings = 0, lease.settings
    async for links in groups:
        if (count := count + len(links)) > settings.max_urls:
            raise BrokenList(f"The list has over {settings.max_urls:,} links. Raise `max_urls`.")
        await lease.save(_note_listed, lease.source, links, at)
    if not (count or may_be_empty or settings.allow_empty):
        raise BrokenList(_why_empty(settings))


def _why_empty(settings: Source) -> str:
    if follow := settings.follow:
        return f'No `{follow.field}` of "{follow.source}" is a web address.'
    return "No address in the sitemap fits `match`." if settings.match else "The sitemap is empty."


def _note_listed(db: Connection, source: StoredSource, links: Links, at: datetime) -> None:
    crawl, added = crawl_of(source), source_pages.note_listed(db, source.id, links, at)
    sources.note_crawl(db, source.id, replace(crawl, pages=crawl.pages + added))


async def _remove_unlisted(lease: Lease, at: datetime) -> None:
    while await lease.save(_remove_some, lease.source, lease.settings, at):
        pass


def _remove_some(db: Connection, source: StoredSource, settings: Source, at: datetime) -> bool:
    pages = source_pages.unlisted(db, source.id, at, source_pages.REMOVED_AT_ONCE)
    remove_pages(db, source, settings, pages)
    return bool(pages)


def remove_pages(
    db: Connection, source: StoredSource, settings: Source, pages: Sequence[StoredPage]
) -> None:
    """Their records go too, and the feed says so."""
    crawl, totals = crawl_of(source), RecordTotals(source, settings.key)
    for page in pages:
        totals.replace(db, page, (), page.published_version)
    totals.save(db)
    source_pages.remove(db, pages)
    left = replace(
        crawl,
        pages=crawl.pages - len(pages),
        checked=crawl.checked - sum(page.outcome is not None for page in pages),
        failing=crawl.failing - sum(map(is_failing, pages)),
    )
    sources.note_crawl(db, source.id, left)


async def _note(lease: Lease, **changes: Any) -> None:
    await lease.save(
        sources.note_crawl, lease.source.id, replace(crawl_of(lease.source), **changes)
    )
