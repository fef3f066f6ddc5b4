"""From a stream of proofs to a view's best answers, holding as few as possible."""

from collections.abc import Iterable, Iterator

import numpy as np

from sentinel.whirl.joins import Table, stacked
from sentinel.whirl.program import ProgramError
from sentinel.whirl.similarity_join import Floor
from sentinel.whirl.vectors import Floats, Indices

MOST_ANSWERS = 10_000_000
"""Bounds a view's memory. More almost always means a missing join condition."""
TOLERANCE = 1 - 1e-9
"""A score that equals a bound on paper must not miss it by a rounding error."""


class TooManyAnswers(ProgramError):
    """A view that would not fit in memory."""

    def __init__(self) -> None:
        super().__init__(
            f"a view has more than {MOST_ANSWERS:,} answers. Link its relations with a shared "
            'variable or "~", and put a large join in a query of one clause, where r limits it.'
        )


def merged_answers(blocks: Iterable[tuple[Table, Indices]]) -> Iterator[Table]:
    """Each answer once, from blocks of proofs and their groups, which never fall."""
    # Only the latest group can still gain proofs.
    unfinished: list[Table] = []
    latest = -1
    for block, groups in blocks:
        if groups[-1] != latest:
            latest = groups[-1]
            yield stacked([*unfinished, block.take(groups < latest)]).merged()
            unfinished, block = [], block.take(groups == latest)
        unfinished = _compacted([*unfinished, block])
    if unfinished:
        yield stacked(unfinished).merged()


def union(blocks: Iterable[Table]) -> Iterator[Table]:
    """Each answer once, from blocks in any order."""
    return merged_answers((block, np.zeros(len(block), np.intp)) for block in blocks if len(block))


def _compacted(tables: list[Table]) -> list[Table]:
    # Merging only once the size has doubled keeps the total work near linear.
    if len(tables) > 1 and sum(map(len, tables[1:])) >= len(tables[0]):
        tables = [stacked(tables).merged()]
    if len(tables[0]) > MOST_ANSWERS:
        raise TooManyAnswers
    return tables


class Leaders:
    """The `r` best answers that score at least `epsilon`."""

    def __init__(self, empty: Table, r: int | None, epsilon: float) -> None:
        self.floor = Floor(epsilon * TOLERANCE)
        self._r = r
        self._held = [empty]

    def offer(self, answers: Table) -> None:
        self._held.append(answers.take(answers.scores >= self.floor.score))
        size = sum(map(len, self._held))
        if self._r is not None and size > 2 * self._r:
            self._held = [self.best()]
            size = len(self._held[0])
            self.floor.score = max(self.floor.score, self._held[0].scores[-1] * TOLERANCE)
        if size > MOST_ANSWERS:
            raise TooManyAnswers

    def best(self) -> Table:
        """The answers, best first. Ties are in the order in which their texts first appeared."""
        held = stacked(self._held)
        if self._r is not None and len(held) > self._r:
            last = np.partition(held.scores, -self._r)[-self._r]
            held = held.take(held.scores >= last * TOLERANCE)
        order = np.lexsort((held.keys(list(held.values)), -rounded(held.scores)))
        return held.take(order[: self._r])


def rounded(scores: Floats) -> Floats:
    """To about ten significant digits, so that the order of a sum cannot break a tie."""
    fractions, exponents = np.frexp(scores)
    return np.asarray(np.ldexp(np.round(fractions * 2**34), exponents - 34))
