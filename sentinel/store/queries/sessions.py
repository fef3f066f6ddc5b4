"""The web UI's sessions that have not ended. Only a digest of each cookie is kept."""

from datetime import UTC, datetime
from hashlib import sha256

from sqlalchemy import Connection, delete, insert, select

from sentinel.store.schema import FACTS

PREFIX = "session "

_IS_SESSION = FACTS.c.name.startswith(PREFIX)


def start(db: Connection, cookie: str, now: datetime, until: datetime) -> None:
    """Keep a session. Those that have run out are dropped."""
    db.execute(delete(FACTS).where(_IS_SESSION, FACTS.c.value < _sortable(now)))
    db.execute(insert(FACTS).values(name=_name(cookie), value=_sortable(until)))


def is_open(db: Connection, cookie: str) -> bool:
    return db.scalar(select(FACTS.c.name).where(FACTS.c.name == _name(cookie))) is not None


def end(db: Connection, cookie: str) -> None:
    db.execute(delete(FACTS).where(FACTS.c.name == _name(cookie)))


def end_all(db: Connection) -> None:
    db.execute(delete(FACTS).where(_IS_SESSION))


def _name(cookie: str) -> str:
    return PREFIX + sha256(cookie.encode(errors="replace")).hexdigest()


def _sortable(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y%m%d%H%M%S}"
