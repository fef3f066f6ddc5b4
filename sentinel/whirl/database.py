"""Relations, a program over them, and the materialisation of its views."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import chain
from typing import NamedTuple

import numpy as np

from sentinel.whirl.answers import Leaders, union
from sentinel.whirl.facts import Facts, TextCollection, Texts
from sentinel.whirl.joins import Table
from sentinel.whirl.program import Clause, Program, ProgramError, Variable, names_of
from sentinel.whirl.proofs import Conjunction, Scope
from sentinel.whirl.semantics import checked, dependencies
from sentinel.whirl.similarity_join import Floor
from sentinel.whirl.terms import terms_of
from sentinel.whirl.vectors import Floats, Indices


@dataclass(frozen=True)
class Relation:
    """Facts. A row that is repeated is one fact."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    scores: Sequence[float] | None = None
    """Each above 0 and at most 1. Without them, every fact scores 1."""
    single_terms: frozenset[str] = frozenset()
    """The columns whose whole value is one term."""


class Answer(NamedTuple):
    """One row of a view, with its score."""

    score: float
    values: tuple[str, ...]


class Database:
    """A checked program with its input relations, ready to be queried."""

    def __init__(self, program: Program, relations: Mapping[str, Relation]) -> None:
        program = checked(program, {name: each.columns for name, each in relations.items()})
        self._query = program.query.relation
        self._views = program.views
        self._reads = dependencies(program)
        self._texts = Texts()
        self._facts = {name: self._load(relations[name]) for name in program.inputs}

    def materialise(
        self, view: str | None = None, r: int | None = None, epsilon: float = 0.0
    ) -> list[Answer]:
        """The `r` best answers of `view`, or of the query, that score at least `epsilon`.

        They become the view's facts for whatever is materialised later. The views that it reads,
        if not materialised before, have no limits.
        """
        view = view or self._query
        if view not in self._views:
            raise ProgramError(f'there is no view "{view}".')
        if (r is not None and r < 1) or not 0 <= epsilon <= 1:
            raise ProgramError("r must be at least 1, and epsilon between 0 and 1.")
        for name in self._missing_for(view):
            self._facts[name] = self._evaluate(self._views[name], None, 0.0)
        facts = self._facts[view] = self._evaluate(self._views[view], r, epsilon)
        columns = [self._texts.spell(column) for column in facts.columns]
        return [
            Answer(score, tuple(values))
            for score, *values in zip(facts.scores.tolist(), *columns, strict=True)
        ]

    def _missing_for(self, view: str) -> list[str]:
        """The views to evaluate first, in order."""
        needs: dict[str, list[str]] = {}
        pending = [view]
        while pending:
            if (name := pending.pop()) not in needs:
                needs[name] = [read for read in self._reads[name] if read not in self._facts]
                pending += needs[name]
        return [name for name in TopologicalSorter(needs).static_order() if name != view]

    def _load(self, relation: Relation) -> Facts:
        size, width = len(relation.rows), len(relation.columns)
        scores = np.ones(size) if relation.scores is None else np.array(relation.scores, float)
        if len(scores) != size or not np.all((scores > 0) & (scores <= 1)):
            raise ValueError("Each row needs a score above 0 and at most 1.")
        if set(map(len, relation.rows)) - {width}:
            raise ValueError("Each row needs a value for each column.")
        cells = self._texts.number(chain.from_iterable(relation.rows)).reshape(size, width)
        table = _by_position(list(cells.T), scores).merged()
        columns = list(table.values.values())
        collections = [
            TextCollection(
                self._texts, column, _whole if name in relation.single_terms else terms_of
            )
            for name, column in zip(relation.columns, columns, strict=True)
        ]
        return Facts(columns, table.scores, collections)

    def _evaluate(self, clauses: Sequence[Clause], r: int | None, epsilon: float) -> Facts:
        bodies = [Conjunction(clause.body, Scope(self._texts, self._facts)) for clause in clauses]
        nothing = [np.zeros(0, np.intp) for _ in clauses[0].head.terms]
        leaders = Leaders(_by_position(nothing, np.zeros(0)), r, epsilon)
        if len(clauses) == 1:
            answers = _answers(clauses[0], bodies[0], leaders.floor)
        else:
            # An answer that is weak in each clause may be strong in all together.
            each = (_answers(*pair, Floor()) for pair in zip(clauses, bodies, strict=True))
            answers = union(chain.from_iterable(each))
        for block in answers:
            leaders.offer(block)
        best = leaders.best()
        columns = list(best.values.values())
        collections = [
            _inherited(position, clauses, bodies) or TextCollection(self._texts, column)
            for position, column in enumerate(columns)
        ]
        return Facts(columns, best.scores, collections)


def _answers(clause: Clause, body: Conjunction, floor: Floor) -> Iterator[Table]:
    for block in body.answers(names_of(clause.head.terms), floor):
        columns = [body.scope.values_of(term, block) for term in clause.head.terms]
        yield _by_position(columns, block.scores).times(clause.weight)


def _inherited(
    position: int, clauses: Sequence[Clause], bodies: Sequence[Conjunction]
) -> TextCollection | None:
    """The collection that every clause takes this column from, so that no vector changes."""
    terms = (clause.head.terms[position] for clause in clauses)
    origins = {
        body.scope.collections[term.name] if isinstance(term, Variable) else None
        for term, body in zip(terms, bodies, strict=True)
    }
    return origins.pop() if len(origins) == 1 else None


def _by_position(columns: Sequence[Indices], scores: Floats) -> Table:
    return Table({str(position): column for position, column in enumerate(columns)}, scores)


def _whole(text: str) -> list[str]:
    return [text]
