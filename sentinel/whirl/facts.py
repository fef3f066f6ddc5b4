"""Facts as columns of numbers, each number standing for a text."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice

import numpy as np
from scipy.sparse import csr_array

from sentinel.whirl.terms import terms_of
from sentinel.whirl.vectors import (
    Floats,
    Indices,
    Splitter,
    Vocabulary,
    inverse_frequencies,
    unit_vectors,
    widened,
)


class Texts:
    """Numbers texts in the order of their first appearance. Equal texts get equal numbers."""

    def __init__(self) -> None:
        self.vocabulary = Vocabulary()
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._texts: list[str] = []

    def number(self, texts: Iterable[str]) -> Indices:
        return np.fromiter(map(self._numbers.__getitem__, texts), np.intp)

    def spell(self, numbers: Indices) -> list[str]:
        if len(self._texts) < len(self._numbers):
            self._texts += islice(self._numbers, len(self._texts), None)
        return list(map(self._texts.__getitem__, numbers.tolist()))


class TextCollection:
    """A column of texts, which decides how rare each term is. Vectors are made on first use."""

    def __init__(self, texts: Texts, members: Indices, split: Splitter = terms_of) -> None:
        self._texts = texts
        self._members = members
        self._split = split

    def vectors(self, numbers: Indices) -> tuple[csr_array, Indices]:
        """Vectors weighted by this collection, and the row of each of `numbers` in them."""
        distinct, _, vectors = self._own
        rows = np.searchsorted(distinct, numbers)
        if rows.max(initial=-1) < len(distinct) and np.array_equal(distinct[rows], numbers):
            return vectors, rows
        strangers, rows = np.unique(numbers, return_inverse=True)
        counts = self._count(strangers)
        return unit_vectors(counts, self._idf(counts.shape[1])), rows

    @cached_property
    def _own(self) -> tuple[Indices, Floats, csr_array]:
        distinct, repeats = np.unique(self._members, return_counts=True)
        counts = self._count(distinct)
        # One column more than there are terms, for the IDF of a term that no member holds.
        idf = inverse_frequencies(widened(counts, counts.shape[1] + 1), repeats)
        return distinct, idf, unit_vectors(counts, idf)

    def _idf(self, width: int) -> Floats:
        _, idf, _ = self._own
        return np.pad(idf, (0, max(0, width - len(idf))), mode="edge")

    def _count(self, numbers: Indices) -> csr_array:
        return self._texts.vocabulary.count(self._texts.spell(numbers), self._split)


@dataclass(frozen=True)
class Facts:
    """A relation's distinct rows, with their scores."""

    columns: Sequence[Indices]
    scores: Floats
    collections: Sequence[TextCollection]
