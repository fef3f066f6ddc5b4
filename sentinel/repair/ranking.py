"""Orders drafts, and estimates the probability that each is right."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import exp, log
from typing import TypeVar

from sentinel.repair.drafts import Assignment, Draft
from sentinel.repair.memory import Memory
from sentinel.repair.view import Indexes
from sentinel.repair.weights import Evidence, Weights, score

T = TypeVar("T")

SAME_RECORDS = 0.95
"""The F1 from which two extractions count as the same."""
NEGLIGIBLE = 1e-4
RIVAL_WEIGHT = 0.5
SUREST = 0.999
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
    common = sum(min(first[row], second[row]) for row in first.keys() & second.keys())
    return 2 * common / sizes if sizes else 1.0


def model_for(memory: Memory) -> str:
    """The table of weights that judges whole sets, given what is known."""
    if memory.wrapper:
        return "list"
    return "examples" if memory.anchor.values else "unaided"


def rank(
    drafts: Sequence[Draft], keys: Indexes, model: str, weights: Weights, most: int = 6
) -> list[Ranked]:
    """Distinct extractions, best first. `keys` maps a value's number to its key's."""
    entries = sorted(_chances(drafts, weights[model]), key=lambda entry: -entry[0])[:MOST_RANKED]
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
        if len(ranked) == max(most, 2):
            break
    ranked = [_beside_rivals(each, ranked) for each in ranked]
    # A wrapper that has lost a field repairs little, so a likely full one goes before it.
    return sorted(
        ranked, key=lambda each: -each.share * (1 if each.assignment.complete else INCOMPLETE)
    )


def _beside_rivals(one: Ranked, ranked: Sequence[Ranked]) -> Ranked:
    """However good an extraction looks, a rival that looks as good leaves room for doubt."""
    rivals = sum(other.share for other in ranked if other is not one and other.assignment.complete)
    ceiling = one.share / (one.share + RIVAL_WEIGHT * rivals) if one.share else 0.0
    return replace(one, confidence=min(one.confidence, ceiling, SUREST))


def _chances(
    drafts: Sequence[Draft], weights: Mapping[str, float]
) -> Iterator[tuple[float, Draft, Assignment]]:
    # "None of these" competes with a score of 0. A one-record page has no set to doubt.
    scores = [score(draft.evidence, weights) for draft in drafts]
    top = max([0.0, *scores])
    total = sum(exp(each - top) for each in scores) + exp(-top)
    for draft, own in zip(drafts, scores, strict=True):
        chance = exp(own - top) / total if draft.evidence else 1.0
        for assignment in draft.assignments:
            yield chance * assignment.probability, draft, assignment


def share_of(
    rows: Counter[tuple[int, ...]],
    drafts: Sequence[Draft],
    keys: Indexes,
    weights: Mapping[str, float],
) -> float:
    """The probability mass of the drafts that agree with `rows`."""
    size = rows.total()
    return sum(
        chance
        for chance, draft, assignment in _chances(drafts, weights)
        if len(draft.items) >= 0.9 * size
        and agreement(rows_of(assignment, keys), rows) >= SAME_RECORDS
    )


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
        "log_share": log(bounded),
        "log_rest": log(1 - bounded),
        # Strong points do not make up for weak ones as fully as a sum assumes.
        "flaws": sum(
            min(0.0, weights.get(n, 0.0) * v) ** 2 for n, v in draft.evidence.items() if n != "bias"
        )
        ** 0.5,
        "one_record": float(not draft.evidence),
        "recall": draft.evidence.get("recall", sum(known) / len(known)),
    }
