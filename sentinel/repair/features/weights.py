"""The fitted weights that turn evidence into scores. `benchmarks.fit` writes the file."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

Features = dict[str, float]
Weights = Mapping[str, Mapping[str, float]]


@cache
def shipped_weights() -> Weights:
    return tomllib.loads(files(__package__).joinpath("weights.toml").read_text(encoding="utf-8"))


def score(evidence: Features, weights: Mapping[str, float]) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in evidence.items())
