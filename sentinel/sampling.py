"""Samples that need no randomness."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def evenly(things: Sequence[T], most: int) -> list[T]:
    """At most `most` of `things`, in order, from the first to the last."""
    if len(things) <= most:
        return list(things)
    # The golden-ratio offset keeps the stride from locking on to every second or third row.
    stride = (len(things) - 1) / max(1, most - 1)
    picks = {int(stride * (step + step * 0.618 % 1 - 0.5)) for step in range(1, most - 1)}
    return [things[pick] for pick in sorted(picks | {0, len(things) - 1})][:most]
