"""Requests to each host from all processes, by PostgreSQL's clock.

A host's `open` maps each process to how many requests it has open, and until when that counts.
"""

from collections.abc import Mapping
from datetime import timedelta

from sentinel.store.cluster.job_queue import Queue

_CLOCK = "extract(epoch FROM clock_timestamp())"
# What seems to have been written in the future is from before the clock stepped back.
_OTHERS = f"""
    FROM jsonb_each(turns.open)
    WHERE key <> %(process)s AND (value->>1)::float - {_CLOCK} BETWEEN 0 AND %(seconds)s
"""
_CLAIM = f"""
    INSERT INTO host_turns AS turns
    VALUES (%(host)s, clock_timestamp(), jsonb_build_object(
        %(process)s::text, jsonb_build_array(%(open)s, {_CLOCK} + %(seconds)s)))
    ON CONFLICT (host) DO UPDATE
    SET last_request = clock_timestamp(),
        open = (SELECT coalesce(jsonb_object_agg(key, value), '{{}}') {_OTHERS}) || excluded.open
    WHERE (turns.last_request + %(gap)s <= clock_timestamp() OR %(gap)s = interval '0'
           OR turns.last_request > clock_timestamp())
      AND (SELECT coalesce(sum((value->>0)::int), 0) {_OTHERS}) + %(open)s <= %(most)s
    RETURNING host
"""
_LEFT = """
    SELECT least(last_request - clock_timestamp(), interval '0') + %(gap)s AS time
    FROM host_turns WHERE host = %(host)s
"""
_REPORT = f"""
    UPDATE host_turns
    SET open = open || jsonb_build_object(
        %(process)s::text, jsonb_build_array(%(open)s, {_CLOCK} + %(seconds)s))
    WHERE host = %(host)s
    RETURNING host
"""


class HostSlots:
    """One process's share of the hosts' request slots, held for `lifetime` after each report."""

    def __init__(self, queue: Queue, process: str, lifetime: timedelta) -> None:
        self._queue = queue
        self._own: Mapping[str, object] = {"process": process, "seconds": lifetime.total_seconds()}

    async def claim(self, host: str, gap: timedelta, open_then: int, most: int) -> timedelta | None:
        """Ask for a slot.

        None if granted, or else what is left of `gap`: none if the host is full.
        """
        values = {"host": host, "gap": gap, "open": open_then, "most": most, **self._own}
        if await self._queue.rows(_CLAIM, **values):
            return None
        rows = await self._queue.rows(_LEFT, host=host, gap=gap)
        left: timedelta = rows[0]["time"] if rows else timedelta()
        return left

    async def report(self, host: str, open_now: int) -> None:
        await self._queue.rows(_REPORT, host=host, open=open_now, **self._own)
