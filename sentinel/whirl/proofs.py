"""Finds the substitutions that give a conjunction a score above 0."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from sentinel.whirl.answers import merged_answers
from sentinel.whirl.facts import Facts, TextCollection, Texts
from sentinel.whirl.joins import EqualRows, Table, joined
from sentinel.whirl.program import (
    ANYTHING,
    Atom,
    Body,
    Comparison,
    Many,
    Term,
    Variable,
    names_of,
    variables_in,
)
from sentinel.whirl.similarity_join import Floor, count_shared_terms, similar_rows
from sentinel.whirl.vectors import Floats, Indices, paired_similarities

Condition = Comparison | Many

# Columns of our own. No variable can have these names.
GROUP, CASE, FACT = "#group", "#case", "#fact"

PAIR_COST = 20
"""Scoring one given pair costs about as much as this many cells of a sparse product."""


@dataclass(frozen=True)
class Scope:
    """The relations and texts that a body is proved against."""

    texts: Texts
    relations: Mapping[str, Facts]
    collections: Mapping[str, TextCollection] = field(default_factory=dict)
    """For each variable, the collection of the first column in which it appears."""

    def with_atoms(self, atoms: Iterable[Atom]) -> "Scope":
        collections = dict(self.collections)
        for atom in atoms:
            columns = self.relations[atom.relation].collections
            for term, collection in zip(atom.terms, columns, strict=True):
                if isinstance(term, Variable) and term.name != ANYTHING:
                    collections.setdefault(term.name, collection)
        return Scope(self.texts, self.relations, collections)

    def scan(self, atom: Atom) -> Table:
        facts = self.relations[atom.relation]
        values: dict[str, Indices] = {}
        fitting = np.ones(len(facts.scores), bool)
        for term, column in zip(atom.terms, facts.columns, strict=True):
            if isinstance(term, str):
                fitting &= column == self.texts.number([term])
            elif term.name != ANYTHING:
                fitting &= column == values.setdefault(term.name, column)
        return Table(values, facts.scores).take(fitting)

    def values_of(self, term: Term, table: Table) -> Indices:
        if isinstance(term, Variable):
            return table.values[term.name]
        return np.repeat(self.texts.number([term]), len(table))


class Conjunction:
    """The tables of a body's relations, and the conditions that link them."""

    def __init__(self, body: Body, scope: Scope, given: Sequence[Table] = ()) -> None:
        atoms = [literal for literal in body if isinstance(literal, Atom)]
        self.scope = scope.with_atoms(atoms)
        self._conditions = [literal for literal in body if not isinstance(literal, Atom)]
        self._tables: list[Table] = []
        for table in [*given, *map(self.scope.scan, atoms)] or [Table({}, np.ones(1))]:
            table, self._conditions = self._apply_ready(table, self._conditions)
            self._tables.append(table)

    def proves_once(self, answer: Iterable[str]) -> bool:
        """Whether no two proofs can agree on the `answer` variables."""
        known, open_tables = set(answer), self._tables
        while open_tables:
            keyed = [t.is_unique_on([n for n in t.values if n in known]) for t in open_tables]
            if not any(keyed):
                return False
            known.update(*(t.values for t, done in zip(open_tables, keyed, strict=True) if done))
            open_tables = [t for t, done in zip(open_tables, keyed, strict=True) if not done]
        return True

    def proofs(self, answer: Sequence[str], floor: Floor) -> Iterator[Table]:
        """Blocks of proofs in order of `GROUP`. All proofs of one answer have the same group."""
        first = min(self._tables, key=lambda t: (t.values.keys().isdisjoint(answer), len(t)))
        groups = first.keys([name for name in answer if name in first.values])
        start = Table({**first.values, GROUP: groups}, first.scores)
        others = [table for table in self._tables if table is not first]
        ordered = start.take(np.argsort(groups, kind="stable"))
        return self._extend(ordered, others, self._conditions, floor)

    def _extend(
        self, left: Table, tables: list[Table], conditions: list[Condition], floor: Floor
    ) -> Iterator[Table]:
        if floor.score:
            left = left.take(left.scores >= floor.score)
        left, conditions = self._apply_ready(left, conditions)
        if not len(left):
            return
        if not tables:
            yield left
            return
        # Equal values narrow the search most, then similar ones. All pairs are the last resort.
        right = min(
            tables,
            key=lambda table: (
                not _equalities(left, table, conditions),
                not _links("~", left, table, conditions),
                len(table),
            ),
        )
        others = [table for table in tables if table is not right]
        for block, remaining in self._join(left, right, conditions, floor):
            yield from self._extend(block, others, remaining, floor)

    def _join(
        self, left: Table, right: Table, conditions: list[Condition], floor: Floor
    ) -> Iterator[tuple[Table, list[Condition]]]:
        """Blocks of the join, each with the conditions that it has yet to meet."""
        on = _equalities(left, right, conditions)
        equal = EqualRows(left, right, on)
        cheapest, cost = None, float(equal.count * PAIR_COST if on else np.inf)
        for link, ours, theirs in _links("~", left, right, conditions):
            vectors = self._vectors(ours, left), self._vectors(theirs, right)
            if (cells := float(count_shared_terms(*vectors))) < cost:
                cheapest, cost = (link, vectors), cells
        if cheapest is None:
            for pairs in equal.blocks():
                yield joined(left, right, pairs), conditions
            return
        link, vectors = cheapest
        remaining = [condition for condition in conditions if condition is not link]
        for (rows, partners), similarities in similar_rows(*vectors, floor):
            if on:
                agree = equal.left_keys[rows] == equal.right_keys[partners]
                rows, partners, similarities = rows[agree], partners[agree], similarities[agree]
            yield joined(left, right, (rows, partners)).times(similarities), remaining

    def _vectors(self, variable: str, table: Table) -> csr_array:
        vectors, rows = self.scope.collections[variable].vectors(table.values[variable])
        return vectors[rows]

    def _apply_ready(
        self, table: Table, conditions: list[Condition]
    ) -> tuple[Table, list[Condition]]:
        """Apply the conditions whose variables `table` has, cheap ones first. Return the rest."""
        waiting = []
        for condition in sorted(conditions, key=_cost):
            needed = [name for name in variables_in(condition) if name in self.scope.collections]
            if not table.values.keys() >= set(needed):
                waiting.append(condition)
            elif isinstance(condition, Many):
                table = table.times(self._many(condition, table.keep(needed)))
            else:
                table = table.times(self._compare(condition, table))
        return table, waiting

    def _compare(self, comparison: Comparison, table: Table) -> Floats:
        left, right = (self.scope.values_of(term, table) for term in comparison.terms)
        if comparison.operator != "~":
            return np.asarray((left == right) == (comparison.operator == "="), np.float64)
        # A constant is weighted by the column that it is compared with.
        names = names_of(comparison.terms)
        ours, theirs = self.scope.collections[names[0]], self.scope.collections[names[-1]]
        return paired_similarities(*ours.vectors(left), *theirs.vectors(right))

    def _many(self, many: Many, outer: Table) -> Floats:
        _, first, case_of_row = np.unique(
            outer.keys(list(outer.values)), return_index=True, return_inverse=True
        )
        facts = self.scope.scan(many.template)
        given = [_numbered(outer.take(first), CASE), _numbered(facts, FACT)]
        test = Conjunction(many.test, self.scope.with_atoms([many.template]), given)
        sums = np.zeros(len(first))
        for block in test.answers([CASE, FACT], Floor()):
            weighted = block.scores * facts.scores[block.values[FACT]]
            sums += np.bincount(block.values[CASE], weighted, minlength=len(first))
        return np.minimum(sums[case_of_row] / (facts.scores.sum() or 1.0), 1.0)

    def answers(self, variables: Sequence[str], floor: Floor) -> Iterator[Table]:
        """Each substitution for `variables` once, scored by all of its proofs.

        Those that score below `floor` may be left out.
        """
        if self.proves_once(variables):
            return (block.keep(variables) for block in self.proofs(variables, floor))
        # Weak proofs add up, so none may be dropped.
        blocks = self.proofs(variables, Floor())
        return merged_answers((block.keep(variables), block.values[GROUP]) for block in blocks)


def _numbered(table: Table, name: str) -> Table:
    return Table({**table.values, name: np.arange(len(table))}, np.ones(len(table)))


def _cost(condition: Condition) -> int:
    return 2 if isinstance(condition, Many) else condition.operator == "~"


def _links(
    operator: str, left: Table, right: Table, conditions: Sequence[Condition]
) -> list[tuple[Comparison, str, str]]:
    """The comparisons between a variable of `left` and one of `right`, and those variables."""
    links = []
    for condition in conditions:
        if isinstance(condition, Comparison) and condition.operator == operator:
            names = names_of(condition.terms)
            ours, theirs = names[0], names[-1]
            if ours not in left.values:
                ours, theirs = theirs, ours
            if ours in left.values and theirs in right.values:
                links.append((condition, ours, theirs))
    return links


def _equalities(
    left: Table, right: Table, conditions: Sequence[Condition]
) -> list[tuple[str, str]]:
    shared = [(name, name) for name in right.values if name in left.values]
    return shared + [(ours, theirs) for _, ours, theirs in _links("=", left, right, conditions)]
