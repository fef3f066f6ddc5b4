"""The declared features, and the fitted weights that turn them into scores."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

Features = dict[str, float]
Weights = Mapping[str, Mapping[str, float]]

GROUPS = {
    **dict.fromkeys(("field", "link"), ("value", "location")),
    "single": ("value", "location", "single"),
    "presence": ("value", "location", "presence"),
    "single_presence": ("value", "location", "single", "presence"),
    **dict.fromkeys(("list", "records", "examples", "unaided"), ("value", "list")),
    **dict.fromkeys(("confidence", "examples_confidence", "unaided_confidence"), ("confidence",)),
}
"""For each table of weights.toml, its groups in features.toml."""


@cache
def shipped_weights() -> Weights:
    return _read("weights.toml")


def priors(table: str) -> dict[str, float]:
    """The features that a table may weigh, each with its weight before fitting."""
    declared = _read("features.toml")
    return {name: prior for group in GROUPS[table] for name, (prior, _) in declared[group].items()}


def score(features: Features, weights: Mapping[str, float]) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in features.items())


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))
