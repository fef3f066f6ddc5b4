"""Snapshots, compressed, and each kept once however often it is fetched."""

import json
from collections.abc import Set
from hashlib import sha256
from typing import Any

import zstandard
from sqlalchemy import Connection, Row, bindparam, delete, insert, select, union

from sentinel.model import Page, Snapshot
from sentinel.store.schema import BASELINES, CHECKS, PAGES, REVIEWS, SNAPSHOTS, SOURCE_PAGES

_STORED = select(SNAPSHOTS.c.id).where(
    SNAPSHOTS.c.source_id == bindparam("source"), SNAPSHOTS.c.digest == bindparam("key")
)
_NEW = select(
    bindparam("source", type_=SNAPSHOTS.c.source_id.type),
    *(bindparam(name, type_=SNAPSHOTS.c.url.type) for name in ("key", "address", "onward")),
).where(~_STORED.exists())
_ADD_IF_NEW = (
    insert(SNAPSHOTS)
    .from_select(["source_id", "digest", "url", "next"], _NEW)
    .returning(SNAPSHOTS.c.id)
)
_ADD_PAGES = insert(PAGES)
_HOLDERS = (
    CHECKS.c.snapshot_id,
    REVIEWS.c.snapshot_id,
    REVIEWS.c.first_snapshot_id,
    BASELINES.c.snapshot_id,
    SOURCE_PAGES.c.snapshot_id,
    SOURCE_PAGES.c.good_snapshot_id,
)


def digest_of(snapshot: Snapshot, url: str) -> str:
    """A hash of everything that extraction reads, and of the address that was asked for."""
    facts = [(p.url, p.content_type, p.encoding, len(p.body)) for p in snapshot.pages]
    digest = sha256(json.dumps([url, snapshot.next, facts]).encode())
    for page in snapshot.pages:
        digest.update(page.body)
    return digest.hexdigest()


def save(db: Connection, source_id: int, snapshot: Snapshot, url: str, digest: str) -> int:
    """Store a snapshot, unless the source has it already. Returns its number."""
    key = {"source": source_id, "key": digest}
    snapshot_id: int | None = db.scalar(
        _ADD_IF_NEW, key | {"address": url, "onward": snapshot.next}
    )
    if snapshot_id is None:
        return int(db.execute(_STORED, key).scalar_one())
    pages = [
        {
            "snapshot_id": snapshot_id,
            "position": position,
            "url": page.url,
            "content_type": page.content_type,
            "encoding": page.encoding,
            "body": zstandard.compress(page.body, level=1),
        }
        for position, page in enumerate(snapshot.pages)
    ]
    db.execute(_ADD_PAGES, pages)
    return snapshot_id


def belongs_to(db: Connection, snapshot_id: int, source_id: int) -> bool:
    owner: int | None = db.scalar(
        select(SNAPSHOTS.c.source_id).where(SNAPSHOTS.c.id == snapshot_id)
    )
    return owner == source_id


def url_of(db: Connection, snapshot_id: int) -> str:
    """The address that was asked for."""
    return str(
        db.execute(select(SNAPSHOTS.c.url).where(SNAPSHOTS.c.id == snapshot_id)).scalar_one()
    )


def load(db: Connection, snapshot_id: int, most_pages: int | None = None) -> Snapshot:
    query = select(PAGES, SNAPSHOTS.c.next).join(SNAPSHOTS).where(SNAPSHOTS.c.id == snapshot_id)
    rows = db.execute(query.order_by(PAGES.c.position).limit(most_pages)).all()
    return Snapshot(tuple(map(page_of, rows)), rows[0].next)


def page_of(row: Row[Any]) -> Page:
    return Page(zstandard.decompress(row.body), row.url, row.content_type, row.encoding)


def drop_unused(db: Connection, numbers: Set[int]) -> None:
    """Delete those of these snapshots that no page, check, review or baseline refers to."""
    if not numbers:
        return
    used = union(*(select(column).where(column.in_(numbers)) for column in _HOLDERS))
    if unused := numbers - set(db.scalars(used)):
        db.execute(delete(PAGES).where(PAGES.c.snapshot_id.in_(unused)))
        db.execute(delete(SNAPSHOTS).where(SNAPSHOTS.c.id.in_(unused)))
