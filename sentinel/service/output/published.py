"""What consumers get: each source's last good records, and the feed of changes to them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from sentinel.errors import SentinelError
from sentinel.model import Record
from sentinel.service.workspace import Workspace, now, source_named, sources_matching
from sentinel.store.queries import records, sources, wrapper_versions
from sentinel.store.queries.feed import change_feed
from sentinel.store.queries.overview.selection import Selection, is_pattern
from sentinel.store.queries.overview.statuses import Filter, Status, in_order, is_overdue, of_source
from sentinel.store.queries.pages import page_records
from sentinel.store.queries.pages.page_records import PageRecord
from sentinel.store.schema import StoredChange, StoredSource

START_AGAIN = "Load the records again, and use their cursor."


class CursorGone(SentinelError):
    """A cursor that leads to events or records which are no longer there."""


@dataclass(frozen=True)
class Published:
    """A source's published records, or a stretch of them, with their status."""

    status: Status
    fields: tuple[str, ...]
    records: list[Record]
    wrapper_version: int | None
    stale: bool
    digest: str
    """Changes with the records."""
    last_change: int
    """The feed's newest event at the moment when the records were read."""
    of_pages: list[PageRecord] | None = None
    """In a source of many pages: the same records, each with what its page says of it."""

    def is_stale(self, of_page: PageRecord) -> bool:
        """A page that is fetched has its own age. A pushed one has no due time to go by."""
        if of_page.in_trouble or self.status.paused:
            return True
        if of_page.fetched_at and of_page.due_at:
            return is_overdue(of_page.fetched_at, of_page.due_at, now())
        return self.stale


@dataclass(frozen=True)
class Changes:
    events: list[tuple[str, StoredChange]]
    """With their sources' names."""
    last: int
    """Where to resume."""


def published(workspace: Workspace, names: Sequence[str] = ()) -> list[Published]:
    """The records of these sources, or of all that are not paused, as of one moment."""
    chosen = workspace.chosen(names)
    with workspace.store.read() as db:
        return [load_published(db, source_named(db, name)) for name in chosen]


def in_stretches(db: Connection, source: StoredSource) -> Iterator[Published]:
    """All of a source's records. Those of many pages come a bounded number at a time."""
    if source.crawl is None or not source.record_count:
        yield load_published(db, source)
        return
    table = load_published(db, source, limit=1)
    for stretch in page_records.stretches(db, source.id):
        yield replace(table, records=[each.record for each in stretch], of_pages=stretch)


def load_published(
    db: Connection, source: StoredSource, start: int = 0, limit: int | None = None
) -> Published:
    if source.crawl is None:
        rows, of_pages = records.load(db, source.id, start, limit), None
    else:
        of_pages = page_records.load(db, source.id, limit, skip=start)
        rows = [each.record for each in of_pages]
    if rows and not of_pages:
        fields = tuple(rows[0])
    elif wrapper := wrapper_versions.wrapper(db, source.id, source.wrapper_version):
        # A page that has failed since an edit still has the fields of the wrapper before.
        fields = tuple(dict.fromkeys([*wrapper.fields, *(rows[0] if rows else ())]))
    else:
        fields = tuple(next(iter(source.declaration.examples), ()))
    status = of_source(db, source.id)
    return Published(
        status,
        fields,
        rows,
        source.published_version,
        status.is_stale(now()),
        source.records_digest or "",
        change_feed.newest(db),
        of_pages,
    )


def statuses(
    workspace: Workspace, names: Sequence[str] = (), tags: Sequence[str] = ()
) -> list[Status]:
    """The status of these sources or of all, the paused ones too."""
    with workspace.store.read() as db:
        sources_matching(db, names, tags)
        return in_order(db, Filter(names=tuple(names), tags=tuple(tags)))


def read_changes(db: Connection, after: int | None, of: Selection | None, limit: int) -> Changes:
    """The events after that one, or from the oldest; of these sources, or of all."""
    for name in of.names if of else ():
        # A deleted source's last events can still be read.
        if not (name.isprintable() and (is_pattern(name) or sources.find(db, name))):
            source_named(db, name)
    # Read first: whatever commits from here on is left for the next call.
    newest = change_feed.newest(db)
    before_oldest = (change_feed.oldest(db) or newest + 1) - 1
    if after is not None and not before_oldest <= after <= newest:
        cause = (
            "is ahead of the feed, so it is from another database or from before a restore"
            if after > newest
            else "is older than the events that are kept"
        )
        raise CursorGone(f"cursor {after} {cause}. {START_AGAIN}")
    if after is not None and not change_feed.is_cursor(db, after):
        raise CursorGone(f"cursor {after} is from before a restore. {START_AGAIN}")
    events = change_feed.between(db, after or 0, newest, of, limit)
    return Changes(events, events[-1][1].id if len(events) == limit else newest)
