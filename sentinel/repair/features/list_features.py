"""Evidence that a set of items, with its fields, is the whole list and nothing else."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from math import log
from statistics import fmean

import numpy as np

from sentinel.extract.tree import Node
from sentinel.repair.features.field_features import label_likeness, value_evidence, word_likeness
from sentinel.repair.features.weights import Features
from sentinel.repair.inputs.page_index import HEADINGS, Flags, Indexes
from sentinel.repair.inputs.scored_page import FieldLocation, ScoredPage
from sentinel.repair.inputs.target import gaps_between, outline, wholeness
from sentinel.repair.similarity.strings import NEAR, R_LIKE
from sentinel.sampling import evenly

SURE_MATCH = 0.8
NOTICEABLE = 0.1
"""The share of records from which two extractions stop counting as the same."""
LISTS = frozenset({"ul", "ol", "tbody", "table", "dl"})


class ListFeatures:
    def __init__(self, reading: ScoredPage) -> None:
        self.reading, self.view, self.memory = reading, reading.view, reading.memory
        self.anchor = self.memory.anchor
        self.like = reading.measure(self.anchor)
        self.on_page = self._old_values_among(np.arange(1, len(reading.table.texts)))

    def evidence(
        self, items: Indexes, slots: Mapping[str, FieldLocation], placed: Mapping[str, Features]
    ) -> Features:
        """`placed` is the evidence on which each field got its slot."""
        evidence = self._values(slots)
        if len(slots) > 1:
            settings = [placed.get(name, {}) for name in slots]
            evidence["same_labels"] = fmean(each.get("same_label", 0.0) for each in settings)
            evidence["named"] = fmean(each.get("named", 0.0) for each in settings)
        evidence["bias"] = 1.0
        evidence["many_fields"] = log(len(slots))
        evidence["cut"] = float(len(slots) == 1 and bool(slots[self.anchor.name].spec.regex))
        anchor = slots[self.anchor.name]
        nodes = np.where(anchor.nodes >= 0, anchor.nodes, items)
        if traces := self.reading.traces:
            whole = self.reading.values_at(nodes, anchor.spec.attr)
            evidence["words_missed"] = traces.share_missed(whole)
            evidence["any_words_missed"] = min(1.0, evidence["words_missed"] / NOTICEABLE)
            evidence["loose"] = traces.looseness(whole)
            evidence["kin_missed"] = self._kin_missed(nodes)
        return (
            evidence
            | self._count(len(items))
            | self._recall(anchor.values)
            | self._witness(anchor.values)
            | self._extent(items, nodes)
            | self._surroundings(items, nodes)
        )

    def _values(self, slots: Mapping[str, FieldLocation]) -> Features:
        fields = self.memory.fields
        judged = [name for name in slots if fields[name].values] or [self.anchor.name]
        columns = {
            name: value_evidence(self.reading, fields[name], slots[name]) or {"emptier": 1.0}
            for name in judged
        }
        # A redesign changes the form of links far more often than that of texts.
        links = [columns[name] for name in judged if fields[name].is_link]
        texts = [columns[name] for name in judged if not fields[name].is_link] or links
        names = dict.fromkeys(name for column in texts for name in column)
        evidence = {name: fmean(column.get(name, 0.0) for column in texts) for name in names}
        if links and texts is not links:
            evidence["links_like"] = fmean(column.get("like", 0.0) - 0.5 for column in links)
            evidence["links_repeat"] = max(column.get("repetitive", 0.0) for column in links)
        emptiest = max(column.get("emptier", 0.0) for column in columns.values())
        keys = self.reading.table.key_numbers
        rows = Counter(zip(*(keys[slot.values].tolist() for slot in slots.values()), strict=True))
        twice = sum(count for count in rows.values() if count > 1) / rows.total()
        return evidence | {
            "weakest_field": min(column.get("like", 0.0) for column in texts),
            "emptiest_field": emptiest,
            "has_holes": min(1.0, emptiest / NOTICEABLE),
            "doubled": float(
                twice > 0.9
                and (len(rows) > 1 or self.memory.count is None)
                and self.anchor.distinct > 0.7
            ),
        }

    def _count(self, size: int) -> Features:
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

    def _recall(self, values: Indexes) -> Features:
        measures = self.reading.table.measures[self.anchor.name][values]
        held, wanted = self._old_values_among(values), max(1, len(self.anchor.keys))
        matched = np.maximum(measures[:, NEAR], measures[:, R_LIKE]) >= SURE_MATCH
        recall = min(1.0, held / wanted)
        keys = (self.reading.table.keys[value] for value in values.tolist())
        return {
            # The old page showed these values twice, so this may be what was the other place.
            "echo": fmean(key in self._echoed for key in keys) * (1 - recall) ** 0.5,
            "recall": recall,
            # Old values that are on the page, yet not in this list.
            "passed_over": max(0.0, self.on_page - held) / (self.on_page + 2),
            "strangers": recall**2 * float(1 - matched.mean()) ** 0.5,
            # A list that has only lost records, and many, is more likely an excerpt.
            "excerpt": float(matched.mean()) ** 2 * (1 - recall) if self.memory.count else 0.0,
            "r_like_total": min(1.0, float(measures[:, R_LIKE].sum()) / wanted),
        }

    @cached_property
    def _echoed(self) -> frozenset[str]:
        model = self.reading.table.models.get(self.anchor.name)
        return self.anchor.keys & model.elsewhere.keys if model else frozenset()

    def _witness(self, values: Indexes) -> Features:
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

    def _extent(self, items: Indexes, nodes: Indexes) -> Features:
        """Whether the set stops short of the list, or runs over into other things."""
        view = self.view
        roles, counts = np.unique(view.role[items], return_counts=True)
        inside = view.inside(items)
        outside = ~inside & ~view.hidden & (self.like > 0)
        alike = _shares(view.role, nodes) & (self.like > 0)
        twins = outside & alike
        unread = max(0, int((alike & inside).sum()) - len(nodes))
        siblings = _shares(view.parent, items) & _shares(view.path, items)
        siblings &= ~inside & (view.length > 0)
        # A second copy of the list is not a part of it that was missed.
        keys, values = self.reading.table.key_numbers, self.reading.values(self.anchor.spec.attr)
        usual = float(np.median(self.like[nodes]))
        own = set(keys[values[nodes]].tolist())
        twins[twins] = [key not in own for key in keys[values[twins]].tolist()]
        missed = float(np.clip((self.like[twins] - usual + 0.2) / 0.2, 0, 1).sum())
        gaps = gaps_between([view.nodes[index] for index in items])
        groups = self._groups(items)
        means = [float(self.like[nodes[group]].mean()) for group in groups]
        lengths = np.log(view.length[nodes] + 1.0)
        return {
            "mixed": float(1 - counts.max() / len(items)),
            "mixed_paths": float(len(set(view.path[items].tolist())) > self.memory.paths),
            "roles": max(0.0, log(len(roles) / self.memory.roles)),
            "twins_missed": (missed / (missed + len(items))) ** 0.5,
            "some_twins_missed": min(1.0, missed / (missed + len(items)) / NOTICEABLE),
            "twins_inside": unread / (unread + len(nodes)),
            "siblings_missed": float(siblings.sum() / (siblings.sum() + len(items))) ** 0.5,
            "gaps": max(0.0, gaps - self.memory.gaps),
            "fewer_gaps": max(0.0, self.memory.gaps - gaps),
            "nested": float((view.stop[items[:-1]] > items[1:]).any()),
            "split": float(len(groups) > 1),
            "weak_group": max(0.0, float(self.like[nodes].mean()) - min(means)),
            "weakest_item": max(0.0, usual - float(self.like[nodes].min())),
            "uneven": min(1.5, float(lengths.std())),
            "label_items": fmean(view.nodes[i].text.endswith(":") for i in nodes) ** 0.5,
        }

    def _kin_missed(self, nodes: Indexes) -> float:
        """Examples cannot tell whether a list runs over several columns, but likeness can."""
        view = self.view
        first, last = view.nodes[nodes[0]], view.nodes[nodes[-1]]
        around = next((node for node in first.ancestors() if node.contains(last)), first)
        kin = _shares(view.path, nodes) & ~view.inside(nodes) & ~view.hidden
        likes = self.like[around.index : around.stop][kin[around.index : around.stop]]
        missed = np.count_nonzero(likes > np.median(self.like[nodes]) - 0.05)
        return min(1.0, 4 * missed / (missed + len(nodes)))

    def _groups(self, items: Indexes) -> list[Indexes]:
        """Runs of items with no other text between them."""
        view = self.view
        apart = view.start[items[1:]] - view.start[items[:-1]] - view.length[items[:-1]] > 2
        breaks = np.flatnonzero(apart) + 1
        return np.split(np.arange(len(items)), breaks if 2 * len(breaks) < len(items) else [])

    def _surroundings(self, items: Indexes, nodes: Indexes) -> Features:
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
            offset = view.offset_of(sample[0])
            evidence["before_title"] = float(offset < 0)
            evidence["far_from_title"] = log(1 + max(0, offset) / 2000)
            evidence["long_items"] = log(1 + float(view.length[nodes].mean()) / 200)
            evidence["with_digits"] = fmean(any(map(str.isdigit, n.text[:40])) for n in sample)
            evidence["linked"] = float(view.linked[nodes].mean())
            return evidence
        evidence |= self._position(sample[0])
        headings = view.headings_before(sample[0], 1)
        evidence["other_heading"] = float(bool(headings) and headings[0] in memory.other_headings)
        names = [word_likeness(view, memory.items.words, view.words_around(n, 4)) for n in sample]
        evidence["same_names"] = fmean(names) ** 0.5
        own = evidence["same_heading"] + evidence["same_lead_in"] + evidence["same_names"]
        evidence["emptied_list"] = max(0.0, self._emptied_list - own)
        evidence["old_decoy"] = fmean(outline(node) in memory.decoys for node in sample)
        wraps = [
            n.tag for n in (sample[0], *islice(sample[0].ancestors(), 3)) if n.end == sample[0].end
        ]
        evidence["same_tag"] = float(memory.items.tag in wraps)
        if old := self.anchor.setting:
            evidence["link_change"] = abs(old.linked - float(view.linked[nodes].mean()))
            is_heading = fmean(view.nodes[index].tag in HEADINGS for index in nodes)
            evidence["headings"] = 0.0 if old.tag in HEADINGS else is_heading
        return evidence

    def _position(self, first: Node) -> Features:
        """Whether the text that led up to the old items leads up to this node."""
        memory = self.memory
        headings, texts = self.view.headings_before(first, 2), self.view.texts_before(first, 4)
        return {
            "same_heading": _best_likeness(
                [*memory.headings[:1], *memory.lead_in[:1]], headings[:1]
            ),
            "same_lead_in": _best_likeness([*memory.headings[:1], *memory.lead_in], texts),
            "same_section": _best_likeness(memory.headings, headings),
        }

    @cached_property
    def _emptied_list(self) -> float:
        """How well some container with nothing in it matches the old list's position."""
        view, old = self.view, self.memory.items
        assert old is not None
        best = 0.0
        for index in np.flatnonzero(view.length == 0).tolist():
            node = view.nodes[index]
            named = not node.children and not old.words.isdisjoint(view.words[index])
            if node.tag in LISTS or (node.tag == "div" and named):
                position = self._position(node)
                names = word_likeness(view, old.words, view.words_around(node, 3)) ** 0.5
                best = max(best, position["same_heading"] + position["same_lead_in"] + names)
        return best


def _shares(numbers: Indexes, members: Indexes) -> Flags:
    """Which nodes have the number of one of the members."""
    wanted = np.zeros(len(numbers), bool)
    wanted[numbers[members]] = True
    return wanted[numbers]


def _best_likeness(old: Sequence[str], new: Sequence[str]) -> float:
    return max((label_likeness(a, b) for a in old if len(a) > 1 for b in new), default=0.0)
