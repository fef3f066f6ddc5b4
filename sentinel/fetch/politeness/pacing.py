"""When a host may get its next request. This is all that several machines need to share."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Protocol

Host = tuple[str, int]
"""A name in lower case, and a port."""


@dataclass(frozen=True)
class Paused:
    """A host that has asked for no requests before `until`."""

    until: datetime


class Pacer(Protocol):
    """Spaces the requests to a host. Its own errors are no fetch failures, and reach the caller."""

    async def claim(self, host: Host, gap: timedelta, most: int) -> timedelta | Paused:
        """Zero if a request may go now, which this notes in the same atomic step.

        Otherwise what is left of `gap` since the host's last request, or the pause that holds.
        The caller waits, and claims again. It keeps its own open requests to `most`, so only
        a pacer for several processes has to count them.
        """

    def release(self, host: Host) -> None:
        """The request of a granted claim has ended. Never raises."""

    async def pause(self, host: Host, until: datetime) -> None:
        """Grant no claim before `until`. A longer pause stays as it is."""


class LocalPacer:
    def __init__(self) -> None:
        self._last_requests: dict[Host, float] = {}
        self._pauses: dict[Host, datetime] = {}

    async def claim(self, host: Host, gap: timedelta, most: int) -> timedelta | Paused:
        if until := self._pauses.get(host):
            if until > datetime.now(UTC):
                return Paused(until)
            del self._pauses[host]
        now = time.monotonic()
        left = self._last_requests.get(host, float("-inf")) + gap.total_seconds() - now
        if left > 0:
            return timedelta(seconds=left)
        self._last_requests[host] = now
        return timedelta()

    def release(self, host: Host) -> None:
        """There is no other process to tell."""

    async def pause(self, host: Host, until: datetime) -> None:
        self._pauses[host] = max(until, self._pauses.get(host, until))
