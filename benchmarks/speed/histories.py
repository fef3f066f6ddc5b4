"""The runs of real snapshots that each tool is put through."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from benchmarks.fit.pairs import Side
from benchmarks.speed.pages import Specimen
from sentinel.extract.encoding import decode
from sentinel.model import Wrapper

Timelines = Mapping[str, Sequence[Side]]

UNCHANGED_CHECKS = 8
UNCHANGED_COPIES = 4
"""Sources for each page, so that these cheap checks come at a rate that can be measured."""


@dataclass(frozen=True)
class History:
    """One source's snapshots in order. One without the data has no wrapper."""

    name: str
    sides: Sequence[Side]
    kind: str = "changed"
    """As `site` has them."""

    @property
    def specimen(self) -> Specimen:
        bodies = tuple(decode(side.page).encode() for side in self.sides)
        return Specimen(self.name, self.wrapper_at(0), bodies)

    def wrapper_at(self, number: int) -> Wrapper:
        """That of the snapshot, or else of the last one with the data."""
        return next(side.wrapper for side in self.sides[number::-1] if side.wrapper)


def whole(timelines: Timelines) -> list[History]:
    """With their outages and redesigns."""
    return [History(name, sides) for name, sides in timelines.items()]


def between_redesigns(timelines: Timelines) -> list[History]:
    """Each design of a site is a source of its own, and has no outage."""
    designs = (
        History(f"{name}-{number}", list(run))
        for name, sides in timelines.items()
        for number, (_, run) in enumerate(
            groupby((side for side in sides if side.wrapper), lambda side: side.wrapper)
        )
    )
    return [design for design in designs if len(design.sides) > 1]


def same_bytes(timelines: Timelines) -> list[History]:
    """Each site's first snapshot, again and again."""
    return [
        History(f"{name}-{copy}", [sides[0]] * (1 + UNCHANGED_CHECKS), "same")
        for name, sides in timelines.items()
        for copy in range(UNCHANGED_COPIES)
    ]


def not_modified(timelines: Timelines) -> list[History]:
    return [replace(history, kind="etag") for history in same_bytes(timelines)]
