"""Scored substitutions in columns, and the joins between them. Results come in bounded blocks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sentinel.whirl.vectors import Floats, Indices, batches

LARGEST_KEY = 2**62
"""Keys must fit a signed 64-bit integer."""


@dataclass(frozen=True)
class Table:
    """Each row gives every variable a value."""

    values: Mapping[str, Indices]
    scores: Floats

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, rows: Indices | NDArray[np.bool_]) -> "Table":
        return Table(
            {name: column[rows] for name, column in self.values.items()}, self.scores[rows]
        )

    def keep(self, names: Sequence[str]) -> "Table":
        return Table({name: self.values[name] for name in names}, self.scores)

    def times(self, factors: Floats | float) -> "Table":
        """A conjunction with something of that score. Rows that come to 0 prove nothing."""
        product = Table(self.values, self.scores * factors)
        return product if product.scores.all() else product.take(product.scores > 0)

    def keys(self, names: Sequence[str]) -> Indices:
        return row_keys([self.values[name] for name in names], len(self))

    def is_unique_on(self, names: Sequence[str]) -> bool:
        return bool(np.diff(np.sort(self.keys(names))).all())

    def merged(self) -> "Table":
        """Equal rows as one, whose score is the chance that any of them holds."""
        _, first, group = np.unique(
            self.keys(list(self.values)), return_index=True, return_inverse=True
        )
        scores = -np.expm1(np.bincount(group, log_of_miss(self.scores), minlength=len(first)))
        return Table(self.take(first).values, scores)


def log_of_miss(scores: Floats) -> Floats:
    """`log(1 - score)`: summing these is the noisy-or, and keeps tiny scores exact."""
    with np.errstate(divide="ignore"):
        return np.log1p(-np.minimum(scores, 1.0))


def stacked(tables: Sequence[Table]) -> Table:
    names = tables[0].values
    values = {name: np.concatenate([table.values[name] for table in tables]) for name in names}
    return Table(values, np.concatenate([table.scores for table in tables]))


def row_keys(columns: Sequence[Indices], size: int) -> Indices:
    """A number for each row that compares and sorts as the row does."""
    keys = np.zeros(size, np.intp)
    for column in columns:
        radix = int(column.max(initial=0)) + 1
        if (int(keys.max(initial=0)) + 1) * radix > LARGEST_KEY:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * radix + column
    return keys


Pairs = tuple[Indices, Indices]
"""Rows of the left table, in order, and the rows of the right table that they go with."""


class EqualRows:
    """The pairs of rows that agree on some variables. With no variables, all pairs."""

    def __init__(self, left: Table, right: Table, on: Sequence[tuple[str, str]]) -> None:
        both = [np.concatenate([left.values[ours], right.values[theirs]]) for ours, theirs in on]
        self.left_keys, self.right_keys = np.split(
            row_keys(both, len(left) + len(right)), [len(left)]
        )
        self._order = np.argsort(self.right_keys, kind="stable")
        ordered = self.right_keys[self._order]
        self._firsts = np.searchsorted(ordered, self.left_keys, "left")
        self._sizes = np.searchsorted(ordered, self.left_keys, "right") - self._firsts
        self.count = int(self._sizes.sum())

    def blocks(self) -> Iterator[Pairs]:
        for rows in batches(self._sizes):
            sizes = self._sizes[rows]
            shifts = np.repeat(self._firsts[rows] - (np.cumsum(sizes) - sizes), sizes)
            left_rows = np.repeat(np.arange(rows.start, rows.stop), sizes)
            yield left_rows, self._order[np.arange(len(shifts)) + shifts]


def joined(left: Table, right: Table, pairs: Pairs) -> Table:
    ours, theirs = left.take(pairs[0]), right.take(pairs[1])
    return Table({**theirs.values, **ours.values}, ours.scores * theirs.scores)
