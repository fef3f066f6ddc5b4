"""Evidence that a set of items, with its fields, is the whole list and nothing else."""

from collections.abc import Mapping
from math import log
from statistics import fmean

import numpy as np

from sentinel.repair.field_evidence import label_likeness, value_evidence, word_likeness
from sentinel.repair.likeness import NEAR, R_LIKE
from sentinel.repair.memory import outline, wholeness
from sentinel.repair.reading import Reading, Slot
from sentinel.repair.view import HEADINGS, Indexes
from sentinel.repair.weights import Evidence
from sentinel.sampling import evenly

SURE_MATCH = 0.8


class SetJudge:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.view, self.memory = reading, reading.view, reading.memory
        self.anchor = self.memory.anchor
        self.like = reading.measure(self.anchor)
        self.paths = np.array([node.path for node in self.view.nodes], np.intp)
        self.on_page = self._old_values_among(np.arange(1, len(reading.table.texts)))

    def evidence(self, items: Indexes, slots: Mapping[str, Slot]) -> Evidence:
        columns = [
            value_evidence(self.reading, self.memory.fields[name], slot) or {"emptier": 1.0}
            for name, slot in slots.items()
            if self.memory.fields[name].values or len(slots) == 1
        ] or [value_evidence(self.reading, self.anchor, slots[self.anchor.name])]
        names = dict.fromkeys(name for column in columns for name in column)
        evidence = {name: fmean(column.get(name, 0.0) for column in columns) for name in names}
        evidence["weakest_field"] = min(column.get("like", 0.0) for column in columns)
        evidence["emptiest_field"] = max(column.get("emptier", 0.0) for column in columns)
        evidence["bias"] = 1.0
        evidence["many_fields"] = log(len(slots))
        evidence["cut"] = float(len(slots) == 1 and bool(slots[self.anchor.name].spec.regex))
        anchor = slots[self.anchor.name]
        nodes = np.where(anchor.nodes >= 0, anchor.nodes, items)
        return (
            evidence
            | self._count(len(items))
            | self._recall(anchor.values)
            | self._witness(anchor.values)
            | self._extent(items, nodes)
            | self._surroundings(items, nodes)
        )

    def _count(self, size: int) -> Evidence:
        evidence = {"size": log(min(size, 50)), "alone": float(size == 1), "pair": float(size == 2)}
        if count := self.memory.count:
            ratio = log(size / count)
            evidence["more"], evidence["fewer"] = log(1 + max(0, ratio)), log(1 + max(0, -ratio))
            evidence["same_count"] = float(size == count) * min(1.0, log(count) / 2.5)
        return evidence

    def _old_values_among(self, values: Indexes) -> float:
        """How many of the anchor's old values the strings match, exactly or nearly."""
        table = self.reading.table
        measures = table.measures[self.anchor.name][values]
        close = values[np.maximum(measures[:, NEAR], measures[:, R_LIKE]) >= SURE_MATCH]
        return len({table.old_value_nearest(self.anchor.name, value) for value in close.tolist()})

    def _recall(self, values: Indexes) -> Evidence:
        measures = self.reading.table.measures[self.anchor.name][values]
        held, wanted = self._old_values_among(values), max(1, len(self.anchor.keys))
        matched = np.maximum(measures[:, NEAR], measures[:, R_LIKE]) >= SURE_MATCH
        recall = min(1.0, held / wanted)
        return {
            "recall": recall,
            # Old values that are on the page, yet not in this list.
            "passed_over": max(0.0, self.on_page - held) / (self.on_page + 2),
            "strangers": recall**2 * float(1 - matched.mean()) ** 0.5,
            "r_like_total": min(1.0, float(measures[:, R_LIKE].sum()) / wanted),
        }

    def _witness(self, values: Indexes) -> Evidence:
        statements = self.reading.statements(self.anchor)
        if not statements:
            return {}
        sample = np.array(evenly(values.tolist(), 30))
        share = float(self.reading.witnessed(self.anchor, sample).mean())
        fit = min(len(values), len(statements)) / max(len(values), len(statements))
        return {
            "witnessed": share * fit,
            "witnessed_in_full": float(share > 0.7 and fit > 0.94),
            "unwitnessed": (1 - share) * (1.0 if self.anchor.witness_path else 0.5),
        }

    def _extent(self, items: Indexes, nodes: Indexes) -> Evidence:
        """Whether the set stops short of the list, or runs over into other things."""
        view = self.view
        roles, counts = np.unique(view.role[items], return_counts=True)
        outside = ~view.inside(items) & ~view.hidden & (self.like > 0)
        twins = outside & np.isin(view.role, view.role[nodes])
        siblings = np.isin(view.parent, view.parent[items]) & np.isin(self.paths, self.paths[items])
        siblings &= ~view.inside(items) & (view.length > 0)
        usual = float(np.median(self.like[nodes]))
        missed = float(np.clip((self.like[twins] - usual + 0.2) / 0.2, 0, 1).sum())
        first, last = items[0], items[-1]
        span = view.start[last] + view.length[last] - view.start[first]
        groups = self._groups(items)
        means = [float(self.like[nodes[group]].mean()) for group in groups]
        lengths = np.log(view.length[nodes] + 1.0)
        return {
            "mixed": float(1 - counts.max() / len(items)),
            "mixed_paths": float(len(set(self.paths[items].tolist())) > 1),
            "roles": log(len(roles)),
            "twins_missed": (missed / (missed + len(items))) ** 0.5,
            "siblings_missed": float(siblings.sum() / (siblings.sum() + len(items))) ** 0.5,
            "gaps": max(0.0, 1 - float(view.length[items].sum()) / max(1, int(span))),
            "nested": float((view.stop[items[:-1]] > items[1:]).any()),
            "split": float(len(groups) > 1),
            "weak_group": max(0.0, float(self.like[nodes].mean()) - min(means)),
            "weakest_item": max(0.0, usual - float(self.like[nodes].min())),
            "uneven": min(1.5, float(lengths.std())),
            "label_items": fmean(view.nodes[i].text.endswith(":") for i in nodes) ** 0.5,
        }

    def _groups(self, items: Indexes) -> list[Indexes]:
        """Runs of items with no other text between them."""
        view = self.view
        apart = view.start[items[1:]] - view.start[items[:-1]] - view.length[items[:-1]] > 2
        breaks = np.flatnonzero(apart) + 1
        return np.split(np.arange(len(items)), breaks if 2 * len(breaks) < len(items) else [])

    def _surroundings(self, items: Indexes, nodes: Indexes) -> Evidence:
        view, memory = self.view, self.memory
        sample = [view.nodes[index] for index in evenly(items.tolist(), 5)]
        whole = wholeness([view.nodes[index] for index in nodes])
        evidence = {
            "hidden": float(view.hidden[nodes].mean()),
            "margin": max(0.0, float(view.margin[items].mean()) - memory.margin),
            "list_markup": fmean(node.tag in ("li", "tr", "dd", "article") for node in sample),
            "fragment": max(0.0, memory.wholeness - whole) if len(memory.fields) == 1 else 0.0,
        }
        if memory.items is None:
            covered = float(view.length[items].sum()) / max(1, len(view.tree.text))
            evidence["page_share"] = min(1.0, covered) ** 0.5
            evidence["linked"] = float(view.linked[nodes].mean())
            return evidence
        headings = view.headings_before(sample[0], 2)
        lead_in = [*headings, *view.texts_before(sample[0], 4)]
        likeness = [
            label_likeness(old, new) for old in memory.lead_in for new in lead_in if len(old) > 3
        ]
        evidence["same_lead_in"] = max(likeness, default=0.0)
        evidence["other_heading"] = float(bool(headings) and headings[0] in memory.other_headings)
        names = [word_likeness(view, memory.items.words, view.words_around(n, 4)) for n in sample]
        evidence["same_names"] = fmean(names) ** 0.5
        evidence["old_decoy"] = fmean(outline(node) in memory.decoys for node in sample)
        evidence["same_tag"] = fmean(node.tag == memory.items.tag for node in sample)
        if old := self.anchor.setting:
            evidence["link_change"] = abs(old.linked - float(view.linked[nodes].mean()))
            is_heading = fmean(view.nodes[index].tag in HEADINGS for index in nodes)
            evidence["headings"] = 0.0 if old.tag in HEADINGS else is_heading
        return evidence
