"""Each source's baseline, and the snapshot that it came from."""

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from sentinel.model import Baseline, Frame, Page, Wrapper
from sentinel.store.queries import snapshots
from sentinel.store.queries.template_groups import ask_to_regroup
from sentinel.store.schema import (
    BASELINES,
    FRAMES,
    PAGES,
    SOURCE_PAGES,
    SOURCES,
    VERSIONS,
    StoredSource,
)

MOST_PAGES_REWRITTEN = 2000
"""A few seconds' work, which every check has to wait for."""

_OF_SOURCE = BASELINES.c.source_id == bindparam("source")
_BASELINE = select(BASELINES.c.baseline).where(_OF_SOURCE)
_SNAPSHOT = select(BASELINES.c.snapshot_id).where(_OF_SOURCE)
_IS_GOOD_PAGE = (PAGES.c.snapshot_id == BASELINES.c.snapshot_id) & (PAGES.c.position == 0)
_LEARNED = (
    select(VERSIONS.c.wrapper, FRAMES.c.frame, BASELINES.c.baseline)
    .outerjoin_from(
        SOURCES,
        VERSIONS,
        (VERSIONS.c.source_id == SOURCES.c.id) & (VERSIONS.c.version == bindparam("number")),
    )
    .outerjoin(FRAMES, FRAMES.c.digest == bindparam("frame_digest"))
    .outerjoin(BASELINES, BASELINES.c.source_id == SOURCES.c.id)
    .where(SOURCES.c.id == bindparam("source"))
)
_LEARNED_WITH_PAGE = _LEARNED.add_columns(PAGES).outerjoin(PAGES, _IS_GOOD_PAGE)
_REPLACE = update(BASELINES).where(_OF_SOURCE)


class Learned(NamedTuple):
    """A source's baseline, with all else that it is usually read with."""

    wrapper: Wrapper | None
    frame: Frame
    baseline: Baseline | None
    good_page: Page | None


def find(db: Connection, source_id: int) -> Baseline | None:
    baseline: Baseline | None = db.scalar(_BASELINE, {"source": source_id})
    return baseline


def learned(db: Connection, source: StoredSource, *, with_page: bool) -> Learned:
    """In one statement, since every check of a changed page asks."""
    key = {
        "source": source.id,
        "number": source.wrapper_version,
        "frame_digest": source.frame_digest,
    }
    row = db.execute(_LEARNED_WITH_PAGE if with_page else _LEARNED, key).one()
    page = snapshots.page_of(row) if with_page and row.body is not None else None
    return Learned(row.wrapper, row.frame or Frame(), row.baseline, page)


def good_snapshot(db: Connection, source_id: int) -> int | None:
    """The last snapshot whose records were published and learned."""
    snapshot_id: int | None = db.scalar(_SNAPSHOT, {"source": source_id})
    return snapshot_id


def good_page(db: Connection, source_id: int, own_snapshot: int | None = None) -> Page | None:
    """The source's good page, unless one of its many pages has a snapshot of its own."""
    snapshot_id = own_snapshot or good_snapshot(db, source_id)
    return None if snapshot_id is None else snapshots.load(db, snapshot_id, most_pages=1).pages[0]


def save(db: Connection, source_id: int, baseline: Baseline, snapshot_id: int) -> None:
    values = {"baseline": baseline, "snapshot_id": snapshot_id}
    if not db.execute(_REPLACE, {"source": source_id, **values}).rowcount:
        db.execute(insert(BASELINES), {"source_id": source_id, **values})
        ask_to_regroup(db, source_id)


def rewrite(db: Connection, source_id: int, change: Callable[[Baseline], Baseline | None]) -> None:
    """Change the source's baseline and its pages' own. Pages beyond a limit lose theirs."""
    baseline = find(db, source_id)
    if not (baseline := baseline and change(baseline)):
        forget(db, source_id)
        return
    db.execute(_REPLACE, {"source": source_id, "baseline": baseline})
    page = SOURCE_PAGES.c
    has_own = (page.source_id == source_id) & page.baseline.is_not(None)
    first = select(page.id, page.baseline).where(has_own).order_by(page.id)
    own = [
        {"page": row.id, "baseline": change(row.baseline)}
        for row in db.execute(first.limit(MOST_PAGES_REWRITTEN))
    ]
    if own:
        db.execute(update(SOURCE_PAGES).where(page.id == bindparam("page")), own)
        later = update(SOURCE_PAGES).where(has_own, page.id > own[-1]["page"])
        db.execute(later.values(baseline=None))


def forget(db: Connection, source_id: int) -> None:
    """Also what each of its pages has learned."""
    ask_to_regroup(db, source_id)
    db.execute(delete(BASELINES).where(BASELINES.c.source_id == source_id))
    learned = update(SOURCE_PAGES).where(SOURCE_PAGES.c.source_id == source_id)
    db.execute(learned.values(baseline=None, shortcut=None))
