"""The scores of list.whirl and hotlist.whirl, straight from the tree."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from sentinel.extract import Document
from sentinel.recognisers.pieces import LEAST_LIKENESS, Kind, Method, Piece, ScoredPiece
from sentinel.whirl.answers import TOLERANCE, rounded
from sentinel.whirl.facts import TextCollection, Texts
from sentinel.whirl.joins import log_of_miss, row_keys
from sentinel.whirl.vectors import Floats, Indices, paired_similarities, product_blocks


class Recogniser:
    """Ranks the pieces of one page. Keep it to rank again without reading the page again."""

    def __init__(self, document: Document, kind: Kind) -> None:
        self.document = document
        self.kind = kind
        self._nodes = nodes = document.tree.nodes
        self._texts = Texts()
        if kind == "list":
            pairs = [(node.index, node.index) for node in nodes if node.end > node.start]
        else:
            anchors = (node for node in nodes if node.tag == "a" and "href" in node.attrs)
            pairs = [(item.index, a.index) for a in anchors for item in (a, *a.ancestors())]
        # One entry for each fact of `extracted_by`. In a list, an item stands in for its anchor.
        self._items, self._anchors = np.array(pairs, np.intp).reshape(-1, 2).T
        paths = np.array([node.path for node in nodes])
        _, self._firsts, self._pieces = np.unique(
            row_keys([paths[self._items], paths[self._anchors]], len(pairs)),
            return_index=True,
            return_inverse=True,
        )

    def rank(
        self, method: Method, examples: Sequence[str] = (), *, every_anchor: bool = True
    ) -> Iterator[ScoredPiece]:
        """Best first. Of equals, the one whose item is nearest its anchor, then the earliest.

        The paper counts an item once for every anchor on the piece's path. A wrapper gives it
        once, with the first, and without `every_anchor` that is how it counts.
        """
        counted = np.ones(len(self._items)) if every_anchor else self._is_first_anchor
        scores = np.zeros(len(self._firsts))
        np.add.at(scores, self._pieces, self._shares(method, examples, counted))
        items, anchors = self._items[self._firsts], self._anchors[self._firsts]
        depths = np.array([node.depth for node in self._nodes])
        order = np.lexsort((items, depths[anchors] - depths[items], -rounded(scores)))
        for number in order[scores[order] > 0]:
            anchor = self._nodes[anchors[number]] if self.kind == "hotlist" else None
            piece = Piece.of(self._nodes[items[number]], anchor)
            yield ScoredPiece(min(float(scores[number]), 1.0), piece)

    def _shares(self, method: Method, examples: Sequence[str], counted: Floats) -> Floats:
        """What each extracted item adds to the score of its piece."""
        shares = counted / float(counted.sum())
        if method in ("rlike", "backoff"):
            likeness = counted * self._likeness(examples)
            if likeness.any():
                return likeness / float(likeness.sum())
            if method == "rlike":
                return likeness
        if method == "fruitful" or self.kind == "list":
            return shares
        vectors, rows = self._vectors
        return shares * paired_similarities(
            vectors, rows[self._items], vectors, rows[self._anchors]
        )

    def _likeness(self, examples: Sequence[str]) -> Floats:
        """For each item, the chance that it matches any example."""
        if not examples:
            return np.zeros(len(self._items))
        vectors, rows = self._vectors
        distinct = np.unique(self._texts.number(examples))
        known, _ = TextCollection(self._texts, distinct).vectors(distinct)
        misses = np.zeros(vectors.shape[0])
        for start, block in product_blocks(vectors, known):
            block.data = log_of_miss(block.data)
            misses[start : start + block.shape[0]] = block.sum(axis=1)
        likeness = -np.expm1(misses[rows[self._items]])
        return np.where(likeness >= LEAST_LIKENESS * TOLERANCE, likeness, 0.0)

    @cached_property
    def _is_first_anchor(self) -> Floats:
        flags = np.zeros(len(self._items))
        keys = row_keys([self._items, self._pieces], len(flags))
        flags[np.unique(keys, return_index=True)[1]] = 1
        return flags

    @cached_property
    def _vectors(self) -> tuple[csr_array, Indices]:
        """The vectors of the page's distinct texts, and each element's row among them."""
        numbers = self._texts.number(node.text for node in self._nodes)
        return TextCollection(self._texts, numbers).vectors(numbers)
