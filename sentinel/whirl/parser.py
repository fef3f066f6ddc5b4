"""Program text to a `Program`."""

import re
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from sentinel.whirl.program import (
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
    bound_by,
)

GRAMMAR = r"""
    start: clause (_DOT clause)* _DOT?
    clause: [WORD _WEIGHS] atom [_IF body]
          | ASK body -> question
    body: _literal (_COMMA _literal)*
    _literal: atom | comparison | many
    many: MANY _OPEN atom _COMMA (_OPEN body _CLOSE | body) _CLOSE
    atom: word _OPEN argument (_COMMA argument)* _CLOSE
    argument: [word _COLON] word
    comparison: word OPERATOR word
    ?word: WORD | STRING

    MANY.2: /many(?=\s*\()/
    WORD: /\d*\.\d+(?![\w-])|\w[\w-]*/
    STRING: /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|“[^”\n]*”/
    OPERATOR: "~" | "=" | "!="
    ASK: "?-"
    _IF: ":-"
    _WEIGHS: "::"
    _COLON: ":"
    _COMMA: ","
    _DOT: "."
    _OPEN: "("
    _CLOSE: ")"
    %ignore /\s+/
    %ignore /[%#][^\n]*/
"""

EXPECTATIONS = {
    "WORD": "a name",
    "STRING": "a quoted text",
    "_OPEN": '"("',
    "_COMMA": '","',
    "_CLOSE": '")"',
    "OPERATOR": '"~", "=", "!="',
    "_IF": '":-"',
    "_DOT": '"."',
}
NUMBER = re.compile(r"\d*\.?\d+")
QUESTION = "?-"


def parse(text: str) -> Program:
    try:
        program: Program = _parser().parse(re.sub(r"\r\n?", "\n", text))  # type: ignore[assignment]
    except UnexpectedCharacters as error:
        is_quote = error.char in "\"'“"
        problem = "this quote is never closed." if is_quote else f"unexpected {error.char!r}."
        raise ProgramError(problem, Place(error.line, error.column)) from None
    except UnexpectedToken as error:
        raise _unexpected(error) from None
    return program


def _unexpected(error: UnexpectedToken) -> ProgramError:
    token = error.token
    accepted = error.accepts or error.expected
    options = [words for name, words in EXPECTATIONS.items() if name in accepted]
    expected = " or ".join(filter(None, [", ".join(options[:-1]), *options[-1:]]))
    if token.type == "$END":
        end = Place(token.end_line or 1, token.end_column or 1)
        return ProgramError(f"expected {expected}, but the program ends.", end)
    found = token if token.type == "STRING" else f'"{token}"'
    return ProgramError(f"expected {expected}, but found {found}.", _place(token))


@cache
def _parser() -> Lark:
    # With `regex`, a word may hold the combining marks that Indic scripts need.
    return Lark(GRAMMAR, parser="lalr", lexer="basic", regex=True, transformer=_Builder())


@v_args(inline=True)
class _Builder(Transformer[Token, Program]):
    def start(self, *clauses: Clause) -> Program:
        for clause in clauses[:-1]:
            if clause.head.relation == QUESTION:
                raise ProgramError('only the last clause may start with "?-".', clause.head.place)
        return Program(clauses)

    def clause(self, weight: Token | None, head: Atom, body: Body | None) -> Clause:
        if weight is None:
            return Clause(head, body or ())
        if not NUMBER.fullmatch(weight) or not 0 < float(weight) <= 1:
            raise ProgramError(f"a score is above 0 and at most 1, not {weight}.", _place(weight))
        return Clause(head, body or (), float(weight))

    def question(self, mark: Token, body: Body) -> Clause:
        return Clause(Atom(QUESTION, tuple(map(Variable, bound_by(body))), _place(mark)), body)

    def body(self, *literals: Atom | Comparison | Many) -> Body:
        return literals

    def many(self, keyword: Token, template: Atom, test: Body) -> Many:
        return Many(template, test, _place(keyword))

    def atom(self, name: Token, *arguments: tuple[Token | None, Token]) -> Atom:
        columns = tuple(_text(column) for column, _ in arguments if column is not None)
        if 0 < len(columns) < len(arguments):
            problem = f'name the column of every argument of "{_text(name)}", or of none.'
            raise ProgramError(problem, _place(name))
        return Atom(_text(name), tuple(_term(term) for _, term in arguments), _place(name), columns)

    def argument(self, column: Token | None, term: Token) -> tuple[Token | None, Token]:
        return column, term

    def comparison(self, left: Token, operator: Any, right: Token) -> Comparison:
        return Comparison(operator.value, (_term(left), _term(right)), _place(left))


def _term(token: Token) -> Term:
    if token.type == "STRING" or NUMBER.fullmatch(token):
        return _text(token)
    if token[0].islower() or token[0].isdigit():
        problem = f'start a variable with a capital letter, or put text in quotes: "{token}".'
        raise ProgramError(problem, _place(token))
    return Variable(str(token))


def _text(token: Token) -> str:
    return re.sub(r"""\\(["'\\])""", r"\1", token[1:-1]) if token.type == "STRING" else str(token)


def _place(token: Token) -> Place:
    return Place(token.line or 1, token.column or 1)
