"""The hosts that have asked for no requests, and until when."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, insert, select, update

from sentinel.store.schema import FACTS

PREFIX = "pause "

_ALL = select(FACTS.c.name, FACTS.c.value).where(FACTS.c.name.startswith(PREFIX))


def load(db: Connection) -> dict[tuple[str, int], datetime]:
    found = {}
    for name, value in db.execute(_ALL):
        host, _, port = name.removeprefix(PREFIX).rpartition(":")
        found[host, int(port)] = datetime.fromisoformat(value)
    return found


def extend(db: Connection, host: tuple[str, int], until: datetime, now: datetime) -> None:
    """Pause a host, unless it has a longer pause already. Those that are over are dropped."""
    stored = load(db)
    until = max(until, stored.get(host, until))
    gone = [_name(other) for other, end in stored.items() if end <= now or other == host]
    db.execute(delete(FACTS).where(FACTS.c.name.in_(gone)))
    db.execute(insert(FACTS).values(name=_name(host), value=until.isoformat()))


def shorten(db: Connection, by: timedelta) -> None:
    for host, until in load(db).items():
        db.execute(
            update(FACTS).where(FACTS.c.name == _name(host)), {"value": (until - by).isoformat()}
        )


def _name(host: tuple[str, int]) -> str:
    return f"{PREFIX}{host[0]}:{host[1]}"
