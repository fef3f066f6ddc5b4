"""Texts as unit TF-IDF vectors, whose dot product is their similarity."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sentinel.whirl.terms import terms_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Splitter = Callable[[str], Sequence[str]]

CELLS_PER_BLOCK = 500_000
"""Bounds the memory of a product, however many pairs share a term."""


class Vocabulary:
    """Numbers the terms, so that the vectors of several collections can be compared."""

    def __init__(self) -> None:
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)

    def __len__(self) -> int:
        return len(self._numbers)

    def count(self, texts: Sequence[str], split: Splitter = terms_of) -> csr_array:
        """How often each term occurs: a row for each text."""
        terms = [split(text) for text in texts]
        starts = np.cumsum([0, *map(len, terms)], dtype=np.int32)
        numbers = map(self._numbers.__getitem__, chain.from_iterable(terms))
        columns = np.fromiter(numbers, np.int32, starts[-1])
        counts = _matrix((np.ones(len(columns)), columns, starts), shape=(len(texts), len(self)))
        counts.sum_duplicates()
        return counts


def widened(vectors: csr_array, width: int) -> csr_array:
    """The same vectors in a vocabulary that has grown since."""
    return _matrix((vectors.data, vectors.indices, vectors.indptr), shape=(vectors.shape[0], width))


def inverse_frequencies(counts: csr_array, repeats: Indices | None = None) -> Floats:
    """`log(N / df)` in a collection that holds each row of `counts`, `repeats` times if given.

    A term that the collection lacks counts as the rarest.
    """
    copies = np.ones(counts.shape[0]) if repeats is None else repeats
    holders = np.bincount(
        counts.indices, np.repeat(copies, np.diff(counts.indptr)), minlength=counts.shape[1]
    )
    return np.log(max(float(copies.sum()), 1.0) / np.maximum(holders, 1))


def unit_vectors(counts: csr_array, idf: Floats) -> csr_array:
    """Rows of length 1 with the weights `(log tf + 1) * idf`.

    A text whose every term has an IDF of 0, as in a collection of one, would match nothing, not
    even itself. It is weighted by `log tf + 1` alone.
    """
    size = counts.shape[0]
    rows = np.repeat(np.arange(size), np.diff(counts.indptr))
    frequency = np.log(counts.data) + 1
    weights = frequency * idf[counts.indices]
    weightless = np.bincount(rows, weights, minlength=size) == 0
    weights = np.where(weightless[rows], frequency, weights)
    weights /= np.sqrt(np.bincount(rows, weights**2, minlength=size))[rows]
    vectors = _matrix((weights, counts.indices.copy(), counts.indptr.copy()), shape=counts.shape)
    vectors.eliminate_zeros()
    return vectors


def batches(sizes: Indices) -> Iterator[slice]:
    """Runs of rows whose sizes add up to a block at most. A larger row stands alone."""
    before = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
    start = 0
    while start < len(sizes):
        fitting = np.searchsorted(before, before[start] + CELLS_PER_BLOCK, "right") - 1
        stop = max(int(fitting), start + 1)
        yield slice(start, stop)
        start = stop


def inverted_index(vectors: csr_array, probes: csr_array) -> csr_array:
    """A row for each term that `vectors` or `probes` know, listing the vectors that hold it."""
    return widened(vectors, max(vectors.shape[1], probes.shape[1])).T.tocsr()


def product_costs(left: csr_array, index: csr_array) -> Indices:
    """For each row of `left`, how many entries of an inverted index its terms lead to."""
    postings = np.diff(index.indptr)[left.indices]
    return np.diff(np.concatenate([[0], np.cumsum(postings)])[left.indptr])


def product_blocks(left: csr_array, right: csr_array) -> Iterator[tuple[int, csr_array]]:
    """The similarities of `left`'s rows to `right`'s, some rows at a time, with the first row."""
    index = inverted_index(right, left)
    left = widened(left, index.shape[0])
    for rows in batches(product_costs(left, index)):
        yield rows.start, left[rows] @ index


def paired_similarities(
    left: csr_array, left_rows: Indices, right: csr_array, right_rows: Indices
) -> Floats:
    """The similarity of each of `left_rows` to the one of `right_rows` in the same place."""
    left_sizes, right_sizes = np.diff(left.indptr)[left_rows], np.diff(right.indptr)[right_rows]
    # The short texts' terms are looked up in the long ones, so a whole page costs no more.
    if left_sizes.sum() > right_sizes.sum():
        return paired_similarities(right, right_rows, left, left_rows)
    similarities = np.zeros(len(left_rows))
    if not right.nnz:
        return similarities
    width = max(left.shape[1], right.shape[1])
    cells = np.repeat(np.arange(right.shape[0]), np.diff(right.indptr)) * width + right.indices
    for pairs in batches(left_sizes):
        short = left[left_rows[pairs]]
        pair = np.repeat(np.arange(short.shape[0]), np.diff(short.indptr))
        wanted = right_rows[pairs][pair] * width + short.indices
        found = np.minimum(np.searchsorted(cells, wanted), len(cells) - 1)
        products = short.data * right.data[found] * (cells[found] == wanted)
        similarities[pairs] = np.bincount(pair, products, minlength=short.shape[0])
    return np.minimum(similarities, 1.0)


def best_similarities(texts: Sequence[str], examples: Sequence[str]) -> Floats:
    """For each text, its highest similarity to any example; 0 with no examples.

    The distinct texts and examples are one collection, so equal texts score 1. It counts one
    document more than it has, so that a term which all of them hold keeps some weight.
    """
    if not len(texts) or not len(examples):
        return np.zeros(len(texts))
    distinct_examples = dict.fromkeys(examples)
    row_of = {text: row for row, text in enumerate(distinct_examples | dict.fromkeys(texts))}
    counts = Vocabulary().count(list(row_of))
    vectors = unit_vectors(counts, inverse_frequencies(counts) + np.log1p(1 / len(row_of)))
    best = np.zeros(len(row_of))
    for start, block in product_blocks(vectors, vectors[: len(distinct_examples)]):
        matched = np.flatnonzero(np.diff(block.indptr))
        best[start + matched] = np.maximum.reduceat(block.data, block.indptr[matched])
    return np.minimum(best[[row_of[text] for text in texts]], 1.0)


def _matrix(content: Any, shape: tuple[int, int] | None = None) -> csr_array:
    # The daemon imports this module without using it, and SciPy would cost it 25 MB.
    from scipy.sparse import csr_array

    return csr_array(content, shape=shape)
