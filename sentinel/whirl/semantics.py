"""Refuses a program that has no meaning, before any of it runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter

from sentinel.whirl.program import (
    ANYTHING,
    Atom,
    Body,
    Clause,
    Comparison,
    Many,
    Place,
    Program,
    ProgramError,
    Term,
    Variable,
    atoms_in,
    bound_by,
    names_of,
)

Schemas = Mapping[str, Sequence[str]]
"""The column names of each relation."""

DEEPEST_MANY = 20
"""Evaluation recurses, and no real program comes near this."""


def checked(program: Program, inputs: Schemas) -> Program:
    """`program` with every argument in its column's place."""
    schemas = dict(inputs)
    for name, clauses in program.views.items():
        if name in inputs:
            problem = f'"{name}" is already a relation. Give the view another name.'
            raise ProgramError(problem, clauses[0].head.place)
        schemas[name] = column_names(clauses[0].head)
    result = Program(tuple(_checked_clause(clause, schemas) for clause in program.clauses))
    _refuse_recursion(result)
    return result


def column_names(head: Atom) -> tuple[str, ...]:
    return tuple(
        term.name if isinstance(term, Variable) else f"column{number}"
        for number, term in enumerate(head.terms, 1)
    )


def dependencies(program: Program) -> dict[str, list[str]]:
    """The relations that each view reads."""
    return {
        name: [atom.relation for clause in clauses for atom in atoms_in(clause.body)]
        for name, clauses in program.views.items()
    }


def _refuse_recursion(program: Program) -> None:
    try:
        TopologicalSorter(dependencies(program)).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        problem = f'"{cycle[0]}" depends on itself ({" -> ".join(cycle)}). WHIRL has no recursion.'
        raise ProgramError(problem, program.views[cycle[0]][0].head.place) from None


def _checked_clause(clause: Clause, schemas: Schemas) -> Clause:
    head = clause.head
    if head.columns:
        raise ProgramError("the head of a clause takes no column names.", head.place)
    _positional(head, schemas)
    body = _checked_body(clause.body, schemas, set(), depth=0)
    _require_values(head.terms, set(bound_by(body)), head.place)
    return replace(clause, body=body)


def _checked_body(body: Body, schemas: Schemas, outer: set[str], depth: int) -> Body:
    bound = outer | set(bound_by(body))
    literals: list[Atom | Comparison | Many] = []
    for literal in body:
        if isinstance(literal, Atom):
            literals.append(_positional(literal, schemas))
        elif isinstance(literal, Many):
            literals.append(_checked_many(literal, schemas, bound, depth + 1))
        else:
            _require_values(literal.terms, bound, literal.place)
            if not names_of(literal.terms):
                problem = f'one side of "{literal.operator}" must be a variable.'
                raise ProgramError(problem, literal.place)
            literals.append(literal)
    return tuple(literals)


def _checked_many(many: Many, schemas: Schemas, outer: set[str], depth: int) -> Many:
    if depth > DEEPEST_MANY:
        raise ProgramError(f'"many" is nested more than {DEEPEST_MANY} deep.', many.place)
    template = _positional(many.template, schemas)
    own = names_of(template.terms)
    if len(own) != sum(term != Variable(ANYTHING) for term in template.terms):
        problem = (
            f'in "many", the arguments of "{template.relation}" must be different variables. '
            'Compare them with "=" in the test.'
        )
        raise ProgramError(problem, template.place)
    for name in own:
        if name in outer:
            problem = (
                f'{name} ranges over "{template.relation}" in "many", so it cannot appear outside '
                'it. Use a new variable, and compare the two with "=" in the test.'
            )
            raise ProgramError(problem, template.place)
    return Many(template, _checked_body(many.test, schemas, outer | set(own), depth), many.place)


def _require_values(terms: Sequence[Term], bound: set[str], place: Place) -> None:
    for term in terms:
        if isinstance(term, Variable) and term.name not in bound:
            problem = f"{term.name} has no value here: no relation of the clause gives it one."
            raise ProgramError(problem, place)


def _positional(atom: Atom, schemas: Schemas) -> Atom:
    name = atom.relation
    if name not in schemas:
        raise UnknownRelation(atom, list(schemas))
    columns = schemas[name]
    if not atom.columns:
        if len(atom.terms) != len(columns):
            plural = "" if len(columns) == 1 else "s"
            problem = (
                f'"{name}" has {len(columns)} column{plural} ({", ".join(columns)}), '
                f"but is given {len(atom.terms)}."
            )
            raise ProgramError(problem, atom.place)
        return atom
    placed: dict[int, Term] = {}
    for column, term in zip(atom.columns, atom.terms, strict=True):
        position = _position(column, columns, atom)
        if position in placed:
            raise ProgramError(f'the column "{column}" of "{name}" is named twice.', atom.place)
        placed[position] = term
    terms = tuple(placed.get(position, Variable(ANYTHING)) for position in range(len(columns)))
    return Atom(name, terms, atom.place)


def _position(wanted: str, columns: Sequence[str], atom: Atom) -> int:
    found = [n for n, column in enumerate(columns) if column == wanted] or [
        n for n, column in enumerate(columns) if column.casefold() == wanted.casefold()
    ]
    if len(found) != 1:
        problem = (
            f'"{atom.relation}" has {"more than one" if found else "no"} column "{wanted}". '
            f"Its columns are: {', '.join(columns)}."
        )
        raise ProgramError(problem, atom.place)
    return found[0]


class UnknownRelation(ProgramError):
    def __init__(self, atom: Atom, known: Sequence[str]) -> None:
        close = get_close_matches(atom.relation, known, n=1)
        hint = f' Did you mean "{close[0]}"?' if close else ""
        super().__init__(f'there is no relation "{atom.relation}".{hint}', atom.place)
