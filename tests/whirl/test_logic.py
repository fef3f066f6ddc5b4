"""Scores here are worked out from the paper's definitions, with no help from the package."""

from math import log, sqrt

import pytest
from pytest import approx

from sentinel.whirl import answers
from sentinel.whirl.database import Database, Relation
from sentinel.whirl.parser import parse
from sentinel.whirl.program import ProgramError

BOARD = Relation(
    ["member"], [["Ada Quill, Lough Tech"], ["Ben Marsh, Lough Tech"], ["Cy Fenn, Bog U"]]
)
PAPERS = Relation(
    ["author", "title", "url"],
    [
        ["Ada Quill", "Neural networks", "1.pdf"],
        ["Ada Quill", "Sorting networks", "2.pdf"],
        ["Ben Marsh", "Neural tea", "3.pdf"],
        ["Di Marsh", "Peat", "4.pdf"],
    ],
)
# The board has 3 texts: a name is in 1 of them, "Lough" and "Tech" in 2.
NAME = log(3) / sqrt(2 * log(3) ** 2 + 2 * log(3 / 2) ** 2)
# Among 4 authors or titles, a word in 1 weighs log 4, twice as much as a word in 2.
RARE, COMMON, EVEN = 2 / sqrt(5), 1 / sqrt(5), 1 / sqrt(2)
ADA, BEN, DI = 2 * NAME * EVEN, NAME * (RARE + COMMON), NAME * COMMON


def ask(text, r=None, epsilon=0.0, **relations):
    database = Database(parse(text), relations or {"board": BOARD, "paper": PAPERS})
    return [(approx(score), *values) for score, values in database.materialise(None, r, epsilon)]


def column(*texts, scores=None):
    return Relation(["text"], [[text] for text in texts], scores)


def test_the_papers_first_query_finds_papers_by_board_members():
    assert ask("?- board(X), paper(Y, Z, U), X ~ Y.") == [
        (ADA, "Ada Quill, Lough Tech", "Ada Quill", "Neural networks", "1.pdf"),
        (ADA, "Ada Quill, Lough Tech", "Ada Quill", "Sorting networks", "2.pdf"),
        (BEN, "Ben Marsh, Lough Tech", "Ben Marsh", "Neural tea", "3.pdf"),
        (DI, "Ben Marsh, Lough Tech", "Di Marsh", "Peat", "4.pdf"),
    ]


def test_the_papers_second_query_finds_members_with_many_papers_on_a_topic():
    half_on_topic = EVEN * COMMON
    assert ask('q(X) :- board(X), many(paper(Y, Z, U), (X ~ Y, Z ~ "neural network")).') == [
        ((ADA * 1 + ADA * half_on_topic) / 4, "Ada Quill, Lough Tech"),
        (BEN * half_on_topic / 4, "Ben Marsh, Lough Tech"),
    ]


def test_proofs_of_one_answer_combine_as_independent_chances():
    assert ask("q(X) :- board(X), paper(Y, _, _), X ~ Y.") == [
        (1 - (1 - ADA) ** 2, "Ada Quill, Lough Tech"),
        (1 - (1 - BEN) * (1 - DI), "Ben Marsh, Lough Tech"),
    ]


def test_a_conjunction_multiplies_and_clauses_add_up():
    facts = '0.5 :: a("x"). 0.4 :: b("x"). 0.3 :: b("y"). '
    assert ask(facts + "q(X) :- a(X), b(X).") == [(0.2, "x")]
    assert ask(facts + "q(X) :- a(X). q(X) :- b(X).") == [(0.7, "x"), (0.3, "y")]


def test_many_weighs_facts_by_their_scores():
    votes = Relation(["for", "by"], [["a", "1"], ["a", "2"], ["b", "3"]], [0.5, 0.25, 0.25])
    assert ask("q(X) :- c(X), many(v(Y, _), Y = X).", c=column("a", "b", "c"), v=votes) == [
        (0.75, "a"),
        (0.25, "b"),
    ]


def test_many_over_no_facts_proves_nothing():
    assert ask("q(X) :- c(X), many(v(Y), Y = X).", c=column("a"), v=column()) == []


def test_epsilon_bounds_answers_and_not_their_proofs():
    program = '0.4 :: a("x", "1"). 0.4 :: a("x", "2"). 0.45 :: a("y", "1"). q(X) :- a(X, _).'
    assert ask(program, epsilon=0.5) == [(0.64, "x")]
    assert ask(program, r=1) == [(0.64, "x")]
    assert ask(program, epsilon=0.45) == [(0.64, "x"), (0.45, "y")]


def test_a_materialised_view_keeps_its_limits_for_later_views():
    database = Database(
        parse("v(X) :- a(X). q(X) :- a(X), many(v(Y), Y = X)."),
        {"a": column("x", "y", "z", scores=[0.9, 0.6, 0.1])},
    )
    database.materialise("v", epsilon=0.5)
    assert [score for score, _ in database.materialise()] == approx([0.9 * 0.6, 0.6 * 0.4])


def test_a_view_in_between_changes_no_similarity():
    through = ask('v(X) :- board(X), X != "Cy Fenn, Bog U". q(X) :- v(X), paper(Y, _, _), X ~ Y.')
    assert through == ask("q(X) :- board(X), paper(Y, _, _), X ~ Y.")


def test_relations_of_one_row_still_join():
    found = ask("?- a(X), b(Y), X ~ Y", a=column("Ada Quill, Lough Tech"), b=column("Ada Quill"))
    assert found == [(EVEN, "Ada Quill, Lough Tech", "Ada Quill")]


def test_a_repeated_row_is_one_fact():
    assert ask('q(X) :- a(X), X ~ "b"', a=column("b c", "b c", "d")) == [(EVEN, "b c")]


def test_columns_can_be_named():
    assert ask('q(U) :- paper(URL: U, "author": "Di Marsh").') == [(1, "4.pdf")]


def test_ties_keep_the_order_of_the_input():
    assert ask("q(X) :- a(X)", r=2, a=column("z", "m", "a", "b", "c")) == [(1, "z"), (1, "m")]


def test_chinese_and_japanese_names_join_without_spaces():
    left = column("北京大学计算机系", "トヨタ自動車株式会社", "上海交通银行")
    right = column("トヨタ自動車", "北京大学", "交通银行")
    assert {tuple(values) for _, *values in ask("?- a(X), b(Y), X ~ Y", a=left, b=right)} == {
        ("北京大学计算机系", "北京大学"),
        ("トヨタ自動車株式会社", "トヨタ自動車"),
        ("上海交通银行", "交通银行"),
    }


def test_a_runaway_view_is_refused_but_r_makes_it_safe(monkeypatch):
    monkeypatch.setattr(answers, "MOST_ANSWERS", 50)
    numbers = column(*map(str, range(10)))
    with pytest.raises(ProgramError, match="more than 50 answers"):
        ask("?- a(X), a(Y)", a=numbers)
    assert ask("?- a(X), a(Y)", r=1, a=numbers) == [(1, "0", "0")]
