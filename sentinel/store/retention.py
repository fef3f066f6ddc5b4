"""Deletes old history. Each call does a bounded amount, so that no check waits long for it."""

from collections import Counter
from datetime import datetime
from itertools import takewhile

from sqlalchemy import Connection, bindparam, delete, func, select, union, update

from sentinel.store.queries import check_log, outbox, snapshots
from sentinel.store.schema import (
    BASELINES,
    CHANGES,
    CHECKS,
    NOTICES,
    REFUSALS,
    REVIEWS,
    SNAPSHOTS,
    SOURCES,
    ReviewStatus,
)

MOST_ROWS = 2000
"""For one transaction, which checks have to wait for."""
MOST_SNAPSHOTS = 200
"""Fewer, since each holds whole pages."""

_SOURCE = bindparam("source", type_=SOURCES.c.id.type)
_ITS_CHECKS = CHECKS.c.source_id == _SOURCE
# Whatever stores a snapshot or a check has this row too. Other sources need not wait.
_LOCK = select(SOURCES.c.id).where(SOURCES.c.id == _SOURCE).with_for_update(key_share=True)
_SIGHTINGS = (
    select(
        CHECKS.c.snapshot_id,
        CHECKS.c.outcome,
        CHECKS.c.wrapper_version,
        SNAPSHOTS.c.url,
        func.max(CHECKS.c.id).label("last"),
    )
    .join_from(CHECKS, SNAPSHOTS)
    .where(_ITS_CHECKS)
    .group_by(CHECKS.c.snapshot_id, CHECKS.c.outcome, CHECKS.c.wrapper_version, SNAPSHOTS.c.url)
    .order_by(func.max(CHECKS.c.id).desc())
)
_IN_USE = union(
    select(BASELINES.c.snapshot_id).where(BASELINES.c.source_id == _SOURCE),
    select(SOURCES.c.snapshot_id).where(SOURCES.c.id == _SOURCE),
    select(REVIEWS.c.snapshot_id)
    .join(SOURCES)
    .where(
        SOURCES.c.id == _SOURCE,
        (REVIEWS.c.status == ReviewStatus.OPEN) | (REVIEWS.c.id == SOURCES.c.review_id),
    ),
    select(REVIEWS.c.first_snapshot_id).where(REVIEWS.c.source_id == _SOURCE),
    # SQLite would give the highest number out again, and a person may be looking at it.
    select(func.max(SNAPSHOTS.c.id)).where(SNAPSHOTS.c.source_id == _SOURCE),
)
_OLDEST_RECENT = (
    select(CHECKS.c.id).where(_ITS_CHECKS).order_by(CHECKS.c.id.desc()).offset(bindparam("skip"))
).limit(1)
_OLD_CHECKS = select(CHECKS.c.id).where(
    _ITS_CHECKS,
    CHECKS.c.id < bindparam("oldest_recent"),
    ~CHECKS.c.notable | (CHECKS.c.checked_at < bindparam("before")),
    CHECKS.c.id.not_in(bindparam("needed", expanding=True)),
)
_DELETE_CHECKS = delete(CHECKS).where(CHECKS.c.id.in_(_OLD_CHECKS.limit(MOST_ROWS).correlate(None)))
_DROPPED = bindparam("dropped", type_=SNAPSHOTS.c.id.type, expanding=True)
_RELEASE_SNAPSHOTS = (
    update(CHECKS).where(CHECKS.c.snapshot_id.in_(_DROPPED)).values(snapshot_id=None),
    update(REVIEWS).where(REVIEWS.c.snapshot_id.in_(_DROPPED)).values(snapshot_id=None),
)


def overgrown(db: Connection, most_checks: int, most_snapshots: int) -> list[int]:
    """The sources that have more checks or snapshots than are kept."""
    over = (
        select(table.c.source_id).group_by(table.c.source_id).having(func.count() > most)
        for table, most in ((CHECKS, most_checks), (SNAPSHOTS, most_snapshots))
    )
    return sorted(db.scalars(union(*over)))


def trim_source(
    db: Connection, source_id: int, most_checks: int, most_snapshots: int, before: datetime
) -> tuple[Counter[str], bool]:
    """Delete old history of a source. Returns what went, and whether that was all.

    Notable checks stay until `before`.
    """
    source = {"source": source_id}
    db.execute(_LOCK, source)
    sightings = db.execute(_SIGHTINGS, source).all()
    oldest_first = sightings[::-1]
    last_checks = {row.snapshot_id: row.last for row in oldest_first}
    # A rollback republishes the last page that its version published.
    rollbacks = {(r.wrapper_version, r.url): r for r in oldest_first if r.outcome.publishes}
    needed = {row.last: row.snapshot_id for row in rollbacks.values()}
    # The last incident can be saved as a fixture, with the good page before it.
    if incident := check_log.last_incident(db, source_id):
        good = check_log.last_published_before(db, incident)
        needed |= {check.id: check.snapshot_id for check in (incident, good) if check}
    newest_first = list(dict.fromkeys(row.snapshot_id for row in sightings))
    kept = {*newest_first[:most_snapshots], *needed.values(), *db.scalars(_IN_USE, source)}
    surplus = [number for number in reversed(newest_first) if number not in kept]
    dropped = surplus[:MOST_SNAPSHOTS]
    for statement in _RELEASE_SNAPSHOTS if dropped else ():
        db.execute(statement, {"dropped": dropped})
    snapshots.drop_unused(db, set(dropped))
    # A snapshot is found, and dated, by its last check.
    needed |= {last: number for number, last in last_checks.items() if number not in dropped}
    deleted = 0
    if oldest_recent := db.scalar(_OLDEST_RECENT, source | {"skip": most_checks - 1}):
        limits = {"oldest_recent": oldest_recent, "before": before}
        if len(surplus) <= MOST_SNAPSHOTS:
            deleted = db.execute(_DELETE_CHECKS, source | limits | {"needed": [*needed]}).rowcount
    finished = deleted < MOST_ROWS and len(surplus) <= MOST_SNAPSHOTS
    return Counter(checks=deleted, snapshots=len(dropped)), finished


def trim_reviews(db: Connection, before: datetime) -> int:
    """Delete closed reviews. The newest stays, or SQLite would give its number to another."""
    every = REVIEWS.alias()
    old = select(REVIEWS.c.id).where(
        REVIEWS.c.status != ReviewStatus.OPEN,
        REVIEWS.c.updated_at < before,
        REVIEWS.c.id.not_in(select(SOURCES.c.review_id).where(SOURCES.c.review_id.is_not(None))),
        REVIEWS.c.id < select(func.max(every.c.id)).scalar_subquery(),
    )
    numbers = db.scalars(old.limit(MOST_SNAPSHOTS)).all()
    return db.execute(delete(REVIEWS).where(REVIEWS.c.id.in_(numbers))).rowcount


def trim_changes(db: Connection, before: datetime) -> int:
    """Delete the oldest events that every channel has, so that what is left has no holes."""
    first = select(CHANGES.c.id, CHANGES.c.published_at).order_by(CHANGES.c.id).limit(MOST_ROWS)
    rows = db.execute(first.where(CHANGES.c.id <= outbox.delivered_until(db, "changes"))).all()
    old = [row.id for row in takewhile(lambda row: row.published_at < before, rows)]
    return db.execute(delete(CHANGES).where(CHANGES.c.id <= old[-1])).rowcount if old else 0


def trim_notices(db: Connection) -> int:
    delivered = NOTICES.c.id <= outbox.delivered_until(db, "notices")
    return db.execute(delete(NOTICES).where(delivered)).rowcount


def trim_refusals(db: Connection, before: datetime) -> None:
    db.execute(delete(REFUSALS).where(REFUSALS.c.refused_at < before))
