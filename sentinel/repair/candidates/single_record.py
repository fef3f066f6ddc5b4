"""The places on a one-record page from which a field could take its value."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sentinel.model import Field
from sentinel.repair.candidates.item_sets import NEVER_ITEMS
from sentinel.repair.candidates.substrings import parts_of
from sentinel.repair.features.field_features import label_likeness
from sentinel.repair.inputs.target import TargetField
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage

NODES_A_FIELD = 42
"""This many are taken by their values, and as many again by their context."""
PLAUSIBLE = 0.15
"""The context of a node that is less alike is not worth reading."""


def single_locations(page: ScoredPage, field: TargetField) -> list[FieldLocation]:
    """The field's locations. Those at a node get a selector only once they are chosen."""
    root, like = [page.index.tree.root], page.measure(field)
    rules = Field().with_rules_of(field.spec)
    locations = [replace(page.run(field.spec, root), kept=True), *_at_nodes(page, field, rules)]
    if not field.is_link:
        labels = {field.context.label if field.context else "", field.name}
        found = (
            page.run(replace(rules, label=label.strip()), root)
            for label in dict.fromkeys(page.index.labels_in(root[0], labels))
        )
        locations += [location for location in found if location.nodes[0] < 0]
    locations = [location for location in locations if location.values.any()]
    if locations and not field.is_link:
        best = max(locations, key=lambda at: like[at.nodes[0]] if at.nodes[0] >= 0 else 0)
        locations += parts_of(page, field, locations, best)
    if field.jsonld_path and page.jsonld_values(field):
        stated = page.run(replace(rules, jsonld=field.jsonld_path), root)
        shown = any(page.in_jsonld(field, location.values).any() for location in locations)
        locations += [stated] if stated.values.any() and not shown else []
    return locations


def _at_nodes(page: ScoredPage, field: TargetField, rules: Field) -> Iterator[FieldLocation]:
    """The likeliest nodes. Of nested ones with one text, the `h1` or else the innermost."""
    nodes, like = page.index.nodes, page.measure(field)
    with_context = like + _context_scores(page, field, like > PLAUSIBLE)
    chosen = [np.argsort(-each, kind="stable")[:NODES_A_FIELD] for each in (like, with_context)]
    attributes = [*page.attributes_for(field), *page.holding_attributes(field)]
    chosen += [np.flatnonzero(page.measure_of(field, attr) == 1) for attr in attributes[1:]]
    for attr in attributes:
        innermost: dict[tuple[int, int], int] = {}
        values = page.values(attr)
        for i in np.unique(np.concatenate(chosen)).tolist():
            if values[i] and (attr or nodes[i].tag not in NEVER_ITEMS):
                same_text = innermost.get((nodes[i].start, values[i]))
                if same_text is None or nodes[same_text].tag != "h1":
                    innermost[nodes[i].start, values[i]] = i
        for i in innermost.values():
            yield FieldLocation(replace(rules, attr=attr), np.array([i]), values[[i]])


def _context_scores(page: ScoredPage, field: TargetField, plausible: np.ndarray) -> np.ndarray:
    """A rough score for each node's label, names and agreement with JSON-LD."""
    index, old = page.index, field.context
    hints = np.zeros(len(index.nodes))
    indexes = np.flatnonzero(plausible)
    hints[indexes] = page.in_jsonld(field, page.values(field.spec.attr)[indexes])
    for i in indexes.tolist():
        node = index.nodes[i]
        label = next(iter(index.texts_before(node, 1)), "")
        words = index.words_around(node, 1)
        hints[i] += any(word in label[:40] or word in words for word in field.name_words) / 2
        if old:
            hints[i] += label_likeness(old.label, label) + (node.tag == old.tag == "h1")
            hints[i] += len(words & old.words) / (len(old.words) + 1) / 2
    return hints
