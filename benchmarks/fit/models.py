"""The conditional logit that all the weight tables are, and what we believe before the data."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize

from benchmarks.fit.samples import Question

VALUES = {
    "like": 3, "known": 1, "near": 1, "r_like": 0.5, "vocabulary": 1, "contrast": 1,
    "other_vocabulary": -1, "length": 1, "characters": 1, "shape": 0.5, "edges": 0.5,
    "same_kind": 1, "other_kind": -2, "seen_elsewhere": -2, "outliers": -1, "emptier": -3,
    "fuller": -0.5, "repetitive": -2, "varied": -1, "longer": -1, "shorter": -1,
    "glued": -2,
}  # fmt: skip
PLACES = {
    "bias": -6, "kept": 1, "hidden": -0.5, "scattered": -2, "named": 1.5, "same_label": 2.5,
    "other_label": -0.5, "same_label_after": 1, "same_names": 1.5, "same_tag": 0.3,
    "same_link_text": 1, "link_change": -0.3, "more_pieces": -0.7, "same_extension": 1.5,
    "link": 0, "cut": -1, "outside_item": -1.5, "other_attribute": -3, "absent_optional": 4,
    "names_extension": 1, "only_choice": 1.5,
}  # fmt: skip
SINGLES = {
    "margin": -1, "in_title": 2, "heading": 3, "witnessed": 2.5, "named": 2.5, "same_label": 4,
    "still_same": 2, "changed": -1, "moved": -0.5,
}  # fmt: skip
SETS = {
    "bias": -7, "weakest_field": 1, "emptiest_field": -1, "many_fields": 0, "cut": -0.5,
    "size": 0.3, "alone": -1, "pair": -0.5, "more": -0.5, "fewer": -0.5, "same_count": 1,
    "recall": 3, "passed_over": -3, "strangers": -1, "r_like_total": 1, "witnessed": 2,
    "witnessed_in_full": 1, "unwitnessed": -2, "mixed": -1, "mixed_paths": -0.5, "roles": -0.3,
    "twins_missed": -2, "siblings_missed": -1, "gaps": -1, "nested": -2, "split": 0,
    "weak_group": -2, "weakest_item": -1, "uneven": -0.3, "label_items": -1, "hidden": -0.5,
    "margin": -1.5, "list_markup": 0.5, "fragment": -1, "page_share": 1, "linked": 0,
    "same_lead_in": 1.5, "other_heading": -1, "same_names": 2, "same_tag": 0.3,
    "link_change": -0.7, "headings": -0.7, "old_decoy": -2, "same_heading": 1.5,
    "same_section": 0.5, "emptied_list": -1, "fewer_gaps": -1, "excerpt": -2, "same_labels": 2,
    "named": 1, "twins_inside": -1.5, "before_title": -0.5, "far_from_title": -0.3,
    "long_items": 0, "with_digits": 0, "links_like": 1, "links_repeat": -2, "has_holes": -0.7,
    "doubled": -6, "some_twins_missed": -0.7, "echo": -2, "words_missed": -4,
    "any_words_missed": -0.5, "loose": -1, "kin_missed": -1,
}  # fmt: skip
CONFIDENCE = {
    "bias": 0,
    "log_share": 1,
    "log_rest": -0.8,
    "log_rivals": -0.05,
    "log_found": 0.05,
    "several_fields": 0,
    "unlike": -1,
    "recall": 0.1,
    "one_record": 0,
    "flaws": -0.1,
}
PRIORS: dict[str, Mapping[str, float]] = {
    "field": VALUES | PLACES,
    "link": VALUES | PLACES,
    "single": VALUES | PLACES | SINGLES,
    "list": VALUES | SETS,
    "records": VALUES | SETS,
    "examples": VALUES | SETS,
    "unaided": VALUES | SETS,
    "confidence": CONFIDENCE,
    "examples_confidence": CONFIDENCE,
    "unaided_confidence": CONFIDENCE,
}
FIXED = {"cut", "outside_item", "other_attribute", "absent_optional", "doubled"}
"""The corpus leaves out the fields that need these, so it could only teach that they are wrong."""
PULL = {
    "single": 0.6,
    "field": 0.3,
    "confidence": 3.0,
    "examples_confidence": 3.0,
    "unaided_confidence": 3.0,
}
USUAL_PULL = 0.15
PULL_TO_POOL = 0.4


def fit(
    table: str, questions: Sequence[Question], pooled: Mapping[str, float] | None = None
) -> dict[str, float]:
    """Maximum likelihood, pulled towards `pooled` or the priors. Weights keep the priors' signs."""
    priors = PRIORS[table]
    seen = {name for q in questions for option in q.options for name, v in option.items() if v}
    names = [name for name in priors if name in seen or name in FIXED & set(priors)]
    prior = np.array([(pooled or priors)[name] for name in names], float)
    evidence = np.array([[o.get(n, 0.0) for n in names] for q in questions for o in q.options])
    right = np.array([value for q in questions for value in q.rightness])
    owner = np.repeat(np.arange(len(questions)), [len(q.options) for q in questions])
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    weight = np.array([q.weight for q in questions])
    strength = PULL_TO_POOL if pooled else PULL.get(table, USUAL_PULL)
    pull = np.array([0.01 if name == "bias" else strength for name in names])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = evidence @ weights
        raised = np.exp(scores - np.maximum.reduceat(scores, starts)[owner])
        chance = raised / np.bincount(owner, raised)[owner]
        # The floor keeps one wrong label from pulling without limit.
        mass = np.bincount(owner, chance * right)
        likelihood = mass + 1e-3
        slope = weight[owner] * chance * (mass[owner] - right) / likelihood[owner]
        offset = weights - prior
        value = -weight @ np.log(likelihood) + pull @ offset**2 / 2
        return value, evidence.T @ slope + pull * offset

    bounds = [_bounds(name, priors[name]) for name in names]
    best = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds)
    return {name: round(float(value), 2) for name, value in zip(names, best.x, strict=True)}


def _bounds(name: str, prior: float) -> tuple[float | None, float | None]:
    if name in FIXED:
        return prior, prior
    if name == "bias" or not prior:
        return None, None
    return (0, None) if prior > 0 else (None, 0)
