"""Sources: their state, their due times and their leases."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, or_, select
from sqlalchemy import update as sql_update

from sentinel.store.schema import FACTS, SOURCES, Declaration, StoredSource

CONFIG_DIGEST = "config_digest"

# Built once: these run on every check.
_NAMED = select(SOURCES).where(SOURCES.c.name == bindparam("source"))
_UPDATE = sql_update(SOURCES).where(SOURCES.c.id == bindparam("source"))
_IS_FREE = or_(SOURCES.c.leased_until.is_(None), SOURCES.c.leased_until < bindparam("now"))
_CLAIM = (
    sql_update(SOURCES).where(SOURCES.c.name == bindparam("source"), _IS_FREE).returning(SOURCES)
)
_RELEASE_UNCHANGED = _UPDATE.where(
    SOURCES.c.lease == bindparam("held"),
    SOURCES.c.settings_digest == bindparam("digest"),
    SOURCES.c.wrapper_version.is_not_distinct_from(bindparam("version")),
).values(lease=None, leased_until=None)
_DUE = (
    select(SOURCES.c.name)
    .where(SOURCES.c.due_at <= bindparam("now"), ~SOURCES.c.paused, _IS_FREE)
    .order_by(SOURCES.c.due_at)
)
_COLUMNS = SOURCES.c.keys()


def add(db: Connection, name: str, declaration: Declaration) -> StoredSource:
    blank = {"earlier_versions": (), "rejected": (), "reasons": (), "record_count": 0}
    values = {
        "name": name,
        "url": declaration.url,
        "declaration": declaration,
        "paused": False,
        "announced": False,
        **blank,
    }
    return _source(db.execute(insert(SOURCES).returning(SOURCES), values).mappings().one())


def find(db: Connection, name: str) -> StoredSource | None:
    row = db.execute(_NAMED, {"source": name}).mappings().first()
    return None if row is None else _source(row)


def name_of(db: Connection, source_id: int) -> str:
    return str(db.scalar(select(SOURCES.c.name).where(SOURCES.c.id == source_id)))


def update(db: Connection, source_id: int, **changes: Any) -> None:
    db.execute(_UPDATE, {"source": source_id, **changes})


def due(db: Connection, now: datetime) -> Sequence[str]:
    """The names of the due sources that nobody is checking, longest due first."""
    return db.scalars(_DUE, {"now": now}).all()


def claim(
    db: Connection, name: str, lease: str, now: datetime, until: datetime
) -> StoredSource | None:
    """Take the source's lease, unless someone holds it."""
    rows = db.execute(
        _CLAIM, {"source": name, "now": now, "lease": lease, "leased_until": until}
    ).all()
    return _source(dict(zip(_COLUMNS, rows[0], strict=True))) if rows else None


def renew(db: Connection, leases: Collection[str], until: datetime) -> None:
    db.execute(sql_update(SOURCES).where(SOURCES.c.lease.in_(leases)).values(leased_until=until))


def release(db: Connection, name: str, lease: str) -> None:
    held = sql_update(SOURCES).where(SOURCES.c.name == name, SOURCES.c.lease == lease)
    db.execute(held.values(lease=None, leased_until=None))


def release_unchanged(db: Connection, claimed: StoredSource) -> bool:
    """Release the lease if it still holds and no edit has touched the source since its claim."""
    values = {
        "source": claimed.id,
        "held": claimed.lease,
        "digest": claimed.settings_digest,
        "version": claimed.wrapper_version,
    }
    return db.execute(_RELEASE_UNCHANGED, values).rowcount == 1


def settings_digests(db: Connection) -> dict[str, str | None]:
    rows = db.execute(select(SOURCES.c.name, SOURCES.c.settings_digest))
    return {row.name: row.settings_digest for row in rows}


def definitions(db: Connection) -> dict[str, dict[str, Any]]:
    """Of the sources that were made through the API, oldest first."""
    query = select(SOURCES.c.name, SOURCES.c.definition).where(SOURCES.c.definition.is_not(None))
    return {row.name: row.definition for row in db.execute(query.order_by(SOURCES.c.id))}


def paused(db: Connection) -> set[str]:
    """The names of those that a person paused."""
    return set(db.scalars(select(SOURCES.c.name).where(SOURCES.c.paused)))


def config_digest(db: Connection) -> str | None:
    """Of the config that was applied last."""
    digest: str | None = db.scalar(select(FACTS.c.value).where(FACTS.c.name == CONFIG_DIGEST))
    return digest


def set_config_digest(db: Connection, digest: str) -> None:
    db.execute(delete(FACTS).where(FACTS.c.name == CONFIG_DIGEST))
    db.execute(insert(FACTS).values(name=CONFIG_DIGEST, value=digest))


def _source(row: Any) -> StoredSource:
    return StoredSource.model_construct(**row)
