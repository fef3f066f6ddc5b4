"""The similarity join: finds the pairs of vectors that score above a rising floor."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from sentinel.whirl.joins import Pairs
from sentinel.whirl.vectors import (
    Floats,
    Indices,
    batches,
    inverted_index,
    paired_similarities,
    product_costs,
    widened,
)

FIRST_ROWS = 64
"""Rows are taken in rounds that double, since each round raises the floor for the next."""

DENSE_ROWS_PER_TERM = 50
"""With fewer rows than this for the average term, the whole product is the cheaper way."""

SPARE_SHARE = 0.6
"""How much of the floor the terms left out of a search may be worth. At 1, too many pairs would
need a second look."""
MARGIN = 1e-9
"""A rounding error must not drop a pair that is exactly at the floor."""


@dataclass
class Floor:
    """The score below which a proof cannot matter. It rises as better answers are found."""

    score: float = 0.0


def similar_rows(left: csr_array, right: csr_array, floor: Floor) -> Iterator[tuple[Pairs, Floats]]:
    """The pairs of rows that share a term and may reach `floor`, with their similarities."""
    index = inverted_index(right, left)
    left = widened(left, index.shape[0])
    dense = count_shared_terms(left, right) > DENSE_ROWS_PER_TERM * left.nnz
    start = 0
    while start < left.shape[0]:
        stop = 2 * start + FIRST_ROWS
        whole = left[start:stop]
        heavy, spare = _without_light_terms(whole, floor.score * SPARE_SHARE if dense else 0)
        for rows in batches(product_costs(heavy, index)):
            block = heavy[rows] @ index
            least = floor.score - spare[rows] - MARGIN
            cells = np.flatnonzero(block.data >= least.min())
            ours, theirs = _rows_of(cells, block), block.indices[cells].astype(np.intp)
            if spare[rows].any():
                hopeful = block.data[cells] >= least[ours]
                ours, theirs = ours[hopeful], theirs[hopeful]
                similarities = paired_similarities(whole, rows.start + ours, right, theirs)
            else:
                similarities = np.minimum(block.data[cells], 1.0)
            yield (start + rows.start + ours, theirs), similarities
        start = stop


def count_shared_terms(left: csr_array, right: csr_array) -> int:
    """Over all pairs of rows: the work of their product."""
    return int(np.bincount(right.indices, minlength=left.shape[1])[left.indices].sum())


def _without_light_terms(vectors: csr_array, budget: float) -> tuple[csr_array, Floats]:
    """Each vector without its lightest terms, and their length, which is under `budget`.

    Those terms add at most their length to any similarity, so a pair that shares only them is
    under the floor. They are also the common terms, which make a product slow.
    """
    size = vectors.shape[0]
    if not budget:
        return vectors, np.zeros(size)
    rows = np.repeat(np.arange(size), np.diff(vectors.indptr))
    lightest_first = np.lexsort((vectors.data, rows))
    sums = np.concatenate([[0], np.cumsum(vectors.data[lightest_first] ** 2)])
    light = lightest_first[sums[1:] - sums[vectors.indptr[rows]] < budget**2]
    heavy = vectors.copy()
    heavy.data[light] = 0
    heavy.eliminate_zeros()
    return heavy, np.sqrt(np.bincount(rows[light], vectors.data[light] ** 2, minlength=size))


def _rows_of(cells: Indices, block: csr_array) -> Indices:
    return np.repeat(np.arange(block.shape[0]), np.diff(np.searchsorted(cells, block.indptr)))
