"""The top 1,000 of a 20,000 by 20,000 name join, against a plain sparse product.

uv run --group bench python -m benchmarks.whirl_join
"""

import argparse
import random
import resource
import sys
import time
from collections.abc import Callable
from itertools import accumulate
from multiprocessing import get_context

import numpy as np
from scipy.sparse import csr_array

from sentinel.whirl import terms
from sentinel.whirl.database import Database, Relation
from sentinel.whirl.parser import parse
from sentinel.whirl.vectors import Vocabulary, inverse_frequencies, unit_vectors, widened

TOP = 1000
SYLLABLES = [onset + vowel for onset in "bdfghklmnprstvz" for vowel in "aeiou"]
LEGAL_FORMS = ["Inc", "Ltd", "LLC", "Corp", "Group", "Co", "GmbH", "Holdings", "", ""]


def names(size: int, with_common_words: bool) -> tuple[list[str], list[str]]:
    """Two lists of distinct names. Half of them recur, written otherwise.

    Common words, such as "Inc", make many pairs share a term. That slows the plain product.
    """
    rng = random.Random(0)
    words = ["".join(rng.choices(SYLLABLES, k=rng.randint(2, 4))).title() for _ in range(size)]
    commonest = 1 if with_common_words else 50
    weights = list(accumulate(1 / rank for rank in range(commonest, commonest + size)))
    endings = LEGAL_FORMS if with_common_words else [""]

    def new_name() -> list[str]:
        return rng.choices(words, cum_weights=weights, k=rng.randint(2, 3))

    def written(name: list[str]) -> str:
        return " ".join([*rng.sample(name, len(name)), rng.choice(endings)]).strip()

    left: dict[str, None] = {}
    right: dict[str, None] = {}
    while len(left) < size or len(right) < size:
        name = new_name()
        left[written(name)] = None
        right[written(name if rng.random() < 0.5 else new_name())] = None
    return list(left)[:size], list(right)[:size]


def vectors_of(left: list[str], right: list[str]) -> tuple[csr_array, csr_array]:
    vocabulary = Vocabulary()
    counts = vocabulary.count(left), vocabulary.count(right)
    first, second = (unit_vectors(each, inverse_frequencies(each)) for each in counts)
    return widened(first, len(vocabulary)), second


def cpu_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The least of several runs, none helped by stems that an earlier one cached."""
    times = []
    for _ in range(repeats):
        terms.forget_stems()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def measure(size: int, with_common_words: bool) -> None:
    left, right = names(size, with_common_words)
    relations = {
        "a": Relation(["name"], [[name] for name in left]),
        "b": Relation(["name"], [[name] for name in right]),
    }
    pairs, merged = (parse(f"{head} :- a(X), b(Y), X ~ Y.") for head in ("q(X, Y)", "q(X)"))
    ready = Database(pairs, relations)
    scores = [score for score, _ in ready.materialise(r=TOP)]
    join = cpu_seconds(lambda: ready.materialise(r=TOP))
    whole = cpu_seconds(lambda: Database(pairs, relations).materialise(r=TOP))
    unpruned = cpu_seconds(lambda: Database(merged, relations).materialise(r=TOP), repeats=1)
    # Read before the plain product, which needs far more.
    peak = peak_megabytes()

    first, second = vectors_of(left, right)
    plain = cpu_seconds(lambda: first @ second.T)
    similarities = (first @ second.T).data
    np.testing.assert_allclose(scores, np.sort(np.partition(similarities, -TOP)[-TOP:])[::-1])

    print(f"{size:,} by {size:,} names, {'with' if with_common_words else 'without'} common words")
    print(f"  pairs that share a term: {len(similarities):,}")
    print(f"  plain product of ready vectors: {plain:.3f} s")
    for name, seconds in {
        "top pairs from ready vectors": join,
        "top pairs from text, with stemming and weighting": whole,
        "top names from text, each scored by all its pairs": unpruned,
    }.items():
        print(f"  {name}: {seconds:.3f} s, {seconds / plain:.2f} times the product")
    print(f"  peak memory: {peak:.0f} MB; after the plain product: {peak_megabytes():.0f} MB")
    print(f"  the top {TOP:,} scores equal the product's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=20_000, help="names on each side")
    size = parser.parse_args().size
    for with_common_words in (True, False):
        # A process each, since peak memory never falls.
        process = get_context("spawn").Process(target=measure, args=(size, with_common_words))
        process.start()
        process.join()
        if process.exitcode:
            sys.exit(process.exitcode)


if __name__ == "__main__":
    main()
