"""Orders drafts, and estimates the probability that each is right."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import exp, hypot, log

from sentinel.detect.agreement import SAME_RECORDS, agreement
from sentinel.repair.candidates.alignment import Alignment
from sentinel.repair.candidates.generate import Draft
from sentinel.repair.confidence import beside_rivals
from sentinel.repair.features.weights import Features, Weights, score
from sentinel.repair.inputs.page_index import Indexes
from sentinel.repair.inputs.target import Mode, Target

NEGLIGIBLE = 1e-4
"""Probabilities are kept this far from 0 and 1, so that their logarithms stay small."""
USUAL_LIKENESS = 0.65
"""Right values that are all new seldom score less."""
INCOMPLETE = 0.3
"""A wrapper that has lost a field repairs little, so its share counts this much in the order."""
MOST_RANKED = 40


@dataclass(frozen=True)
class Ranked:
    """A draft with one alignment, and its standing among the others."""

    draft: Draft
    alignment: Alignment
    rows: Counter[tuple[int, ...]]
    """The rows, as numbers of their values' keys."""
    share: float
    """The probability mass of this extraction and of those that agree with it."""
    confidence: float
    features: Features
    """What `confidence` rests on."""
    equivalents: tuple[tuple[Draft, Alignment], ...] = ()
    """Nearly the same extraction from other items, in case no selector fits these."""


def model_for(target: Target) -> str:
    """The table of weights that judges whole sets, given what is known."""
    if target.mode is not Mode.EXAMPLES:
        return "list" if len(target.fields) == 1 else "records"
    return "examples" if target.main_field.values else "unaided"


def confidence_table(model: str) -> str:
    return "confidence" if model in ("list", "records") else f"{model}_confidence"


def rank(
    drafts: Sequence[Draft], keys: Indexes, model: str, weights: Weights, most: int = 6
) -> list[Ranked]:
    """Distinct extractions, best first. `keys` maps a value's number to its key's."""
    entries = sorted(_chances(drafts, weights[model]), key=lambda entry: -entry[0])
    found = sum(chance for chance, *_ in entries)
    entries = entries[:MOST_RANKED]
    bags = [rows_of(alignment, keys) for *_, alignment in entries]
    ranked: list[Ranked] = []
    for (_, draft, alignment), rows in zip(entries, bags, strict=True):
        if not rows or any(agreement(rows, other.rows) >= SAME_RECORDS for other in ranked):
            continue
        agreeing = [
            entry
            for entry, bag in zip(entries, bags, strict=True)
            if entry[0] > NEGLIGIBLE**2 and (bag is rows or agreement(rows, bag) >= SAME_RECORDS)
        ]
        share = sum(entry[0] for entry in agreeing)
        features = _confidence_features(share, found, draft, alignment, weights[model])
        confidence = 1 / (1 + exp(-score(features, weights[confidence_table(model)])))
        equivalents = tuple((d, a) for _, d, a in agreeing if d is not draft)
        ranked.append(Ranked(draft, alignment, rows, share, confidence, features, equivalents))
        if len(ranked) == max(most, 2):
            break
    ranked = [_beside_rivals(each, ranked) for each in ranked]
    return sorted(
        ranked, key=lambda each: -each.share * (1 if each.alignment.complete else INCOMPLETE)
    )


def _beside_rivals(one: Ranked, ranked: Sequence[Ranked]) -> Ranked:
    rivals = sum(other.share for other in ranked if other is not one)
    return replace(one, confidence=beside_rivals(one.confidence, one.share, rivals))


def _chances(
    drafts: Sequence[Draft], weights: Mapping[str, float]
) -> Iterator[tuple[float, Draft, Alignment]]:
    # "None of these" competes with a score of 0. A one-record page has no set to doubt.
    scores = [score(draft.features, weights) for draft in drafts]
    top = max([0.0, *scores])
    total = sum(exp(each - top) for each in scores) + exp(-top)
    for draft, own in zip(drafts, scores, strict=True):
        chance = exp(own - top) / total if draft.features else 1.0
        for alignment in draft.alignments:
            yield chance * alignment.probability, draft, alignment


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
        for chance, draft, alignment in _chances(drafts, weights)
        if len(draft.items) >= 0.9 * size
        and agreement(rows_of(alignment, keys), rows) >= SAME_RECORDS
    )


def rows_of(alignment: Alignment, keys: Indexes) -> Counter[tuple[int, ...]]:
    columns = [keys[choice.location.values].tolist() for choice in alignment.choices.values()]
    return Counter(row for row in zip(*columns, strict=True) if any(row))


def _size_of_flaws(draft: Draft, weights: Mapping[str, float]) -> float:
    """Strong points do not make up for weak ones as fully as a sum assumes."""
    terms = (weights.get(name, 0.0) * v for name, v in draft.features.items() if name != "bias")
    return hypot(*(term for term in terms if term < 0))


def _confirmed_share(draft: Draft, alignment: Alignment) -> float:
    """How much of the list the old records or the page's JSON-LD vouch for."""
    features = draft.features
    kept = features.get("known" if len(alignment.choices) == 1 else "kept_records", 0.0)
    return max(features.get("recall", 0.0) * kept, features.get("in_jsonld", 0.0))


def _confidence_features(
    share: float, found: float, draft: Draft, alignment: Alignment, weights: Mapping[str, float]
) -> Features:
    """`found` is the probability mass of this extraction and all its rivals."""
    bounded = min(max(share, NEGLIGIBLE), 1 - NEGLIGIBLE)
    near = [choice.features.get("near", 0.0) for choice in alignment.choices.values()]
    return {
        "bias": 1.0,
        "log_share": log(bounded),
        "log_rest": log(1 - bounded),
        "log_rivals": log(max(0.01, 1 - share / max(found, share, NEGLIGIBLE))),
        "several_fields": float(bool(draft.features) and len(alignment.choices) > 1),
        # The right place does not make up for values of another sort.
        "unlike": max(0.0, USUAL_LIKENESS - draft.features.get("like", 1.0)) * 10,
        "flaws": _size_of_flaws(draft, weights) * (1 - _confirmed_share(draft, alignment)),
        "one_record": float(not draft.features),
        "recall": draft.features.get("recall", sum(near) / len(near)),
    }
