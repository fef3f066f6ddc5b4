"""Numbered pages of a long list."""

from dataclasses import dataclass
from math import ceil


@dataclass(frozen=True)
class PageNumbers:
    """Which page of a long list is shown, and which items are on it."""

    wanted: int
    total: int
    size: int = 50

    @property
    def last(self) -> int:
        return max(1, ceil(self.total / self.size))

    @property
    def number(self) -> int:
        """The page to show. A list can shrink while someone is on its last page."""
        return max(1, min(self.wanted, self.last))

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    @property
    def stop(self) -> int:
        return min(self.total, self.start + self.size)
