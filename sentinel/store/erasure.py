"""Deletes all that is stored of a source, but for its name, its tags and its events."""

from sqlalchemy import Connection, delete, func, select, update

from sentinel.store.queries.sources import BLANK
from sentinel.store.queries.template_groups import ask_to_regroup
from sentinel.store.schema import (
    CHANGES,
    NEW_CHANGES,
    PAGES,
    REVIEWS,
    SNAPSHOTS,
    SOURCES,
    Declaration,
    metadata,
)


def erase(db: Connection, source_id: int) -> None:
    """The events stay until retention takes them, since a consumer may not have read them yet."""
    ask_to_regroup(db, source_id)
    # SQLite would give the newest review's number out again, and a person may have it open.
    is_newest = REVIEWS.c.id == db.scalar(select(func.max(REVIEWS.c.id)))
    emptied = {column.name: None for column in REVIEWS.c if column.nullable}
    own_reviews = update(REVIEWS).where(REVIEWS.c.source_id == source_id)
    db.execute(own_reviews.values(reasons=(), candidates=(), **emptied))
    own_snapshots = select(SNAPSHOTS.c.id).where(SNAPSHOTS.c.source_id == source_id)
    db.execute(delete(PAGES).where(PAGES.c.snapshot_id.in_(own_snapshots)))
    for table in reversed(metadata.sorted_tables):
        if "source_id" in table.c and table not in (CHANGES, NEW_CHANGES):
            rows = delete(table).where(table.c.source_id == source_id)
            db.execute(rows.where(~is_newest) if table is REVIEWS else rows)
    row = {column.name: None for column in SOURCES.c if column.nullable} | dict(BLANK)
    row |= dict.fromkeys(("url", "host", "server"), "")
    # Whoever follows the feed by a tag must get the last events too.
    row |= {"tags": SOURCES.c.tags, "declaration": Declaration(""), "deleted": True}
    db.execute(update(SOURCES).where(SOURCES.c.id == source_id).values(row))
