"""Gives each field one location in a set of items, by beam search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import exp, log

import numpy as np

from sentinel.repair.features.field_features import location_features, presence_features
from sentinel.repair.features.record_features import join_records, record_features
from sentinel.repair.features.weights import Features, Weights, score
from sentinel.repair.inputs.target import Target, TargetField
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage

ALIGNMENTS, CHOICES = 12, 8
"""The width of the beam, and how many locations of a field it tries."""
RULED_OUT = 40.0
"""Far more than any feature can make up for."""
SAME_NODE_COST, OVERLAP_COST = 8.0, 3.0
"""Two fields seldom have one value, or lie in each other where they did not before."""
LINK_ON_TEXT, LINK_STILL_ON_TEXT = 3.0, 2.0
"""A link most likely lies on another field, if nothing is known of them or it did before."""


@dataclass(frozen=True)
class Choice:
    """One location for one field."""

    location: FieldLocation
    features: Features


@dataclass(frozen=True)
class Alignment:
    """One choice for each field."""

    choices: Mapping[str, Choice]
    probability: float
    """That each field has the right location, if the items are right."""

    @property
    def complete(self) -> bool:
        return all(choice.location.values.any() for choice in self.choices.values())


def choices_for(
    page: ScoredPage, locations: Mapping[str, list[FieldLocation]], size: int
) -> dict[str, list[Choice]]:
    """Each field's locations with their features, and last its absence."""
    join = join_records(page, locations)
    choices: dict[str, list[Choice]] = {}
    for name, field in page.target.fields.items():
        usable = [at for at in locations[name] if at.values.any() and _honours_pin(page, field, at)]
        choices[name] = []
        for location, other in zip(usable, page.like_other_columns(usable), strict=True):
            features = location_features(page, field, location, other)
            features |= record_features(page, field, location, join, features.get("same_label", 0))
            # A former price fits the old values best of all, so no weight could rule it out.
            withdrawn = features.get("strike_change") and page.struck(location).any()
            if field.pinned or not withdrawn:
                choices[name].append(Choice(location, features))
        absent = FieldLocation(field.spec, np.full(size, -1), np.zeros(size, np.intp))
        alone = len(choices[name]) == 1
        choices[name].append(Choice(absent, presence_features(field, alone=alone)))
    return {
        name: [
            replace(choice, features=choice.features | _label_features(name, choice, choices))
            for choice in own
        ]
        for name, own in choices.items()
    }


def _label_features(name: str, choice: Choice, choices: Mapping[str, list[Choice]]) -> Features:
    """A redesign rewords many labels. Where only one is new, its column is more likely another."""
    if not choice.features.get("other_label"):
        return {}
    kept = [
        any(each.features.get("same_label") == 1 for each in others)
        for other, others in choices.items()
        if other != name
    ]
    return {"only_new_label": sum(kept) / max(2, len(kept))}


def _honours_pin(page: ScoredPage, field: TargetField, location: FieldLocation) -> bool:
    if field.pinned is None:
        return True
    at_pin = (
        field.pinned_node is None or page.pinned(field)[location.nodes[location.nodes >= 0]].any()
    )
    return bool(at_pin) and field.is_pinned_among(page.table.texts[v] for v in location.values)


def field_table(target: Target, name: str) -> str:
    """The table of weights that judges a field's locations."""
    return "single" if target.one_record else "link" if target.fields[name].is_link else "field"


def presence_table(table: str) -> str:
    """The table that judges whether a field is there, for the one that judges its locations."""
    return "single_presence" if table == "single" else "presence"


def _log_chances(
    target: Target, name: str, choices: Sequence[Choice], weights: Weights
) -> list[tuple[float, Choice]]:
    """Likeliest first. The locations share the chance that the field is there at all."""
    *found, absent = choices
    if not found:
        return [(0.0, absent)]
    table = field_table(target, name)
    scores = [score(choice.features, weights[table]) for choice in found]
    best = found[int(np.argmax(scores))]
    odds = score(best.features | absent.features, weights[presence_table(table)])
    missing = -RULED_OUT if target.fields[name].pinned else -odds
    scored = [*zip(scores, found, strict=True), (_log_sum(scores) + missing, absent)]
    return sorted(scored, key=lambda pair: -pair[0])


def align(
    page: ScoredPage, options: Mapping[str, list[Choice]], weights: Weights
) -> list[Alignment]:
    """The likeliest ways to give each field a location, such that fields do not share a value."""
    beam: list[tuple[float, dict[str, Choice]]] = [(0.0, {})]
    retained = 1.0
    for name, choices in options.items():
        scored = _log_chances(page.target, name, choices, weights)
        grown = [
            (total + own - _clash(page, name, choice, chosen), {**chosen, name: choice})
            for total, chosen in beam
            for own, choice in scored[:CHOICES]
        ]
        grown.sort(key=lambda pair: -pair[0])
        beam = grown[:ALIGNMENTS]
        retained *= exp(_log_sum([t for t, _ in beam]) - _log_sum([t for t, _ in grown]))
    whole = _log_sum([total for total, _ in beam])
    return [Alignment(chosen, retained * exp(total - whole)) for total, chosen in beam]


def _log_sum(scores: list[float]) -> float:
    top = max(scores)
    return top + log(sum(exp(each - top) for each in scores))


def _clash(page: ScoredPage, name: str, choice: Choice, chosen: Mapping[str, Choice]) -> float:
    """What a choice costs beside those made for other fields, judged on one item."""
    target, nodes = page.target, page.index.nodes
    location, cost = choice.location, 0.0
    row = (
        int(np.argmax(location.nodes >= 0))
        if location.nodes[len(location.nodes) // 2] < 0
        else len(location.nodes) // 2
    )
    for other_name, other in chosen.items():
        if location.nodes[row] < 0 or other.location.nodes[row] < 0:
            continue
        mine, theirs = nodes[location.nodes[row]], nodes[other.location.nodes[row]]
        overlap = mine.contains(theirs) or theirs.contains(mine)
        were_nested = frozenset((name, other_name)) in target.nested
        if location.spec.attr != other.location.spec.attr:
            unseen = not (target.fields[name].values and target.fields[other_name].values)
            still = were_nested or target.old_list is None
            cost -= overlap * (LINK_ON_TEXT if unseen else LINK_STILL_ON_TEXT * still)
        elif overlap and not were_nested:
            if location.values[row] == other.location.values[row]:
                cost += SAME_NODE_COST
            elif not (location.spec.regex and other.location.spec.regex):
                cost += OVERLAP_COST
    return cost
