"""The engine's plans and pruning against a direct reading of the paper, on random facts."""

import random
from collections import Counter, defaultdict
from math import hypot, log, prod

import pytest

from sentinel.whirl import similarity_join, vectors
from sentinel.whirl.database import Database, Relation
from sentinel.whirl.parser import parse
from sentinel.whirl.program import Atom, Many, Variable

PROGRAMS = [
    "q(X, K, Y, L) :- a(X, K), b(Y, L), X ~ Y.",
    "q(X, Y) :- a(X, _), b(Y, _), Y ~ X.",
    "q(Y) :- a(X, _), b(Y, _), X ~ Y.",
    "q(X, K, Y) :- a(X, K), b(Y, K), X ~ Y.",
    "q(X, Y) :- a(X, K), b(Y, L), K = L, X ~ Y, X != Y.",
    "q(X, Z) :- a(X, K), b(Y, L), c(Z), X ~ Y, Y ~ Z, K ~ L.",
    'q(X, "tag") :- a(X, "red"), X ~ "oak elm unseen".',
    'q(X) :- a(X, _), c(X), X ~ "oak".',
    "q(X, Z) :- same(X, X), c(Z).",
    'q("any") :- a(X, K), X ~ K.',
    "0.5 :: q(X, Y) :- a(X, _), c(Y), X ~ Y. q(X, Y) :- a(X, Y). q(X, X) :- c(X).",
    'q(X) :- c(X), many(a(Y, K), (X ~ Y, K ~ "red")).',
    "q(X) :- c(X), many(a(_, K), (b(Y, K), Y ~ X)).",
    "q(X, K) :- a(X, K), many(c(Y), (X ~ Y, many(b(Z, L), (L = K, Z ~ Y)))).",
    'q(X) :- c(X), many(a(_, K), K = "red"), many(b(Y, _), Y ~ X).',
]


def random_relations(rng):
    def text():
        return " ".join(rng.choices(["oak", "elm", "ash", "fir", "red"], k=rng.randint(0, 3)))

    def relation(*makers):
        rows = list(dict.fromkeys(tuple(m() for m in makers) for _ in range(rng.randint(0, 9))))
        scores = [rng.choice([1.0, rng.uniform(0.1, 1)]) for _ in rows]
        return Relation([f"c{n}" for n in range(len(makers))], rows, scores)

    def colour():
        return rng.choice(["red", "tan", "red tan"])

    columns = {"a": [text, colour], "b": [text, colour], "c": [text], "same": [colour, colour]}
    return {name: relation(*makers) for name, makers in columns.items()}


def vector(text, collection):
    frequency = {word: log(n) + 1 for word, n in Counter(text.split()).items()}
    holders = {word: sum(word in other.split() for other in collection) or 1 for word in frequency}
    weights = {word: tf * log(len(collection) / holders[word]) for word, tf in frequency.items()}
    weights = weights if any(weights.values()) else frequency
    return {word: weight / hypot(*weights.values()) for word, weight in weights.items()}


def proofs(body, bound, relations):
    """Every substitution, with its score. A variable is bound to a text and its column."""
    if not body:
        yield bound, 1.0
        return
    literal, *rest = body
    if isinstance(literal, Atom):
        options = matches(literal, bound, relations[literal.relation])
    elif isinstance(literal, Many):
        facts = list(matches(literal.template, bound, relations[literal.template.relation]))
        total = sum(
            weight * any_of(score for _, score in proofs(literal.test, inner, relations))
            for inner, weight in facts
        )
        options = [(bound, total / sum(weight for _, weight in facts) if facts else 0)]
    else:
        options = [(bound, compare(literal, bound))]
    for extended, score in options:
        for complete, others in proofs(rest, extended, relations):
            yield complete, score * others


def matches(atom, bound, relation):
    for row, score in zip(relation.rows, relation.scores, strict=True):
        extended, fits = dict(bound), True
        for position, (term, text) in enumerate(zip(atom.terms, row, strict=True)):
            if isinstance(term, str):
                fits &= term == text
            elif term.name != "_":
                column = [other[position] for other in relation.rows]
                fits &= extended.setdefault(term.name, (text, column))[0] == text
        if fits:
            yield extended, score


def compare(comparison, bound):
    first, second = comparison.terms
    left = bound[first.name]
    right = bound[second.name] if isinstance(second, Variable) else (second, left[1])
    if comparison.operator != "~":
        return float((left[0] == right[0]) == (comparison.operator == "="))
    ours, theirs = vector(*left), vector(*right)
    return sum(weight * theirs.get(word, 0) for word, weight in ours.items())


def any_of(scores):
    return 1 - prod(1 - score for score in scores)


def by_definition(program, relations):
    support = defaultdict(list)
    for clause in program.clauses:
        for bound, score in proofs(clause.body, {}, relations):
            if score > 0:
                atom = (t if isinstance(t, str) else bound[t.name][0] for t in clause.head.terms)
                support[tuple(atom)].append(score * clause.weight)
    return {atom: any_of(scores) for atom, scores in support.items()}


@pytest.mark.parametrize("cells_per_block", [3, vectors.CELLS_PER_BLOCK])
@pytest.mark.parametrize("text", PROGRAMS)
def test_scores_and_limits_follow_the_definition(text, cells_per_block, monkeypatch):
    monkeypatch.setattr(vectors, "CELLS_PER_BLOCK", cells_per_block)
    monkeypatch.setattr(similarity_join, "FIRST_ROWS", 1)
    monkeypatch.setattr(similarity_join, "DENSE_ROWS_PER_TERM", 0)
    program = parse(text)
    answered = 0
    for seed in range(15):
        relations = random_relations(random.Random(seed))
        expected = by_definition(program, relations)
        answers = Database(program, relations).materialise()
        assert len(answers) == len(expected)
        assert {values: score for score, values in answers} == pytest.approx(expected)
        assert [s for s, _ in answers] == pytest.approx(sorted(expected.values(), reverse=True))
        limited = Database(program, relations).materialise(r=2, epsilon=0.11)
        assert [a.values for a in limited] == [a.values for a in answers if a.score >= 0.11][:2]
        answered += len(answers)
    assert answered


@pytest.mark.parametrize(("r", "epsilon"), [(1, 0), (40, 0), (None, 0.3), (None, 0.9), (500, 0.5)])
def test_skipping_light_terms_loses_no_pair(r, epsilon, monkeypatch):
    monkeypatch.setattr(similarity_join, "DENSE_ROWS_PER_TERM", 0)
    rng = random.Random(0)
    words, weights = [f"w{n}" for n in range(60)], [1 / (n + 1) for n in range(60)]

    def names():
        texts = (" ".join(rng.choices(words, weights, k=rng.randint(1, 6))) for _ in range(250))
        return Relation(["name"], [[text] for text in texts])

    program, relations = parse("?- a(X), b(Y), X ~ Y"), {"a": names(), "b": names()}
    everything = Database(program, relations).materialise()
    expected = [answer.values for answer in everything if answer.score >= epsilon][:r]
    found = Database(program, relations).materialise(None, r, epsilon)
    assert [answer.values for answer in found] == expected != []
