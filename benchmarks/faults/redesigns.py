"""Keeps a few sources in a redesign. More at once would only queue for their searches."""

import random
from collections.abc import Mapping, Set

from benchmarks.faults.shelves import Shelf

AT_ONCE = {False: 2, True: 1}
"""Of the sources that repair themselves, and of those that ask."""


class Redesigns:
    def __init__(self, shelves: Mapping[str, Shelf], seed: int) -> None:
        self._shelves = shelves
        self._random = random.Random(f"{seed} redesigns")
        self._undone: set[str] = set()

    def follow(self, up_to_date: Set[str], in_review: Set[str]) -> None:
        """Nobody answers a review here, so its site takes the redesign back."""
        for name, shelf in self._shelves.items():
            if name in up_to_date:
                shelf.is_changing_over = False
                self._undone.discard(name)
            elif name in in_review and shelf.is_changing_over and name not in self._undone:
                shelf.undo_redesign()
                self._undone.add(name)
        for asks, most in AT_ONCE.items():
            alike = [s for s in self._shelves.values() if s.asks == asks and s.can_be_redesigned]
            ready = [s for s in alike if s.name in up_to_date and not s.frozen]
            if ready and sum(s.is_changing_over for s in alike) < most:
                self._random.choice(ready).redesign()
