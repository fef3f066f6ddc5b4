"""Where the words of inexact examples are on the page, whatever else the examples say."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from sentinel.repair.inputs.page_index import Floats, Indexes
from sentinel.sampling import evenly
from sentinel.whirl.terms import terms_of

MOST_EXAMPLES = 40
AS_GOOD = 0.95
"""A text with this share of the best overlap holds the example as well as any."""
SPARE_TERMS = 12
"""A text may have this many terms beyond twice the example's, and still be what it quotes."""


class WordOverlap:
    """How much of each example is in each text. Terms that the page repeats weigh less."""

    def __init__(self, examples: Sequence[str], texts: Sequence[str], page_text: str) -> None:
        counts = Counter(terms_of(page_text))
        quoted = [set(terms_of(example)) for example in evenly(examples, MOST_EXAMPLES)]
        holders = defaultdict(list)
        for number, terms in enumerate(quoted):
            for term in terms & counts.keys():
                holders[term].append(number)
        self._held = np.zeros((len(texts), len(quoted)))
        room = np.array([2 * len(terms) + SPARE_TERMS for terms in quoted])
        sizes = []
        for row, text in zip(self._held, texts, strict=True):
            terms = set(terms_of(text))
            sizes.append(len(terms))
            for term in terms & holders.keys():
                row[holders[term]] += counts[term] ** -0.5
            row[room < len(terms)] = 0
        self._sizes = np.array(sizes)
        self._example_sizes = np.array([len(terms) for terms in quoted])
        self._best = self._held.max(axis=0)
        # Words that are on the page by chance are common ones, so they count for little.
        self._strength = np.minimum(self._best, 1.0) ** 2

    def of_texts(self, values: Indexes) -> Floats:
        """For each text, how clearly it is the page's best match for some example."""
        held = self._rows(values)
        found: Floats = ((held >= AS_GOOD * self._best) * self._strength).max(axis=1)
        return found

    def share_missed(self, values: Indexes) -> float:
        """How much of the examples' words lies outside these texts."""
        missed = 1 - self._rows(values).max(axis=0) / np.maximum(self._best, 1e-9)
        return float(missed @ self._strength / (self._strength.sum() + 0.5))

    def looseness(self, values: Indexes) -> float:
        """How much more than the examples these texts say, where a shorter text would do."""
        values = values[values < len(self._held)]

        def least_size(rows: Indexes | slice) -> Floats:
            holds = self._held[rows] >= AS_GOOD * self._best
            sizes = np.where(holds, self._sizes[rows, None], np.inf).min(axis=0, initial=np.inf)
            least: Floats = np.maximum(sizes, np.maximum(self._example_sizes, 1))
            return least

        own = least_size(values)
        held = np.isfinite(own)
        excess = np.log(own[held] / least_size(slice(None))[held])
        return float(excess @ self._strength[held] / (self._strength.sum() + 0.5))

    def _rows(self, values: Indexes) -> Floats:
        # Texts that were cut or read later are not in the table.
        return self._held[np.where(values < len(self._held), values, 0)]
