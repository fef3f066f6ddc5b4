"""The pages of sources that have many. Each statement on a check's path uses an index."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from sentinel.model import Outcome, Record
from sentinel.store.columns import row_as, rows_as
from sentinel.store.queries import snapshots
from sentinel.store.schema import SOURCE_PAGES, StoredPage

REMOVED_AT_ONCE = 200
"""For one transaction, which checks have to wait for."""

_PAGE = SOURCE_PAGES.c
_OF_SOURCE = select(SOURCE_PAGES).where(_PAGE.source_id == bindparam("source"))
_AT = _OF_SOURCE.where(_PAGE.url == bindparam("address"))
_UPDATE = update(SOURCE_PAGES).where(_PAGE.id == bindparam("page"))
_BLANK = {"reasons": (), "record_count": 0, "served_publicly": True}


@dataclass(frozen=True)
class Listed:
    """What a list says of one of its addresses."""

    public_only: bool = False
    inherited: Record | None = None


def find(db: Connection, source_id: int, url: str) -> StoredPage | None:
    return row_as(StoredPage, db, _AT, source=source_id, address=url)


def due(db: Connection, source_id: int, until: datetime, limit: int) -> list[StoredPage]:
    query = _OF_SOURCE.where(_PAGE.due_at <= until).order_by(_PAGE.due_at, _PAGE.id)
    return rows_as(StoredPage, db, query.limit(limit), source=source_id)


def next_due(db: Connection, source_id: int) -> datetime | None:
    due_at: datetime | None = db.scalar(select(func.min(_PAGE.due_at)).where(_of(source_id)))
    return due_at


def with_outcome(db: Connection, source_id: int, outcome: Outcome, limit: int) -> list[StoredPage]:
    query = _OF_SOURCE.where(_PAGE.outcome == outcome).order_by(_PAGE.id.desc())
    return rows_as(StoredPage, db, query.limit(limit), source=source_id)


def suspects(db: Connection, source_id: int, limit: int, *, known: bool) -> list[StoredPage]:
    """The newest of those that have good records of their own, or of those that have none."""
    has_past = _PAGE.baseline.is_not(None) if known else _PAGE.baseline.is_(None)
    query = _OF_SOURCE.where(_PAGE.outcome == Outcome.SUSPECT, has_past).order_by(_PAGE.id.desc())
    return rows_as(StoredPage, db, query.limit(limit), source=source_id)


def unlisted(db: Connection, source_id: int, listed_at: datetime, limit: int) -> list[StoredPage]:
    """Some of the pages that the list of that time did not have."""
    for missed in (_PAGE.listed_at < listed_at, _PAGE.listed_at.is_(None)):
        query = _OF_SOURCE.where(missed).limit(limit)
        if pages := rows_as(StoredPage, db, query, source=source_id):
            return pages
    return []


def add_pushed(db: Connection, source_id: int, url: str) -> StoredPage:
    row = insert(SOURCE_PAGES).values(source_id=source_id, url=url, public_only=True, **_BLANK)
    return rows_as(StoredPage, db, row.returning(SOURCE_PAGES))[0]


def note_listed(db: Connection, source_id: int, links: Mapping[str, Listed], at: datetime) -> int:
    """Mark these addresses as in the list of that time. Gives how many are new.

    Those are due at once, as is one of which the list says something else than before. Of an
    address that one list has twice, the first mention counts.
    """
    columns = select(_PAGE.id, _PAGE.url, _PAGE.public_only, _PAGE.inherited, _PAGE.listed_at)
    known = {r.url: r for r in db.execute(columns.where(_of(source_id), _PAGE.url.in_(links)))}
    kept = [row for row in known.values() if row.listed_at != at]
    marked = update(SOURCE_PAGES).where(_PAGE.id.in_([row.id for row in kept]))
    db.execute(marked.values(listed_at=at))
    for row in kept:
        if links[row.url] != Listed(row.public_only, row.inherited) or row.listed_at is None:
            change(db, row.id, **vars(links[row.url]), due_at=at, shortcut=None)
    shared = {"source_id": source_id, "listed_at": at, "due_at": at, **_BLANK}
    new = [{"url": url, **vars(link), **shared} for url, link in links.items() if url not in known]
    if new:
        db.execute(insert(SOURCE_PAGES), new)
    return len(new)


def change(db: Connection, page_id: int, **columns: object) -> None:
    db.execute(_UPDATE, {"page": page_id, **columns})


def remove(db: Connection, pages: Sequence[StoredPage]) -> None:
    db.execute(delete(SOURCE_PAGES).where(_PAGE.id.in_([page.id for page in pages])))
    held = (number for page in pages for number in (page.snapshot_id, page.good_snapshot_id))
    snapshots.drop_unused(db, set(filter(None, held)))


def make_due(db: Connection, source_id: int, at: datetime) -> None:
    later = _PAGE.due_at.is_(None) | (_PAGE.due_at > at)
    db.execute(update(SOURCE_PAGES).where(_of(source_id), later).values(due_at=at))


def forget_shortcuts(db: Connection, source_id: int) -> None:
    db.execute(update(SOURCE_PAGES).where(_of(source_id)).values(shortcut=None))


def retry_failing(
    db: Connection, source_id: int, but: Collection[int], at: datetime, *, as_new: bool
) -> int:
    """Take back the outcomes of failing pages that once came, and make them due. Counts them."""
    fails = _PAGE.outcome.in_([Outcome.SUSPECT, Outcome.UNAVAILABLE]) & _PAGE.snapshot_id.is_not(
        None
    )
    failing = update(SOURCE_PAGES).where(_of(source_id), fails, _PAGE.id.not_in(but))
    forgotten = {"baseline": None} if as_new else {}
    return db.execute(failing.values(outcome=None, due_at=at, **forgotten)).rowcount


def forget_held_for(db: Connection, source_id: int, reasons: tuple[str, ...]) -> None:
    """The pages that are held for just these reasons will be verified as new ones."""
    fails = _PAGE.outcome.in_([Outcome.SUSPECT, Outcome.UNAVAILABLE])
    alike = update(SOURCE_PAGES).where(_of(source_id), fails, _PAGE.reasons == reasons)
    db.execute(alike.values(baseline=None))


def published_by(
    db: Connection, source_id: int, versions: Collection[int] | None, after: int
) -> list[StoredPage]:
    """Some of the pages whose records come from these versions, or from any."""
    version = _PAGE.published_version
    chosen = version.is_not(None) if versions is None else version.in_(versions)
    query = _OF_SOURCE.where(chosen, _PAGE.id > after)
    return rows_as(
        StoredPage, db, query.order_by(_PAGE.id).limit(REMOVED_AT_ONCE), source=source_id
    )


def _of(source_id: int) -> ColumnElement[bool]:
    return _PAGE.source_id == source_id
