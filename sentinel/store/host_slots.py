"""Requests to each host from all processes on PostgreSQL, by the server's clock.

A host's `open` maps each process to how many requests it has open, and until when that counts.
The table holds only work in progress, so it is unlogged and in no backup.
"""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from sentinel.store.columns import to_json

_TABLE = """
    CREATE UNLOGGED TABLE IF NOT EXISTS host_turns (
        host text PRIMARY KEY,
        last_request timestamptz NOT NULL,
        open jsonb NOT NULL
    )
"""
_CLOCK = "extract(epoch FROM clock_timestamp())"
_SINCE = "extract(epoch FROM clock_timestamp() - turns.last_request)"
# What seems to have been written in the future is from before the clock stepped back.
_OTHERS = f"""
    FROM jsonb_each(turns.open)
    WHERE key <> %(process)s AND (value->>1)::float - {_CLOCK} BETWEEN 0 AND %(seconds)s
"""
# In the order of the hosts, so that two processes never wait for each other.
_WRITE = f"""
    WITH asked AS (
        SELECT * FROM json_to_recordset(%(asked)s) AS _(host text, open int, gap float, most int))
    INSERT INTO host_turns AS turns
    SELECT host, clock_timestamp(), jsonb_build_object(
        %(process)s::text, jsonb_build_array(open, {_CLOCK} + %(seconds)s))
    FROM asked ORDER BY host
    ON CONFLICT (host) DO UPDATE
"""
_CLAIM = f"""{_WRITE}
    SET last_request = clock_timestamp(),
        open = (SELECT coalesce(jsonb_object_agg(key, value), '{{}}') {_OTHERS}) || excluded.open
    WHERE (SELECT ({_SINCE} >= gap OR {_SINCE} < 0)
              AND (SELECT coalesce(sum((value->>0)::int), 0) {_OTHERS}) + asked.open <= most
           FROM asked WHERE asked.host = turns.host)
    RETURNING host
"""
_REPORT = f"{_WRITE} SET open = turns.open || excluded.open"
_AGES = f"SELECT host, {_SINCE}::float FROM host_turns AS turns WHERE host = ANY(%(hosts)s)"


class Turn(NamedTuple):
    """A wish for one more request to a host."""

    host: str
    gap: float
    """The least seconds since the host's last request."""
    open: int
    """How many this process then has open."""
    most: int


def create_table(db: Connection) -> None:
    db.exec_driver_sql(_TABLE)


class HostSlots:
    """One process's share of the hosts' request slots, held for `lifetime` after each report."""

    def __init__(self, process: str, lifetime: timedelta) -> None:
        self._own = {"process": process, "seconds": lifetime.total_seconds()}

    def claim(self, db: Connection, turns: Sequence[Turn]) -> dict[str, float]:
        """Ask for slots, each at another host.

        Gives the hosts that refused, with the seconds left of their gap: none if it is full.
        """
        asked = to_json([turn._asdict() for turn in turns])
        granted = set(db.exec_driver_sql(_CLAIM, self._own | {"asked": asked}).scalars())
        gaps = {turn.host: turn.gap for turn in turns if turn.host not in granted}
        ages: dict[str, float] = {}
        if gaps:
            ages = dict(db.exec_driver_sql(_AGES, {"hosts": list(gaps)}).all())
        return {host: max(0, gap - max(0, ages.get(host, gap))) for host, gap in gaps.items()}

    def report(self, db: Connection, open_now: Mapping[str, int]) -> None:
        asked = to_json([{"host": host, "open": count} for host, count in open_now.items()])
        db.exec_driver_sql(_REPORT, self._own | {"asked": asked})
