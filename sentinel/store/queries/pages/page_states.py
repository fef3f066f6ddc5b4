"""What is shown of a source's pages."""

from typing import Literal, get_args

from sqlalchemy import Connection, func, select

from sentinel.model import Outcome
from sentinel.store.columns import rows_as
from sentinel.store.schema import SOURCE_PAGES, SOURCES, StoredPage

PageState = Literal["suspect", "unavailable", "unchecked", "ok"]
"""Most urgent first. A review or a repair is the source's, never one page's."""

_PAGE = SOURCE_PAGES.c


def in_order(
    db: Connection,
    source_id: int,
    state: PageState | None,
    limit: int,
    *,
    after: int = 0,
    skip: int = 0,
) -> list[StoredPage]:
    """Some of the pages, oldest first, an order that no check changes."""
    chosen = select(_PAGE.id).where(_PAGE.source_id == source_id, _PAGE.id > after)
    if state:
        chosen = chosen.where(_PAGE.outcome == (None if state == "unchecked" else Outcome(state)))
    # Numbers first: sorting or skipping whole rows would read every page's baseline.
    numbers = db.scalars(chosen.order_by(_PAGE.id).offset(skip).limit(limit)).all()
    query = select(SOURCE_PAGES).where(_PAGE.id.in_(numbers)).order_by(_PAGE.id)
    return rows_as(StoredPage, db, query)


def count_by_state(db: Connection, source_id: int) -> dict[str, int]:
    query = select(_PAGE.outcome, func.count()).where(_PAGE.source_id == source_id)
    rows = db.execute(query.group_by(_PAGE.outcome))
    counts = {str(outcome or "unchecked"): count for outcome, count in rows}
    return {state: counts.get(state, 0) for state in get_args(PageState)}


def with_other_versions(db: Connection) -> list[str]:
    """The sources with pages whose records come from an earlier version, or from a page's fix."""
    used = select(_PAGE.source_id, _PAGE.published_version).distinct().subquery()
    query = select(SOURCES.c.name, SOURCES.c.earlier_versions, used.c.published_version)
    rows = db.execute(query.join(used, used.c.source_id == SOURCES.c.id).order_by(SOURCES.c.id))
    return list(dict.fromkeys(name for name, earlier, version in rows if version in earlier))
