"""Keeps requests to one host apart."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from urllib.parse import urlsplit

Host = tuple[str, int]


def host_of(url: str) -> Host:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


@dataclass
class _Queue:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    last_request: float = float("-inf")


class Spacing:
    def __init__(self) -> None:
        self._queues: dict[Host, _Queue] = defaultdict(_Queue)

    async def wait_turn(self, url: str, delay: timedelta) -> None:
        queue = self._queues[host_of(url)]
        if delay:
            async with queue.lock:
                while (wait := queue.last_request + delay.total_seconds() - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
        queue.last_request = time.monotonic()
