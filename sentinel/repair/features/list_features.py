"""The features of a set of items with its fields. features.toml says what each means."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from math import log
from statistics import fmean

import numpy as np

from sentinel.extract.text import match_key
from sentinel.extract.tree import Node
from sentinel.repair.features.field_features import label_likeness, value_features, word_likeness
from sentinel.repair.features.weights import Features
from sentinel.repair.inputs.context import (
    ListContext,
    gaps_between,
    outermost_of,
    outline,
    shares,
    skipped_share,
    wholeness,
)
from sentinel.repair.inputs.page_index import HEADINGS, LISTS, Flags, Indexes
from sentinel.repair.inputs.target import Mode
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage
from sentinel.repair.similarity.strings import NEAR, R_LIKE, SURE_MATCH
from sentinel.sampling import evenly

ALIKE = 0.2
"""A value is of the list's sort if it is less alike than the usual one by at most this."""
NOTICEABLE = 0.1
"""The share of records from which two extractions stop counting as the same."""


class ListFeatures:
    """Computes the features of many sets on one page."""

    def __init__(self, page: ScoredPage) -> None:
        self.page, self.index, self.target = page, page.index, page.target
        self.main_field = self.target.main_field
        self.old = self.target.old_list or ListContext()
        self.like = page.measure(self.main_field)
        self.on_page = self._old_values_among(np.arange(1, len(page.table.texts)))

    def features(
        self, items: Indexes, locations: Mapping[str, FieldLocation], placed: Mapping[str, Features]
    ) -> Features:
        """All features of a set. `placed` has those by which each field got its location."""
        features = self._values(locations)
        if len(locations) > 1:
            contexts = [placed.get(name, {}) for name in locations]
            features["named"] = fmean(each.get("named", 0.0) for each in contexts)
            features |= self._records(locations, placed)
        features["bias"] = 1.0
        features["many_fields"] = log(len(locations))
        features["cut"] = float(
            len(locations) == 1 and bool(locations[self.main_field.name].spec.regex)
        )
        main_field = locations[self.main_field.name]
        nodes = np.where(main_field.nodes >= 0, main_field.nodes, items)
        if word_overlap := self.page.word_overlap:
            whole = self.page.values_at(nodes, main_field.spec.attr)
            features["words_missed"] = word_overlap.share_missed(whole)
            features["any_words_missed"] = min(1.0, features["words_missed"] / NOTICEABLE)
            features["loose"] = word_overlap.looseness(whole)
            features["kin_missed"] = self._kin_missed(nodes)
        return (
            features
            | self._count(len(items))
            | self._recall(main_field.values)
            | self._jsonld(main_field.values)
            | self._extent(items, nodes)
            | self._surroundings(items, nodes)
        )

    def _records(
        self, locations: Mapping[str, FieldLocation], placed: Mapping[str, Features]
    ) -> Features:
        """What the fields' own features add up to."""
        fields = self.target.fields
        lost = [name for name, location in locations.items() if not location.values.any()]
        texts = [placed[n] for n in locations if n not in lost and not fields[n].is_link] or [{}]
        return {
            "lost_fields": sum(fields[name].fill for name in lost) / len(fields),
            "lost_main_field": float(self.main_field.name in lost),
            "kept_records": min(each.get("kept_values", 0.0) for each in texts),
            "changed_field": max(each.get("changed_values", 0.0) for each in texts),
            "changed_numbers": max(each.get("changed_numbers", 0.0) for each in texts),
            "rescaled": max(each.get("rescaled", 0.0) for each in texts),
        }

    def _values(self, locations: Mapping[str, FieldLocation]) -> Features:
        fields = self.target.fields
        found = [name for name in locations if locations[name].values.any()]
        judged = [name for name in found if fields[name].values] or [self.main_field.name]
        columns = {
            name: value_features(self.page, fields[name], locations[name]) or {"emptier": 1.0}
            for name in judged
        }
        # A redesign changes the form of links far more often than that of texts.
        links = [columns[name] for name in judged if fields[name].is_link]
        texts = [columns[name] for name in judged if not fields[name].is_link] or links
        names = dict.fromkeys(name for column in texts for name in column)
        features = {name: fmean(column.get(name, 0.0) for column in texts) for name in names}
        if main := columns.get(self.main_field.name):
            # A category or a town is also in the page's filters, and that is no flaw.
            features["seen_elsewhere"] = main.get("seen_elsewhere", 0.0)
        if links and texts is not links:
            features["links_repeat"] = max(column.get("repetitive", 0.0) for column in links)
        emptiest = max(column.get("emptier", 0.0) for column in columns.values())
        keys = self.page.table.key_numbers
        rows = Counter(
            zip(*(keys[location.values].tolist() for location in locations.values()), strict=True)
        )
        twice = sum(count for count in rows.values() if count > 1) / rows.total()
        return features | {
            "weakest_field": min(column.get("like", 0.0) for column in texts),
            "emptiest_field": emptiest,
            "has_holes": min(1.0, emptiest / NOTICEABLE),
            "doubled": float(
                twice > 0.9
                and (len(rows) > 1 or self.target.mode is not Mode.BASELINE)
                and self.main_field.distinct > 0.7
            ),
        }

    def _count(self, size: int) -> Features:
        features = {"size": log(min(size, 50)), "alone": float(size == 1), "pair": float(size == 2)}
        if count := self.target.count:
            features["fewer"] = log(1 + max(0, -log(size / count)))
            features["same_count"] = float(size == count) * min(1.0, log(count) / 2.5)
        return features

    def _old_values_among(self, values: Indexes) -> float:
        """How many of the main field's old values the strings match, exactly or nearly."""
        table = self.page.table
        measures = table.measures[self.main_field.name][values]
        close = values[np.maximum(measures[:, NEAR], measures[:, R_LIKE]) >= SURE_MATCH]
        return len(
            {table.old_value_nearest(self.main_field.name, value) for value in close.tolist()}
        )

    def _recall(self, values: Indexes) -> Features:
        measures = self.page.table.measures[self.main_field.name][values]
        held, wanted = self._old_values_among(values), max(1, len(self.main_field.keys))
        matched = np.maximum(measures[:, NEAR], measures[:, R_LIKE]) >= SURE_MATCH
        recall = min(1.0, held / wanted)
        keys = (self.page.table.keys[value] for value in values.tolist())
        return {
            # The old page showed these values twice, so this may be what was the other place.
            "echo": fmean(key in self._echoed for key in keys) * min(1.0, 3 * (1 - recall)),
            "recall": recall,
            # Old values that are on the page, yet not in this list.
            "passed_over": max(0.0, self.on_page - held) / (self.on_page + 2),
            "strangers": recall**2 * float(1 - matched.mean()) ** 0.5,
            # A list that has only lost records, and many, is more likely an excerpt.
            "excerpt": float(matched.mean()) ** 2 * (1 - recall) if self.target.count else 0.0,
            "r_like_total": min(1.0, float(measures[:, R_LIKE].sum()) / wanted),
        }

    @cached_property
    def _echoed(self) -> frozenset[str]:
        model = self.page.table.models.get(self.main_field.name)
        return self.main_field.keys & model.background_text.keys if model else frozenset()

    def _jsonld(self, values: Indexes) -> Features:
        jsonld_values = self.page.jsonld_values(self.main_field)
        if not jsonld_values:
            return {}
        sample = np.array(evenly(values.tolist(), 30))
        share = float(self.page.in_jsonld(self.main_field, sample).mean())
        fit = min(len(values), len(jsonld_values)) / max(len(values), len(jsonld_values))
        return {
            "in_jsonld": share * fit,
            "all_in_jsonld": float(share > 0.7 and fit > 0.94),
            "not_in_jsonld": (1 - share) * (1.0 if self.main_field.jsonld_path else 0.5),
        }

    def _extent(self, items: Indexes, nodes: Indexes) -> Features:
        """Features of a set that stops short of the list, or runs over into other things."""
        index = self.index
        roles, counts = np.unique(index.role[items], return_counts=True)
        inside = index.inside(items)
        outside = ~inside & ~index.hidden & (self.like > 0) & ~self._unwanted(items)
        alike = shares(index.role, nodes) & (self.like > 0)
        twins = outside & alike
        # Other fields may have the main field's role, but not its parent's too.
        same_place = alike & inside & shares(index.role[index.parent], nodes)
        usual = float(np.median(self.like[nodes]))
        unread = max(0, int((same_place & (self.like > usual - ALIKE)).sum()) - len(nodes))
        # A second copy of the list is not a part of it that was missed.
        keys, values = self.page.table.key_numbers, self.page.values(self.main_field.spec.attr)
        own = set(keys[values[nodes]].tolist())
        twins[twins] = [key not in own for key in keys[values[twins]].tolist()]
        missed = float(np.clip((self.like[twins] - usual + ALIKE) / ALIKE, 0, 1).sum())
        missed = max(0.0, missed / (missed + len(items)) - self.old.skipped)
        gaps = gaps_between([index.nodes[i] for i in items])
        groups = self._groups(items)
        means = [float(self.like[nodes[group]].mean()) for group in groups]
        lengths = np.log(index.length[nodes] + 1.0)
        return {
            "mixed": float(1 - counts.max() / len(items)),
            "mixed_paths": float(len(set(index.path[items].tolist())) > self.old.paths),
            "roles": max(0.0, log(len(roles) / self.old.roles)),
            "twins_missed": missed**0.5,
            "some_twins_missed": min(1.0, missed / NOTICEABLE),
            "twins_inside": unread / (unread + len(nodes)),
            "siblings_missed": max(0.0, skipped_share(index, items) - self.old.skipped) ** 0.5,
            "gaps": max(0.0, gaps - self.old.gaps),
            "fewer_gaps": max(0.0, self.old.gaps - gaps),
            "nested": float((index.stop[items[:-1]] > items[1:]).any()),
            "split": float(len(groups) > 1),
            "weak_group": max(0.0, float(self.like[nodes].mean()) - min(means)),
            "weakest_item": max(0.0, usual - float(self.like[nodes].min())),
            "uneven": min(1.5, float(lengths.std())),
            "label_items": fmean(index.nodes[i].text.endswith(":") for i in nodes) ** 0.5,
        }

    def _unwanted(self, items: Indexes) -> Flags:
        """What the old wrapper left out too: other sections, and entries that fail its filters."""
        index, filters = self.index, self.old.filters
        if not filters.parts:
            return self.other_sections
        entries = np.flatnonzero(shares(index.path, outermost_of(index, items)))
        return self.other_sections | index.inside(entries[~filters.passing(index, entries)])

    @cached_property
    def other_sections(self) -> Flags:
        """What is under a heading that stood over something else, and not under the list's own."""
        flags = np.zeros(len(self.index.nodes), bool)
        for heading in self.old.other_headings & self.index.heading_keys if self._sections else ():
            for section in self.index.sections_under(heading):
                flags[section.start : section.stop] = True
        for section in self._sections:
            flags[section.start : section.stop] = False
        return flags

    def _kin_missed(self, nodes: Indexes) -> float:
        """How much is left out of what is alike, on the same tag path, in the same container."""
        index = self.index
        first, last = index.nodes[nodes[0]], index.nodes[nodes[-1]]
        around = next((node for node in first.ancestors() if node.contains(last)), first)
        kin = shares(index.path, nodes) & ~index.inside(nodes) & ~index.hidden
        likes = self.like[around.index : around.stop][kin[around.index : around.stop]]
        missed = np.count_nonzero(likes > np.median(self.like[nodes]) - 0.05)
        return min(1.0, 4 * missed / (missed + len(nodes)))

    def _groups(self, items: Indexes) -> list[Indexes]:
        """Runs of items with no other text between them."""
        index = self.index
        apart = index.start[items[1:]] - index.start[items[:-1]] - index.length[items[:-1]] > 2
        breaks = np.flatnonzero(apart) + 1
        return np.split(np.arange(len(items)), breaks if 2 * len(breaks) < len(items) else [])

    def _surroundings(self, items: Indexes, nodes: Indexes) -> Features:
        index, target = self.index, self.target
        sample = [index.nodes[i] for i in evenly(items.tolist(), 5)]
        whole = wholeness([index.nodes[i] for i in nodes])
        features = {
            "hidden": float(index.hidden[nodes].mean()),
            "margin": max(0.0, float(index.margin[items].mean()) - self.old.margin),
            "list_markup": fmean(node.tag in ("li", "tr", "dd", "article") for node in sample),
            "fragment": max(0.0, self.old.wholeness - whole) if len(target.fields) == 1 else 0.0,
        }
        if target.old_list is None:
            offset = index.offset_of(sample[0])
            features["before_title"] = float(offset < 0)
            features["far_from_title"] = log(1 + max(0, offset) / 2000)
            features["long_items"] = log(1 + float(index.length[nodes].mean()) / 200)
            features["with_digits"] = fmean(any(map(str.isdigit, n.text[:40])) for n in sample)
            features["linked"] = float(index.linked[nodes].mean())
            return features
        same_heading, features["same_lead_in"] = self._position(sample[0])
        headings = index.headings_before(sample[0], 1)
        features["other_heading"] = float(not self.old.other_headings.isdisjoint(headings))
        features["runs_on"] = float(self._runs_into_other_section(items))
        names = [
            word_likeness(index, self.old.items.words, index.words_around(n, 4)) for n in sample
        ]
        features["same_names"] = fmean(names) ** 0.5
        features["left_section"] = float(
            bool(self._sections) and not any(int(items[0]) in s for s in self._sections)
        )
        if self.old.filters.parts:
            levels = (items, outermost_of(index, items))
            features["ignores_filter"] = float(
                not all(self.old.filters.passing(index, level).all() for level in levels)
            )
        own = same_heading + features["same_lead_in"] + features["same_names"]
        features["emptied_list"] = max(0.0, self._emptied_list - own)
        features["old_decoy"] = fmean(outline(node) in self.old.other_outlines for node in sample)
        wraps = [
            n.tag for n in (sample[0], *islice(sample[0].ancestors(), 3)) if n.end == sample[0].end
        ]
        features["same_tag"] = float(self.old.items.tag in wraps)
        if old := self.main_field.context:
            features["link_change"] = abs(old.linked - float(index.linked[nodes].mean()))
            is_heading = fmean(index.nodes[i].tag in HEADINGS for i in nodes)
            if len(target.fields) == 1 and old.tag not in HEADINGS:
                features["headings"] = is_heading
        return features

    def _runs_into_other_section(self, items: Indexes) -> bool:
        """Whether a heading between the items stood over something else on the old page."""
        index = self.index
        between = index.headings_between(index.nodes[items[0]], index.nodes[items[-1]])
        inside = index.inside(items)
        return any(
            match_key(heading.text) in self.old.other_headings and not inside[heading.index]
            for heading in between
        )

    @cached_property
    def _sections(self) -> list[range]:
        """Where the heading that stood over the old list is now."""
        return self.index.sections_under(self.old.headings[0]) if self.old.headings else []

    def _position(self, first: Node) -> tuple[float, float]:
        """How like the old list's this node's heading is, and the text that leads up to it."""
        heading, lead_in = self.old.headings[:1], self.old.lead_in
        return (
            _best_likeness([*heading, *lead_in[:1]], self.index.headings_before(first, 1)),
            _best_likeness([*heading, *lead_in], self.index.texts_before(first, 4)),
        )

    @cached_property
    def _emptied_list(self) -> float:
        """How well some container with nothing in it matches the old list's position."""
        index, old = self.index, self.old.items
        best = 0.0
        for i in np.flatnonzero(index.length == 0).tolist():
            node = index.nodes[i]
            named = not node.children and not old.words.isdisjoint(index.words[i])
            if node.tag in LISTS or (node.tag == "div" and named):
                names = word_likeness(index, old.words, index.words_around(node, 3)) ** 0.5
                best = max(best, sum(self._position(node)) + names)
        return best


def _best_likeness(old: Sequence[str], new: Sequence[str]) -> float:
    return max((label_likeness(a, b) for a in old if len(a) > 1 for b in new), default=0.0)
