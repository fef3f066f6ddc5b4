"""The new page, read with the old values in mind."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sentinel.extract import Document
from sentinel.extract.rows import column_of
from sentinel.extract.text import match_key
from sentinel.extract.tree import Node
from sentinel.model import Field
from sentinel.repair.inputs.page_index import Flags, Floats, Indexes, PageIndex
from sentinel.repair.inputs.target import (
    NODES_LOOKED_AT,
    NodeContext,
    Target,
    TargetField,
    context_of,
)
from sentinel.repair.similarity.example_words import WordOverlap
from sentinel.repair.similarity.strings import LIKE, NEAR, R_LIKE, ValueTable
from sentinel.repair.similarity.structured_data import repeated_in
from sentinel.sampling import evenly

LINK_ATTRIBUTES = {
    "href": ("href", "data-href", "data-url", "src"),
    "src": ("src", "data-src", "data-lazy-src", "data-original"),
}
TEXT_ATTRIBUTES = ("content", "datetime", "title", "alt", "value", "aria-label")
SHORTEST_LIMIT = 400


@dataclass(frozen=True)
class FieldLocation:
    spec: Field
    nodes: Indexes
    """For each item, the node that holds the value, or -1."""
    values: Indexes
    """For each item, the number of the value, or 0."""
    kept: bool = False
    """Whether it is the place that the broken wrapper names."""

    def only(self, wanted: Flags) -> "FieldLocation":
        return FieldLocation(self.spec, self.nodes[wanted], self.values[wanted], self.kept)


def any_value(slots: Iterable[FieldLocation]) -> Flags:
    """Which items have a value in one of the slots, and so make a record."""
    present: Flags = np.sum([slot.values for slot in slots], axis=0) > 0
    return present


class ScoredPage:
    def __init__(self, memory: Target, document: Document) -> None:
        self.memory = memory
        self.view = view = PageIndex(document)
        self.table = ValueTable(memory)
        lengths = [len(value) for known in memory.fields.values() for value in known.values]
        longest = max(SHORTEST_LIMIT, 4 * max(lengths, default=SHORTEST_LIMIT))
        texts = [node.text if node.end - node.start <= longest else None for node in view.nodes]
        self._values: dict[str | None, Indexes] = {None: self.table.numbers(texts)}
        self._settings: dict[tuple[int, ...], NodeContext] = {}
        self._too_long = view.length > longest

    def values(self, attr: str | None) -> Indexes:
        """For each node, the number of its text or of that attribute's value."""
        if attr not in self._values:
            assert attr is not None
            read = self.view.document.attribute_value
            holders = [node for node in self.view.nodes if attr in node.attrs]
            self._values[attr] = np.zeros(len(self.view.nodes), np.intp)
            self._values[attr][[node.index for node in holders]] = self.table.numbers(
                read(attr, node.attrs[attr]) for node in holders
            )
        return self._values[attr]

    def values_at(self, nodes: Indexes, attr: str | None) -> Indexes:
        """As `values`, for some nodes, where -1 is no node."""
        if attr is None and (late := nodes[(nodes >= 0) & self._too_long[nodes]]).size:
            self._values[None][late] = self.table.numbers(self.view.nodes[i].text for i in late)
            self._too_long[late] = False
        return np.where(nodes >= 0, self.values(attr)[nodes], 0)

    def run(self, spec: Field, items: Sequence[Node]) -> FieldLocation:
        column = column_of(spec, self.view.document, items)
        nodes = np.array([node.index if node else -1 for node, _ in column], np.intp)
        return FieldLocation(spec, nodes, self.table.numbers(value for _, value in column))

    @cached_property
    def _attribute_names(self) -> set[str]:
        return {name for node in self.view.nodes for name in node.attrs}

    def attributes_for(self, known: TargetField) -> list[str | None]:
        """Where a field's values may be now: first where they were. None is the text."""
        was = known.spec.attr
        if known.is_link:
            others = LINK_ATTRIBUTES["src" if "src" in (was or "") else "href"]
            return [*dict.fromkeys([was, *(a for a in others if a in self._attribute_names)])]
        return [*dict.fromkeys([was, None])]

    def holding_attributes(self, known: TargetField) -> list[str]:
        """Attributes that hold a good part of a text field's old values."""
        return self._holding_attributes.get(known.name, [])

    @cached_property
    def _holding_attributes(self) -> dict[str, list[str]]:
        raw: dict[str, set[str]] = defaultdict(set)
        for node in self.view.nodes:
            for name, value in node.attrs.items():
                if value and (name in TEXT_ATTRIBUTES or name.startswith("data-")):
                    raw[name].add(value)
        return {
            known.name: [
                name
                for name, values in raw.items()
                if 3 * len(values.intersection(known.values)) > len(known.keys)
                or (name == "datetime" and self.kind_of_field(known) == "date")
            ]
            for known in self.memory.fields.values()
            if not known.is_link
        }

    def kind_of_field(self, known: TargetField) -> str | None:
        model = self.table.models.get(known.name)
        return model.kind if model else None

    def measure(self, known: TargetField, measure: int = LIKE) -> Floats:
        """For each node, that measure of the best value it has for the field."""
        best: Floats = np.maximum.reduce(
            [self.measure_of(known, attr, measure) for attr in self.attributes_for(known)]
        )
        return best

    def measure_of(self, known: TargetField, attr: str | None, measure: int = LIKE) -> Floats:
        values = self.values(attr)
        measured: Floats = self.table.measures[known.name][values, measure]
        return measured

    @cached_property
    def recalled(self) -> Floats:
        """For each node, how well it matches an old or a stated value of the anchor field."""
        anchor = self.memory.anchor
        recalled = np.maximum(self.measure(anchor, NEAR), self.measure(anchor, R_LIKE) ** 2)
        if self.traces:
            recalled = np.maximum(recalled, 0.7 * self.traces.of_texts(self.values(None)))
        if self.statements(anchor):
            likely = np.flatnonzero((self.measure(anchor) > 0.3) & (recalled < 1))
            recalled[likely[self.witnessed(anchor, self.values(anchor.spec.attr)[likely])]] = 1
        return recalled

    @cached_property
    def traces(self) -> WordOverlap | None:
        """Only for examples: records that Sentinel extracted itself have no stray words."""
        anchor = self.memory.anchor
        if self.memory.wrapper or anchor.is_link or not anchor.values:
            return None
        return WordOverlap(anchor.values, self.table.texts, self.view.tree.text)

    @cached_property
    def same_subject(self) -> bool:
        """Whether a one-record page still shows the old record's most telling value."""
        anchor = self.memory.anchor
        return any(len(key) > 7 for key in anchor.keys) and self.measure(anchor, NEAR).max() > 0

    def setting(self, nodes: Indexes) -> NodeContext:
        sample = tuple(evenly(nodes.tolist(), NODES_LOOKED_AT))
        if sample not in self._settings:
            levels = 2 if self.memory.one_record else 1
            self._settings[sample] = context_of(
                self.view, [self.view.nodes[i] for i in sample], levels
            )
        return self._settings[sample]

    def pinned(self, known: TargetField) -> Flags:
        """The nodes that show the value that a person pointed at. Without one, all nodes."""
        view = self.view
        if known.pinned is None:
            return np.ones(len(view.nodes), bool)
        if known.pinned_node is not None and not known.spec.attr:
            at = known.pinned_node
            same: Flags = (view.start == view.start[at]) & (view.length == view.length[at])
            return same
        wanted = match_key(known.pinned)
        values = self.values(known.spec.attr)
        showing = np.array([wanted in key for key in self.table.keys])[values]
        exact = np.array([wanted == key for key in self.table.keys])[values]
        found: Flags = exact if exact.any() else showing & ~view.around(np.flatnonzero(showing))
        return found

    def best_inside(self, scores: Floats) -> Floats:
        best = scores.tolist()
        for node in reversed(self.view.nodes):
            if node.parent and best[node.index] > best[node.parent.index]:
                best[node.parent.index] = best[node.index]
        return np.array(best)

    def statements(self, known: TargetField) -> list[str]:
        """What the page's JSON-LD says the field's values are."""
        return self._statements[known.name]

    @cached_property
    def _statements(self) -> dict[str, list[str]]:
        return {name: self._find_statements(known) for name, known in self.memory.fields.items()}

    def _find_statements(self, known: TargetField) -> list[str]:
        structured = self.view.structured
        if known.witness_path in structured:
            return structured[known.witness_path]
        if known is not self.memory.anchor or self.memory.one_record or not known.values:
            return []
        lists = [values for values in structured.values() if len(values) > 2]
        self.table.numbers(value for values in lists for value in values)
        like = self.table.measures[known.name][:, LIKE]
        scored = [(like[self.table.numbers(values)].mean(), values) for values in lists]
        score, values = max(scored, default=(0.0, []))
        return values if score > 0.62 else []

    def witnessed(self, known: TargetField, values: Indexes) -> Flags:
        return repeated_in([self.table.keys[value] for value in values], self.statements(known))
