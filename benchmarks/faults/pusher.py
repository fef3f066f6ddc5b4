"""A crawler that keeps pushing pages, and knows which of them the daemon has acknowledged."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import count, cycle

from benchmarks.faults.shelves import PAGES, Book, PagedShelf
from sentinel.api import Client, SentinelError

PAUSE_SECONDS = 0.15
ONE_IS_LATE_IN = 5
LATE_PRICE = "$6.66"
"""No page shows it, so the audit notices if a late push is published."""

Place = tuple[str, str]
"""A source, and a page's address."""


class Pusher(threading.Thread):
    def __init__(self, shelves: Sequence[PagedShelf], address: Callable[[], str | None]) -> None:
        super().__init__(daemon=True)
        self.figures: Counter[str] = Counter()
        self.sent: dict[Place, list[Book]] = defaultdict(list)
        self.acknowledged: dict[Place, int] = {}
        """The last of `sent` whose answer had records."""
        self._shelves, self._address = shelves, address
        self._client = lru_cache(maxsize=1)(Client)
        self._stopping = threading.Event()

    def stop(self) -> None:
        self._stopping.set()
        self.join()

    def run(self) -> None:
        pages = [(shelf, number) for number in range(PAGES) for shelf in self._shelves]
        for turn, (shelf, number) in zip(count(), cycle(pages)):
            while not (self._stopping.wait(PAUSE_SECONDS) or (address := self._address())):
                pass
            if self._stopping.is_set():
                return
            with suppress(SentinelError):
                self._push(self._client(address), shelf, number, turn % ONE_IS_LATE_IN == 0)

    def _push(self, client: Client, shelf: PagedShelf, number: int, with_late_one: bool) -> None:
        (book, body), at = shelf.page(number), datetime.now(UTC)
        place = (shelf.name, shelf.urls[number])
        self.sent[place].append(book)
        if client.push(*place, body, fetched_at=at).records is None:
            return
        self.acknowledged[place] = len(self.sent[place]) - 1
        self.figures["pushes answered with records"] += 1
        if with_late_one:
            late = shelf.laid_out((*book[:2], LATE_PRICE))
            client.push(*place, late, fetched_at=at - timedelta(milliseconds=1))
            self.figures["older pages pushed after newer ones"] += 1
