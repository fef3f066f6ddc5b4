"""The conditional logit that every table of weights is."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize

from benchmarks.fit.samples import Question
from sentinel.repair.features.weights import GROUPS, priors

PRIORS = {table: priors(table) for table in GROUPS}
FIXED = {
    "cut",
    "outside_item",
    "other_attribute",
    "optional",
    "doubled",
    "strike_change",
    "ignores_filter",
}
"""The corpus leaves out the fields that need these, so it could only teach that they are wrong."""
PULL = {
    "single": 0.6,
    "single_presence": 0.6,
    "presence": 0.3,
    "field": 0.2,
    "link": 0.2,
    "examples": 0.15,
    "unaided": 0.15,
    "confidence": 1.0,
    "examples_confidence": 3.0,
    "unaided_confidence": 3.0,
}
USUAL_PULL = 0.05
TOWARDS_POOL = 3
"""A table stays this much closer to the pool of its kin than the pool does to the priors."""


def fit(
    table: str, questions: Sequence[Question], pooled: Mapping[str, float] | None = None
) -> dict[str, float]:
    """Maximum likelihood, pulled towards `pooled` or the priors. Weights keep the priors' signs."""
    declared = PRIORS[table]
    seen = {name for q in questions for option in q.options for name, v in option.items() if v}
    if undeclared := seen - declared.keys():
        raise ValueError(f"features.toml does not declare {sorted(undeclared)} for `{table}`.")
    names = [name for name in declared if name in seen or name in FIXED]
    prior = np.array([(pooled or declared)[name] for name in names], float)
    features = np.array([[o.get(n, 0.0) for n in names] for q in questions for o in q.options])
    right = np.array([value for q in questions for value in q.rightness])
    owner = np.repeat(np.arange(len(questions)), [len(q.options) for q in questions])
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    weight = np.array([q.weight for q in questions])
    strength = PULL.get(table, USUAL_PULL) * (TOWARDS_POOL if pooled else 1)
    pull = np.array([0.01 if name == "bias" else strength for name in names])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = features @ weights
        raised = np.exp(scores - np.maximum.reduceat(scores, starts)[owner])
        chance = raised / np.bincount(owner, raised)[owner]
        # The floor keeps one wrong label from pulling without limit.
        mass = np.bincount(owner, chance * right)
        likelihood = mass + 1e-3
        slope = weight[owner] * chance * (mass[owner] - right) / likelihood[owner]
        offset = weights - prior
        value = -weight @ np.log(likelihood) + pull @ offset**2 / 2
        return value, features.T @ slope + pull * offset

    bounds = [_bounds(name, declared[name]) for name in names]
    best = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds)
    return {name: round(float(value), 2) for name, value in zip(names, best.x, strict=True)}


def _bounds(name: str, prior: float) -> tuple[float | None, float | None]:
    if name in FIXED:
        return prior, prior
    if name == "bias" or not prior:
        return None, None
    return (0, None) if prior > 0 else (None, 0)
