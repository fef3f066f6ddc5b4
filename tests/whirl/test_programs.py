import pytest

from sentinel.whirl.database import Database, Relation
from sentinel.whirl.parser import parse
from sentinel.whirl.program import ProgramError

RELATIONS = {
    "board": Relation(["member"], [["Ada"]]),
    "paper": Relation(["author", "title"], [["Ada", "Peat"]]),
    "court-opinions": Relation(["case name"], [['A "B" v. C']]),
    "2024 list": Relation(["year"], [["2024"]]),
    "सूची": Relation(["नाम"], [["Ada"]]),
}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("q(X) :- board(X)", "Ada"),
        ("% why\r\nq(X) :-\r\n\tboard(X). # done", "Ada"),
        ("q(X):-board(X).q(X):-board(X).", "Ada"),
        ("q(X) :- paper(X, 'Peat').", "Ada"),
        ("q(X) :- paper(X, “Peat”).", "Ada"),
        ("q(名前) :- सूची(नाम: 名前).", "Ada"),
        ("R(X) :- board(X). many_more(X) :- R(X).", "Ada"),
        ('q(X) :- board(X), many(paper(Y, Z), Y ~ X, Z ~ "peat").', "Ada"),
        (r'q(X) :- court-opinions("case name": X), X = "A \"B\" v. C".', 'A "B" v. C'),
        ('q(X) :- "2024 list"(X), X = 2024.', "2024"),
        ('q("50% # not a comment").', "50% # not a comment"),
    ],
)
def test_ways_to_write_a_program(text, value):
    assert [answer.values for answer in Database(parse(text), RELATIONS).materialise()] == [
        (value,)
    ]


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("", (1, 1), "the program ends"),
        ("q(X) :- board(X", (1, 16), 'expected "," or ")", but the program ends'),
        ("q(X) :-\n  board(X)\n  paper(X, Y).", (3, 3), 'expected "," or ".", but found "paper"'),
        ("q(X) :- board(X) & paper(X, Y).", (1, 18), "unexpected '&'"),
        ('q(X) :- board(X), X ~ "peat.', (1, 23), "quote is never closed"),
        ("q(X) :- paper(X, peat).", (1, 18), "capital letter"),
        ('1.5 :: q("a").', (1, 1), "at most 1"),
        ('0 :: q("a").', (1, 1), "above 0"),
        ("q(X) :- q(X).", (1, 1), '"q" depends on itself (q -> q)'),
        ("a(X) :- b(X).\nb(X) :- board(X), many(a(Y), X ~ Y).", (1, 1), "(a -> b -> a)"),
        ("q(X) :- bord(X).", (1, 9), 'no relation "bord". Did you mean "board"?'),
        ("q(X) :- paper(X).", (1, 9), '"paper" has 2 columns (author, title), but is given 1'),
        ("q(X) :- board(X).\nq(X, Y) :- paper(X, Y).", (2, 1), '"q" has 1 column'),
        ("q(X) :- paper(year: X).", (1, 9), 'no column "year"'),
        ("q(X) :- paper(title: X, Y).", (1, 9), "every argument"),
        ("q(X) :- paper(title: X, title: Y).", (1, 9), "named twice"),
        ("q(Y) :- board(X).", (1, 1), "Y has no value"),
        ("q(_) :- board(_).", (1, 1), "_ has no value"),
        ("q(X) :- board(X), X ~ Y.", (1, 19), "Y has no value"),
        ('q(X) :- board(X), "a" ~ "b".', (1, 19), "must be a variable"),
        ("q(Y) :- board(X), many(paper(Y, _), X ~ Y).", (1, 1), "Y has no value"),
        ("q(X) :- board(X), many(paper(X, Z), X ~ Z).", (1, 24), "cannot appear outside"),
        ("q(X) :- board(X), many(paper(Y, Y), X ~ Y).", (1, 24), "different variables"),
        ("board(X) :- paper(X, _).", (1, 1), '"board" is already a relation'),
        ("?- board(X). q(X) :- board(X).", (1, 1), "only the last clause"),
    ],
)
def test_a_refusal_names_the_place_and_the_cause(text, place, words):
    with pytest.raises(ProgramError) as refusal:
        Database(parse(text), RELATIONS)
    assert str(refusal.value).startswith("line {}, column {}: ".format(*place))
    assert words in str(refusal.value)


def test_a_long_chain_of_views_runs():
    chain = " ".join(f"v{n + 1}(X) :- v{n}(X)." for n in range(1100))
    assert Database(parse(f"v0(X) :- board(X). {chain}"), RELATIONS).materialise() == [
        (1, ("Ada",))
    ]
