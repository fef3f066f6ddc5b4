"""A WHIRL program, as values."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from sentinel.errors import SentinelError


@dataclass(frozen=True)
class Place:
    line: int
    column: int


class ProgramError(SentinelError):
    def __init__(self, problem: str, place: Place | None = None) -> None:
        super().__init__(
            f"line {place.line}, column {place.column}: {problem}" if place else problem
        )
        self.place = place


ANYTHING = "_"


@dataclass(frozen=True)
class Variable:
    name: str


Term = Variable | str
"""A string is a constant."""


@dataclass(frozen=True)
class Atom:
    """A relation applied to terms."""

    relation: str
    terms: tuple[Term, ...]
    place: Place
    columns: tuple[str, ...] = ()
    """The column of each term, where the program names them instead of listing all."""


@dataclass(frozen=True)
class Comparison:
    """A condition on two terms: similar, equal or different."""

    operator: Literal["~", "=", "!="]
    terms: tuple[Term, Term]
    place: Place


@dataclass(frozen=True)
class Many:
    """The mean score of `test` over the facts of `template`, weighted by their scores."""

    template: Atom
    test: "Body"
    place: Place


Body = tuple[Atom | Comparison | Many, ...]


@dataclass(frozen=True)
class Clause:
    """A rule: the head holds where the body does, with this weight."""

    head: Atom
    body: Body
    weight: float = 1.0


@dataclass(frozen=True)
class Program:
    """The clauses. The last one's head is the query."""

    clauses: tuple[Clause, ...]

    @property
    def query(self) -> Atom:
        return self.clauses[-1].head

    @property
    def views(self) -> dict[str, list[Clause]]:
        views: dict[str, list[Clause]] = {}
        for clause in self.clauses:
            views.setdefault(clause.head.relation, []).append(clause)
        return views

    @property
    def inputs(self) -> list[str]:
        """The relations that it uses and does not define."""
        used = (atom.relation for clause in self.clauses for atom in atoms_in(clause.body))
        views = self.views
        return [name for name in dict.fromkeys(used) if name not in views]


def atoms_in(body: Body) -> Iterator[Atom]:
    """The atoms of a body, those inside `many` too."""
    for literal in body:
        if isinstance(literal, Atom):
            yield literal
        elif isinstance(literal, Many):
            yield from atoms_in((literal.template, *literal.test))


def names_of(terms: Iterable[Term]) -> list[str]:
    """The named variables, each once, in order."""
    names = (term.name for term in terms if isinstance(term, Variable))
    return [name for name in dict.fromkeys(names) if name != ANYTHING]


def variables_in(literal: Atom | Comparison | Many) -> list[str]:
    if not isinstance(literal, Many):
        return names_of(literal.terms)
    parts = (literal.template, *literal.test)
    return list(dict.fromkeys(name for part in parts for name in variables_in(part)))


def bound_by(body: Body) -> list[str]:
    """The variables that get their values from a relation, outside any `many`."""
    return names_of(term for atom in body if isinstance(atom, Atom) for term in atom.terms)
