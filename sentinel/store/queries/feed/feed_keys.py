"""Moves the change feed over to an edited `key`, so that a copy that is kept by key stays right."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, select

from sentinel.store.queries import records, sources
from sentinel.store.queries.feed import change_feed
from sentinel.store.queries.pages import page_records, source_pages
from sentinel.store.schema import CHANGES, StoredSource


def switch(db: Connection, source: StoredSource, key: tuple[str, ...], now: datetime) -> None:
    """Remove each published record under its old key, and add it under its new one."""
    old = in_use(db, source) if source.record_count else None
    sources.note_feed_key(db, source.id, key)
    if old is None or old == key:
        return
    if source.crawl is None:
        found = change_feed.rekeyed(records.load(db, source.id), old, key)
        change_feed.add(db, source.id, found, source.published_version, now)
        return
    after = 0
    while pages := source_pages.published_by(db, source.id, None, after):
        for page in pages:
            found = change_feed.rekeyed(page_records.of_page(db, page), old, key)
            change_feed.add(db, source.id, found, page.published_version, now, page.url)
        after = pages[-1].id


def in_use(db: Connection, source: StoredSource) -> Sequence[str] | None:
    """Where an older store has not noted it, the events tell. None if none is left."""
    if source.feed_key is not None:
        return source.feed_key
    keys = select(CHANGES.c.key).where(CHANGES.c.source_id == source.id)
    keyed_first = keys.order_by(CHANGES.c.key.is_(None), CHANGES.c.id.desc())
    row = db.execute(keyed_first.limit(1)).first()
    return None if row is None else tuple(row.key or ())
