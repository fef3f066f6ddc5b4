"""The places on a one-record page from which a field could take its value."""

from dataclasses import replace

import numpy as np

from sentinel.repair.candidates.substrings import parts_of
from sentinel.repair.features.field_features import label_likeness
from sentinel.repair.inputs.scored_page import FieldLocation, ScoredPage
from sentinel.repair.inputs.target import TargetField

BY_VALUE, BY_SETTING = 14, 14


def single_slots(reading: ScoredPage, known: TargetField) -> list[FieldLocation]:
    """A slot at a node has no selector yet: only the chosen one is worth writing."""
    view, root = reading.view, [reading.view.tree.root]
    slots = [replace(reading.run(known.spec, root), kept=True)]
    like = reading.measure(known)
    hints = like + _hints(reading, known, like > 0.15)
    chosen = [*np.argsort(-like, kind="stable")[: 3 * BY_VALUE]]
    chosen += [*np.argsort(-hints, kind="stable")[: 3 * BY_SETTING]]
    attributes = [*reading.attributes_for(known), *reading.holding_attributes(known)]
    bare = replace(known.spec, css=None, label=None, column=None, jsonld=None, regex=None)
    bare = replace(bare, after=None, above=None)
    holding = [np.flatnonzero(reading.measure_of(known, attr) == 1) for attr in attributes[1:]]
    for attr in attributes:
        innermost: dict[tuple[int, int], int] = {}
        values = reading.values(attr)
        for index in np.unique(np.concatenate([chosen, *holding])).tolist():
            node = view.nodes[index]
            if values[index] and (attr or node.tag not in ("title", "head", "html", "body")):
                same_text = innermost.get((node.start, values[index]))
                if same_text is None or view.nodes[same_text].tag != "h1":
                    innermost[node.start, values[index]] = index
        slots += [
            FieldLocation(replace(bare, attr=attr), np.array([index]), values[[index]])
            for index in innermost.values()
        ]
    if not known.is_link:
        labels = {known.setting.label if known.setting else "", known.name}
        found = (
            reading.run(replace(bare, attr=None, label=label.strip()), root)
            for label in dict.fromkeys(view.labels_in(root[0], labels))
        )
        slots += [slot for slot in found if slot.nodes[0] < 0]
    slots = [slot for slot in slots if slot.values.any()]
    if slots and not known.is_link:
        best = max(slots, key=lambda slot: like[slot.nodes[0]] if slot.nodes[0] >= 0 else 0)
        slots += parts_of(reading, known, slots, best)
    if known.witness_path and reading.statements(known):
        stated = reading.run(replace(bare, attr=None, jsonld=known.witness_path), root)
        shown = any(reading.witnessed(known, slot.values).any() for slot in slots)
        slots += [stated] if stated.values.any() and not shown else []
    return slots


def _hints(reading: ScoredPage, known: TargetField, plausible: np.ndarray) -> np.ndarray:
    """A rough score for each node's label, names and witnesses."""
    view, old = reading.view, known.setting
    hints = np.zeros(len(view.nodes))
    indexes = np.flatnonzero(plausible)
    hints[indexes] = reading.witnessed(known, reading.values(known.spec.attr)[indexes])
    for index in indexes.tolist():
        node = view.nodes[index]
        label = next(iter(view.texts_before(node, 1)), "")
        words = view.words_around(node, 1)
        hints[index] += any(word in label[:40] or word in words for word in known.name_words) / 2
        if old:
            hints[index] += label_likeness(old.label, label) + (node.tag == old.tag == "h1")
            hints[index] += len(words & old.words) / (len(old.words) + 1) / 2
    return hints
