"""Each host's saved template groups, and each source's group and frame."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

import zstandard
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from sentinel.model import Frame, Outcome
from sentinel.store.columns import to_json
from sentinel.store.schema import BASELINES, FRAMES, HOSTS, SNAPSHOTS, SOURCES

_NO_GROUP = {"template_group": None, "frame_digest": None}
_IS_DECLARED = SOURCES.c.settings_digest.is_not(None)
_FRAME = select(FRAMES.c.frame).where(FRAMES.c.digest == bindparam("digest"))
_PLACE = (
    update(SOURCES)
    .where(
        SOURCES.c.id == bindparam("source"),
        # The others may have been repaired and moved on. Its incident and its repair need both.
        SOURCES.c.template_group.is_(None)
        | SOURCES.c.outcome.in_([outcome for outcome in Outcome if outcome.publishes]),
    )
    .values(template_group=bindparam("group"), frame_digest=bindparam("frame"))
)


@dataclass(frozen=True)
class GoodPage:
    """Identifies the page that a source's baseline came from."""

    source_id: int
    url: str
    digest: str


@dataclass(frozen=True)
class SavedHost:
    """A host's serialised groups, and when grouping last started over."""

    groups: bytes
    started_at: datetime


def good_pages(db: Connection) -> dict[str, GoodPage]:
    """The good page of each declared source that has a baseline."""
    query = (
        select(SOURCES.c.name, SOURCES.c.id, SOURCES.c.url, SNAPSHOTS.c.digest)
        .join_from(SOURCES, BASELINES)
        .join(SNAPSHOTS, SNAPSHOTS.c.id == BASELINES.c.snapshot_id)
    )
    return {name: GoodPage(*rest) for name, *rest in db.execute(query.where(_IS_DECLARED))}


def baselines_marker(db: Connection) -> tuple[object, ...]:
    """A cheap value that changes when a source gains or loses its baseline."""
    return tuple(db.execute(select(func.count(), func.sum(BASELINES.c.source_id))).one())


def load_host(db: Connection, host: str) -> SavedHost | None:
    row = db.execute(select(HOSTS).where(HOSTS.c.host == host)).first()
    return None if row is None else SavedHost(zstandard.decompress(row.groups), row.started_at)


def save_host(
    db: Connection, host: str, saved: SavedHost, places: Mapping[int, tuple[str | None, Frame]]
) -> None:
    """Store a host's groups, and its sources' `places`. A broken source keeps the one it has."""
    db.execute(delete(HOSTS).where(HOSTS.c.host == host))
    groups = zstandard.compress(saved.groups)
    db.execute(insert(HOSTS).values(host=host, groups=groups, started_at=saved.started_at))
    digests = {frame: _save_frame(db, frame) for frame in {frame for _, frame in places.values()}}
    for source_id, (group, frame) in places.items():
        db.execute(_PLACE, {"source": source_id, "group": group, "frame": digests[frame]})


def sweep(db: Connection, hosts: Collection[str]) -> None:
    """Forget other hosts, the groups of sources with no baseline, and frames that nobody has."""
    for gone in set(db.scalars(select(HOSTS.c.host))).difference(hosts):
        db.execute(delete(HOSTS).where(HOSTS.c.host == gone))
    left = SOURCES.c.id.not_in(select(BASELINES.c.source_id)) | ~_IS_DECLARED
    db.execute(update(SOURCES).where(SOURCES.c.template_group.is_not(None), left), _NO_GROUP)
    in_use = select(SOURCES.c.frame_digest).where(SOURCES.c.frame_digest.is_not(None))
    db.execute(delete(FRAMES).where(FRAMES.c.digest.not_in(in_use)))


def load_frame(db: Connection, digest: str | None) -> Frame:
    found = db.scalar(_FRAME, {"digest": digest}) if digest else None
    return found or Frame()


def _save_frame(db: Connection, frame: Frame) -> str | None:
    if not frame.texts:
        return None
    digest = sha256(to_json(sorted(frame.texts)).encode()).hexdigest()
    if not load_frame(db, digest).texts:
        db.execute(insert(FRAMES).values(digest=digest, frame=frame))
    return digest
