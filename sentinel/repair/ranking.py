"""Orders drafts, and estimates the probability that each is right."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import exp, log
from typing import TypeVar

import numpy as np

from sentinel.repair.drafts import Assignment, Draft
from sentinel.repair.memory import Memory
from sentinel.repair.view import Indexes
from sentinel.repair.weights import Evidence, Weights, score

T = TypeVar("T")

SAME_RECORDS = 0.95
"""The F1 from which two extractions count as the same."""
NEGLIGIBLE = 1e-4
INCOMPLETE = 0.02
MOST_RANKED = 40


@dataclass(frozen=True)
class Ranked:
    draft: Draft
    assignment: Assignment
    rows: Counter[tuple[int, ...]]
    """The rows, as numbers of their values' keys."""
    share: float
    """The probability mass of this extraction and of those that agree with it."""
    confidence: float
    evidence: Evidence
    """What `confidence` rests on."""


def agreement(first: Counter[T], second: Counter[T]) -> float:
    """The F1 of two bags of rows."""
    sizes = first.total() + second.total()
    return 2 * (first & second).total() / sizes if sizes else 1.0


def model_for(memory: Memory) -> str:
    """The table of weights that judges whole sets, given what is known."""
    if memory.wrapper:
        return "list"
    return "examples" if memory.anchor.values else "unaided"


def rank(drafts: Sequence[Draft], keys: Indexes, model: str, weights: Weights) -> list[Ranked]:
    """Distinct extractions, best first. `keys` maps a value's number to its key's."""
    scores = [score(draft.evidence, weights[model]) for draft in drafts]
    # "None of these" competes with a score of 0. A one-record page has no set to doubt.
    chances = (
        list(_softmax([*scores, 0.0]))[:-1]
        if any(d.evidence for d in drafts)
        else [1.0] * len(drafts)
    )
    entries = sorted(
        (
            (chance * assignment.probability, draft, assignment)
            for chance, draft in zip(chances, drafts, strict=True)
            for assignment in draft.assignments
        ),
        key=lambda entry: -entry[0],
    )[:MOST_RANKED]
    bags = [rows_of(assignment, keys) for *_, assignment in entries]
    ranked: list[Ranked] = []
    for (_, draft, assignment), rows in zip(entries, bags, strict=True):
        if not rows or any(agreement(rows, other.rows) >= SAME_RECORDS for other in ranked):
            continue
        share = sum(
            entry[0]
            for entry, bag in zip(entries, bags, strict=True)
            if entry[0] > NEGLIGIBLE**2 and (bag is rows or agreement(rows, bag) >= SAME_RECORDS)
        )
        evidence = _confidence_evidence(share, draft, assignment, weights[model])
        table = "confidence" if model == "list" else f"{model}_confidence"
        confidence = 1 / (1 + exp(-score(evidence, weights[table])))
        ranked.append(Ranked(draft, assignment, rows, share, confidence, evidence))
        if len(ranked) == 6:
            break
    # A wrapper that has lost a field repairs little, so a likely full one goes before it.
    return sorted(
        ranked, key=lambda each: -each.share * (1 if each.assignment.complete else INCOMPLETE)
    )


def _softmax(scores: Sequence[float]) -> Iterable[float]:
    raised = np.exp(np.array(scores) - max(scores))
    return map(float, raised / raised.sum())


def rows_of(assignment: Assignment, keys: Indexes) -> Counter[tuple[int, ...]]:
    columns = [keys[choice.slot.values].tolist() for choice in assignment.choices.values()]
    return Counter(row for row in zip(*columns, strict=True) if any(row))


def _confidence_evidence(
    share: float, draft: Draft, assignment: Assignment, weights: Mapping[str, float]
) -> Evidence:
    bounded = min(max(share, NEGLIGIBLE), 1 - NEGLIGIBLE)
    known = [choice.evidence.get("near", 0.0) for choice in assignment.choices.values()]
    return {
        "bias": 1.0,
        "odds": log(bounded / (1 - bounded)),
        # Strong points do not make up for weak ones as fully as a sum assumes.
        "flaws": sum(
            min(0.0, weights.get(n, 0.0) * v) ** 2 for n, v in draft.evidence.items() if n != "bias"
        )
        ** 0.5,
        "one_record": float(not draft.evidence),
        "recall": draft.evidence.get("recall", sum(known) / len(known)),
    }
