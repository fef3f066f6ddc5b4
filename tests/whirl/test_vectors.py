from math import log, sqrt

import pytest

from sentinel.whirl.terms import terms_of
from sentinel.whirl.vectors import Vocabulary, best_similarities, inverse_frequencies, unit_vectors


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Generalizations, PONIES & caresses", ["gener", "poni", "caress"]),
        ("Ada's U.S. tour_2024", ["ada", "s", "u", "s", "tour", "2024"]),
        ("Müller Łódź Straße ＴＯＫＹＯ", ["muller", "lodz", "strass", "tokyo"]),
        ("Cafe\u0301 hy\u00adphen", ["cafe", "hyphen"]),
        ("Мой дом", ["мой", "дом"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("مُحَمَّد", ["محمد"]),
        ("北京大学", ["北京", "京大", "大学", "北", "京", "大", "学"]),
        ("ｺｰﾋｰ2杯", ["コー", "ーヒ", "ヒー", "2", "杯"]),
        ("서울에서", ["서울", "울에", "에서"]),
        ("ข้าว", ["ข้า", "าว"]),
        (" … 🙂 \ud800", []),
    ],
)
def test_terms(text, terms):
    assert terms_of(text) == terms


def test_weights_follow_the_papers_formula():
    counts = Vocabulary().count(["oak oak elm", "elm", "ash"])
    oak, elm = (log(2) + 1) * log(3 / 1), log(3 / 2)
    length = sqrt(oak**2 + elm**2)
    first = unit_vectors(counts, inverse_frequencies(counts)).toarray()[0]
    assert list(first) == pytest.approx([oak / length, elm / length, 0])


def test_one_example_is_enough():
    same, near, other, empty = best_similarities(
        ["Ada Quill", "A. Quill", "Home", ""], ["ada quill"]
    )
    assert same == pytest.approx(1)
    assert 0 < near < 1
    assert other == empty == 0
    assert best_similarities(["Ada"], ["Ada"]) == pytest.approx([1])


def test_the_best_example_counts_and_not_their_sum():
    assert best_similarities(["oak elm"], ["oak", "elm"]) == pytest.approx([sqrt(0.5)])


def test_without_examples_nothing_is_similar():
    assert list(best_similarities(["Ada", "Ben"], [])) == [0, 0]
    assert list(best_similarities([], ["Ada"])) == []
