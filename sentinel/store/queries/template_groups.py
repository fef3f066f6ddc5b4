"""Each host's saved template groups, and each source's group and frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

import zstandard
from sqlalchemy import Connection, bindparam, delete, exists, insert, select, union_all, update

from sentinel.model import Frame, Outcome
from sentinel.store.columns import to_json
from sentinel.store.schema import BASELINES, CHANGED_HOSTS, FRAMES, HOSTS, SNAPSHOTS, SOURCES

HOSTS_AT_ONCE = 50
"""For one round of grouping, which then takes seconds."""

_IS_DECLARED = SOURCES.c.settings_digest.is_not(None)
_FRAME = select(FRAMES.c.digest).where(FRAMES.c.digest == bindparam("digest"))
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
_ASK = insert(CHANGED_HOSTS).from_select(
    ["host"],
    select(SOURCES.c.host).join_from(SOURCES, BASELINES).where(SOURCES.c.id == bindparam("source")),
)
_WAITING = union_all(
    select(
        select(CHANGED_HOSTS.c.host).order_by(CHANGED_HOSTS.c.id).limit(HOSTS_AT_ONCE).subquery()
    ),
    select(
        select(HOSTS.c.host)
        .where(HOSTS.c.started_at < bindparam("before"))
        .order_by(HOSTS.c.started_at)
        .limit(HOSTS_AT_ONCE)
        .subquery()
    ),
)
_OF_HOST = SOURCES.c.host == bindparam("of_host")
_GOOD_PAGES = (
    select(
        SOURCES.c.name, SOURCES.c.id, SNAPSHOTS.c.url, SOURCES.c.wrapper_version, SNAPSHOTS.c.digest
    )
    .join_from(SOURCES, BASELINES)
    .join(SNAPSHOTS, SNAPSHOTS.c.id == BASELINES.c.snapshot_id)
    .where(_OF_HOST, _IS_DECLARED)
)
_PLACES = select(SOURCES.c.id, SOURCES.c.template_group, SOURCES.c.frame_digest).where(_OF_HOST)
_UNPLACE = (
    update(SOURCES)
    .where(_OF_HOST, SOURCES.c.template_group.is_not(None))
    .where(~exists().where(BASELINES.c.source_id == SOURCES.c.id) | ~_IS_DECLARED)
    .values(template_group=None, frame_digest=None)
)


@dataclass(frozen=True)
class GoodPage:
    """Identifies the page that a source's baseline came from."""

    source_id: int
    url: str
    wrapper_version: int | None
    digest: str


@dataclass(frozen=True)
class SavedHost:
    """A host's serialised groups, when grouping last started over, and from which pages."""

    groups: bytes
    started_at: datetime
    pages_digest: str | None


def ask_to_regroup(db: Connection, source_id: int) -> None:
    """Have the source's host grouped again, unless the source has no good page to group."""
    db.execute(_ASK, {"source": source_id})


def waiting_hosts(db: Connection, started_before: datetime) -> list[str]:
    """Some of the hosts whose sources have changed, or whose grouping is older than that."""
    return list(dict.fromkeys(db.scalars(_WAITING, {"before": started_before})))


def requests(db: Connection, host: str) -> list[int]:
    """The numbers of the requests to regroup this host."""
    return list(db.scalars(select(CHANGED_HOSTS.c.id).where(CHANGED_HOSTS.c.host == host)))


def close_requests(db: Connection, numbers: Sequence[int]) -> None:
    if numbers:
        one = delete(CHANGED_HOSTS).where(CHANGED_HOSTS.c.id == bindparam("number"))
        db.execute(one, [{"number": number} for number in numbers])


def good_pages(db: Connection, host: str) -> dict[str, GoodPage]:
    """The good page of each declared source of the host that has a baseline."""
    return {name: GoodPage(*rest) for name, *rest in db.execute(_GOOD_PAGES, {"of_host": host})}


def load_host(db: Connection, host: str) -> SavedHost | None:
    row = db.execute(select(HOSTS).where(HOSTS.c.host == host)).first()
    if row is None:
        return None
    return SavedHost(zstandard.decompress(row.groups), row.started_at, row.pages_digest)


def save_host(
    db: Connection,
    host: str,
    saved: SavedHost | None,
    places: Mapping[int, tuple[str | None, Frame]],
) -> None:
    """Store a host's groups, and its sources' `places`. A broken source keeps the one it has."""
    db.execute(delete(HOSTS).where(HOSTS.c.host == host))
    if saved:
        row = vars(saved) | {"host": host, "groups": zstandard.compress(saved.groups)}
        db.execute(insert(HOSTS), row)
    digests = {frame: _save_frame(db, frame) for frame in {frame for _, frame in places.values()}}
    for source_id, *old in db.execute(_PLACES, {"of_host": host}).all():
        if source_id in places:
            group, frame = places[source_id]
            if old != [group, digests[frame]]:
                db.execute(_PLACE, {"source": source_id, "group": group, "frame": digests[frame]})
    db.execute(_UNPLACE, {"of_host": host})


def drop_unused_frames(db: Connection) -> None:
    in_use = select(SOURCES.c.frame_digest).where(SOURCES.c.frame_digest.is_not(None))
    db.execute(delete(FRAMES).where(FRAMES.c.digest.not_in(in_use)))


def _save_frame(db: Connection, frame: Frame) -> str | None:
    if not frame.texts:
        return None
    digest = sha256(to_json(sorted(frame.texts)).encode()).hexdigest()
    if not db.scalar(_FRAME, {"digest": digest}):
        db.execute(insert(FRAMES).values(digest=digest, frame=frame))
    return digest
