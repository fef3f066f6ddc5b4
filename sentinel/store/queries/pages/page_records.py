"""The published records of sources that have many pages."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, insert, select, tuple_

from sentinel.model import Record
from sentinel.store.columns import to_json
from sentinel.store.queries import records
from sentinel.store.queries.feed import change_feed
from sentinel.store.schema import PAGE_RECORDS, SOURCE_PAGES, StoredPage

ROWS_AT_ONCE = 1000
"""Bounds the memory of reading a whole source."""

_RECORD, _PAGE = PAGE_RECORDS.c, SOURCE_PAGES.c
_OF_SOURCE = _RECORD.source_id == bindparam("source")
_OF_PAGE = (_OF_SOURCE, _RECORD.page_id == bindparam("page"))
_LINES = select(_RECORD.data).where(*_OF_PAGE).order_by(_RECORD.position)
_CLEAR = delete(PAGE_RECORDS).where(*_OF_PAGE)
_ADD = insert(PAGE_RECORDS)
_WITH_PAGES = (
    select(
        PAGE_RECORDS,
        _PAGE.url,
        _PAGE.published_version,
        _PAGE.published_at,
        _PAGE.due_at,
        _PAGE.trouble.is_not(None).label("in_trouble"),
        _PAGE.served_publicly,
    )
    .join_from(PAGE_RECORDS, SOURCE_PAGES, _PAGE.id == _RECORD.page_id)
    .where(_OF_SOURCE)
    .order_by(_RECORD.page_id, _RECORD.position)
)


@dataclass(frozen=True)
class PageRecord:
    """A published record, with what its page says of it."""

    record: Record
    url: str
    wrapper_version: int | None
    fetched_at: datetime | None
    due_at: datetime | None
    in_trouble: bool
    served_publicly: bool
    place: tuple[int, int]
    """Its page's number, and its position there."""


def replace(
    db: Connection,
    page: StoredPage,
    published: Sequence[Record],
    key: Sequence[str],
    wrapper_version: int | None,
    now: datetime,
) -> bool:
    """Replace a page's records, and write the differences to the feed. False if there are none."""
    own = {"source": page.source_id, "page": page.id}
    lines = [to_json(record) for record in published]
    before = db.scalars(_LINES, own).all() if page.record_count else []
    if lines == before:
        return False
    if before:
        db.execute(_CLEAR, own)
    if lines:
        place = {"source_id": page.source_id, "page_id": page.id}
        db.execute(_ADD, [{**place, "position": n, "data": line} for n, line in enumerate(lines)])
    found = records.differences(before, lines, key)
    change_feed.add(db, page.source_id, found, wrapper_version, now, page.url)
    return True


def of_page(db: Connection, page: StoredPage) -> list[Record]:
    lines = db.scalars(_LINES, {"source": page.source_id, "page": page.id})
    return [json.loads(line) for line in lines]


def load(
    db: Connection,
    source_id: int,
    limit: int | None,
    *,
    skip: int = 0,
    after: tuple[int, int] | None = None,
) -> list[PageRecord]:
    """A stretch of the source's records, in the order in which their pages became known."""
    query = _WITH_PAGES.offset(skip).limit(limit)
    if after:
        query = query.where(tuple_(_RECORD.page_id, _RECORD.position) > after)
    return [
        PageRecord(
            json.loads(row.data),
            row.url,
            row.published_version,
            row.published_at,
            row.due_at,
            row.in_trouble,
            row.served_publicly,
            (row.page_id, row.position),
        )
        for row in db.execute(query, {"source": source_id})
    ]


def stretches(db: Connection, source_id: int) -> Iterator[list[PageRecord]]:
    """All of the source's records, a bounded number at a time."""
    after = None
    while stretch := load(db, source_id, ROWS_AT_ONCE, after=after):
        yield stretch
        after = stretch[-1].place
