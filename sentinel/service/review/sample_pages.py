"""The pages that a person sees of a source that has many."""

from dataclasses import dataclass

from sqlalchemy import Connection

from sentinel.model import Record
from sentinel.service.review.queue import PAGES_SHOWN
from sentinel.store.queries import snapshots
from sentinel.store.queries.pages import page_records, page_states, source_pages
from sentinel.store.schema import StoredPage, StoredSource


@dataclass(frozen=True)
class SamplePage:
    """A page and its last good records, without the inherited fields that no wrapper gives."""

    stored: StoredPage
    records: list[Record]


def page_of_snapshot(db: Connection, source: StoredSource, snapshot_id: int) -> StoredPage | None:
    """None if the source has one `url`, or the page has left it."""
    return source_pages.find(db, source.id, snapshots.url_of(db, snapshot_id))


def sample_pages(db: Connection, shown: StoredPage) -> list[SamplePage]:
    """That page, and then a few others. Broken ones come before healthy ones."""
    pages = {shown.id: shown}
    for state in ("suspect", "ok"):
        for page in page_states.in_order(db, shown.source_id, state, PAGES_SHOWN):
            pages.setdefault(page.id, page)
        # A healthy page may be in the old layout, on which a right candidate finds nothing.
        if len(pages) > 1:
            break
    return [_with_records(db, page) for page in list(pages.values())[:PAGES_SHOWN]]


def _with_records(db: Connection, page: StoredPage) -> SamplePage:
    inherited = page.inherited or {}
    records = [
        {name: value for name, value in record.items() if name not in inherited}
        for record in page_records.of_page(db, page)
    ]
    return SamplePage(page, records)
