"""Fits the repair weights, and reports their results with whole sites left out."""

import argparse
import json
from pathlib import Path

import tomlkit

import sentinel.repair
from benchmarks.fit.generated import generated_pairs
from benchmarks.fit.held_out import evaluate, report
from benchmarks.fit.pairs import (
    DEFAULT_CORPUS,
    FOLDS,
    detail_pairs,
    load_pairs,
    load_timelines,
    timeline_pairs,
)
from benchmarks.fit.train import ALL_SITES, Tables, train

WEIGHTS = Path(sentinel.repair.__file__).parent / "features" / "weights.toml"
HEADER = """\
# Written by `python -m benchmarks.fit --write`. A score is the sum of weight times feature.
# features.toml declares the features; one that a table leaves out has no weight there.

"""


def write(tables: Tables) -> None:
    weighted = {table: {n: w for n, w in each.items() if w} for table, each in tables.items()}
    WEIGHTS.write_text(HEADER + tomlkit.dumps(weighted), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=DEFAULT_CORPUS)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    parser.add_argument("--folds", type=Path, help="each fold's weights: read if the file exists")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the searches' results")
    args = parser.parse_args()
    pairs = load_pairs(args.corpus)
    fitted = args.folds is not None and args.folds.exists() and not args.write
    if fitted:
        folds = json.loads(args.folds.read_text("utf-8"))
    else:
        histories = timeline_pairs(load_timelines(args.corpus))
        others = [*histories, *detail_pairs(args.corpus), *generated_pairs()]
        folds = train(pairs, others, args.cache)
    if args.write:
        write(folds[ALL_SITES])
    if args.folds and not fitted:
        args.folds.write_text(json.dumps(folds), encoding="utf-8")
    print(f"With whole sites left out, in {FOLDS} folds:")
    report(list(evaluate(pairs, args.corpus, folds)))


if __name__ == "__main__":
    main()
