"""Whether two extractions are the same records."""

from collections import Counter
from collections.abc import Iterable
from typing import TypeVar

from sentinel.extract.text import match_key
from sentinel.model import Row

T = TypeVar("T")

SAME_RECORDS = 0.95
"""The F1 from which two extractions count as the same. A stray row in twenty is no rival."""


def bag_of(rows: Iterable[Row]) -> Counter[tuple[str, ...]]:
    """Rows in a form that ignores order, case and punctuation."""
    return Counter(tuple(match_key(row[name]) for name in sorted(row)) for row in rows)


def agreement(first: Counter[T], second: Counter[T]) -> float:
    """The F1 of two bags of rows."""
    sizes = first.total() + second.total()
    common = sum(min(first[row], second[row]) for row in first.keys() & second.keys())
    return 2 * common / sizes if sizes else 1.0


def same_rows(first: Iterable[Row], second: Iterable[Row]) -> bool:
    return agreement(bag_of(first), bag_of(second)) >= SAME_RECORDS
