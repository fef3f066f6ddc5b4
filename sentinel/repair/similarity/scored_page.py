"""The new page, with each node's likeness to each field's old values."""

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
from sentinel.repair.inputs.context import NODES_LOOKED_AT, NodeContext, context_of
from sentinel.repair.inputs.markup import FORMER_PRICE
from sentinel.repair.inputs.page_index import Flags, Floats, Indexes, PageIndex
from sentinel.repair.inputs.structured_data import repeated_in
from sentinel.repair.inputs.target import Mode, Target, TargetField
from sentinel.repair.similarity.example_words import WordOverlap
from sentinel.repair.similarity.strings import LIKE, MEASURES, NEAR, R_LIKE, ValueTable
from sentinel.sampling import evenly

LINK_ATTRIBUTES = {
    "href": ("href", "data-href", "data-url", "src"),
    "src": ("src", "data-src", "data-lazy-src", "data-original"),
}
TEXT_ATTRIBUTES = ("content", "datetime", "title", "alt", "value", "aria-label")
SAMPLE = 8
MOST_WORDINGS = 60
"""The text before a value is read in so many items."""
SHORTEST_LIMIT = 400
"""Texts far longer than this and than every old value are scored only on demand."""
JSONLD_LIKENESS = 0.62
"""A JSON-LD list this like the old values is taken to state the field."""
WORTH_A_LOOKUP = 0.3
"""Texts that are less alike are not compared with the JSON-LD, which is slow."""
OVERLAP_WORTH = 0.7
"""Sharing an example's words counts for less than matching it."""


@dataclass(frozen=True)
class FieldLocation:
    """One place from which a field could take its value in each item."""

    spec: Field
    nodes: Indexes
    """For each item, the node that holds the value, or -1."""
    values: Indexes
    """For each item, the number of the value, or 0."""
    kept: bool = False
    """Whether it is the place that the broken wrapper names."""

    @property
    def sample(self) -> list[int]:
        """A few of its values."""
        return evenly(self.values[self.values > 0].tolist(), SAMPLE)

    def only(self, wanted: Flags) -> "FieldLocation":
        return FieldLocation(self.spec, self.nodes[wanted], self.values[wanted], self.kept)


def any_value(locations: Iterable[FieldLocation]) -> Flags:
    """Which items have a value in one of the locations, and so make a record."""
    present: Flags = np.sum([location.values for location in locations], axis=0) > 0
    return present


class ScoredPage:
    """A page's texts and attributes, scored against a target."""

    def __init__(self, target: Target, document: Document) -> None:
        self.target = target
        self.index = index = PageIndex(document)
        self.table = ValueTable(target)
        self._other_table = ValueTable(Target({each.name: each for each in target.other_columns}))
        lengths = [len(value) for field in target.fields.values() for value in field.values]
        longest = max(SHORTEST_LIMIT, 4 * max(lengths, default=SHORTEST_LIMIT))
        texts = [node.text if node.end - node.start <= longest else None for node in index.nodes]
        self._values: dict[str | None, Indexes] = {None: self.table.numbers(texts)}
        self._contexts: dict[tuple[int, ...], NodeContext] = {}
        self._too_long = index.length > longest

    def values(self, attr: str | None) -> Indexes:
        """For each node, the number of its text or of that attribute's value."""
        if attr not in self._values:
            assert attr is not None
            read = self.index.document.attribute_value
            holders = [node for node in self.index.nodes if attr in node.attrs]
            self._values[attr] = np.zeros(len(self.index.nodes), np.intp)
            self._values[attr][[node.index for node in holders]] = self.table.numbers(
                read(attr, node.attrs[attr]) for node in holders
            )
        return self._values[attr]

    def values_at(self, nodes: Indexes, attr: str | None) -> Indexes:
        """As `values`, for some nodes, where -1 is no node."""
        if attr is None and (late := nodes[(nodes >= 0) & self._too_long[nodes]]).size:
            self._values[None][late] = self.table.numbers(self.index.nodes[i].text for i in late)
            self._too_long[late] = False
        return np.where(nodes >= 0, self.values(attr)[nodes], 0)

    def run(self, spec: Field, items: Sequence[Node]) -> FieldLocation:
        column = column_of(spec, self.index.document, items)
        nodes = np.array([node.index if node else -1 for node, _ in column], np.intp)
        return FieldLocation(spec, nodes, self.table.numbers(value for _, value in column))

    @cached_property
    def _attribute_names(self) -> set[str]:
        return {name for node in self.index.nodes for name in node.attrs}

    def attributes_for(self, field: TargetField) -> list[str | None]:
        """Where a field's values may be now: first where they were. None is the text."""
        was = field.spec.attr
        if field.is_link:
            others = LINK_ATTRIBUTES["src" if "src" in (was or "") else "href"]
            return [*dict.fromkeys([was, *(a for a in others if a in self._attribute_names)])]
        return [*dict.fromkeys([was, None])]

    def holding_attributes(self, field: TargetField) -> list[str]:
        """Attributes that hold a good part of a text field's old values."""
        return self._holding_attributes.get(field.name, [])

    @cached_property
    def _holding_attributes(self) -> dict[str, list[str]]:
        raw: dict[str, set[str]] = defaultdict(set)
        for node in self.index.nodes:
            for name, value in node.attrs.items():
                if value and (name in TEXT_ATTRIBUTES or name.startswith("data-")):
                    raw[name].add(value)
        return {
            field.name: [
                name
                for name, values in raw.items()
                if 3 * len(values.intersection(field.values)) > len(field.keys)
                or (name == "datetime" and self.kind_of_field(field) == "date")
            ]
            for field in self.target.fields.values()
            if not field.is_link
        }

    def kind_of_field(self, field: TargetField) -> str | None:
        model = self.table.models.get(field.name)
        return model.kind if model else None

    def is_amount(self, field: TargetField) -> bool:
        """Whether striking a value out withdraws it. A struck-out title is still the title."""
        return bool(field.magnitudes) or self.kind_of_field(field) == "amount"

    def measure(self, field: TargetField, measure: int = LIKE) -> Floats:
        """For each node, that measure of the best value it has for the field."""
        best: Floats = np.maximum.reduce(
            [self.measure_of(field, attr, measure) for attr in self.attributes_for(field)]
        )
        return best

    def measure_of(self, field: TargetField, attr: str | None, measure: int = LIKE) -> Floats:
        values = self.values(attr)
        measured: Floats = self.table.measures[field.name][values, measure]
        return measured

    @cached_property
    def recalled(self) -> Floats:
        """For each node, how well it matches an old or a stated value of the main field."""
        main_field = self.target.main_field
        recalled = np.maximum(self.measure(main_field, NEAR), self.measure(main_field, R_LIKE) ** 2)
        if self.word_overlap:
            recalled = np.maximum(
                recalled, OVERLAP_WORTH * self.word_overlap.of_texts(self.values(None))
            )
        if self.jsonld_values(main_field):
            likely = np.flatnonzero((self.measure(main_field) > WORTH_A_LOOKUP) & (recalled < 1))
            recalled[
                likely[self.in_jsonld(main_field, self.values(main_field.spec.attr)[likely])]
            ] = 1
        return recalled

    @cached_property
    def word_overlap(self) -> WordOverlap | None:
        """Where the examples' words are. Extracted records need none: they have no stray words."""
        main_field = self.target.main_field
        if self.target.mode is not Mode.EXAMPLES or main_field.is_link or not main_field.values:
            return None
        return WordOverlap(main_field.values, self.table.texts, self.index.tree.text)

    @cached_property
    def same_subject(self) -> bool:
        """Whether a one-record page still shows the old record's main value."""
        titles = (field for field in self.target.fields.values() if field.in_title)
        main_field = next(titles, self.target.main_field)
        return (
            any(len(key) > 7 for key in main_field.keys)
            and self.measure(main_field, NEAR).max() > 0
        )

    def like_other_columns(self, locations: Sequence[FieldLocation]) -> list[Floats]:
        """For each location, its best measures against the columns that the wrapper left alone."""
        if not self.target.other_columns:
            return [np.zeros(len(MEASURES))] * len(locations)
        table = self._other_table
        samples = [[self.table.texts[value] for value in each.sample] for each in locations]
        table.numbers(text for texts in samples for text in texts)  # one batch is quicker
        return [
            np.max([each[numbers].mean(axis=0) for each in table.measures.values()], axis=0)
            for numbers in map(table.numbers, samples)
        ]

    def struck(self, location: FieldLocation) -> Flags:
        """Which values are struck out or called former. A cut may leave the struck part out."""
        index = self.index
        struck = index.is_struck(location.nodes)
        for item in np.flatnonzero(struck).tolist() if location.spec.regex else ():
            runs = index.runs_in(index.nodes[location.nodes[item]])
            crossed = "".join(text for text, parent in runs if index.is_all_struck(parent))
            key, part = match_key(crossed), self.table.keys[location.values[item]]
            struck[item] = key in part or part in key
        shown = (location.nodes >= 0) & (location.values > 0)
        for item in evenly(np.flatnonzero(shown).tolist(), MOST_WORDINGS):
            node, value = index.nodes[location.nodes[item]], self.table.texts[location.values[item]]
            before = node.text.partition(value)[0] or index.label_before(node)
            struck[item] |= bool(FORMER_PRICE.search(before))
        return struck

    def context(self, nodes: Indexes) -> NodeContext:
        sample = tuple(evenly(nodes.tolist(), NODES_LOOKED_AT))
        if sample not in self._contexts:
            levels = 2 if self.target.one_record else 1
            self._contexts[sample] = context_of(
                self.index, [self.index.nodes[i] for i in sample], levels
            )
        return self._contexts[sample]

    def pinned(self, field: TargetField) -> Flags:
        """The nodes that show the value that a person pointed at. Without one, all nodes."""
        index = self.index
        if field.pinned is None:
            return np.ones(len(index.nodes), bool)
        if field.pinned_node is not None and not field.spec.attr:
            at = field.pinned_node
            same: Flags = (index.start == index.start[at]) & (index.length == index.length[at])
            return same
        wanted = match_key(field.pinned)
        values = self.values(field.spec.attr)
        showing = np.array([wanted in key for key in self.table.keys])[values]
        exact = np.array([wanted == key for key in self.table.keys])[values]
        found: Flags = exact if exact.any() else showing & ~index.around(np.flatnonzero(showing))
        return found

    def best_inside(self, scores: Floats) -> Floats:
        best = scores.tolist()
        for node in reversed(self.index.nodes):
            if node.parent and best[node.index] > best[node.parent.index]:
                best[node.parent.index] = best[node.index]
        return np.array(best)

    def jsonld_values(self, field: TargetField) -> list[str]:
        """What the page's JSON-LD says the field's values are."""
        return self._jsonld_values[field.name]

    @cached_property
    def _jsonld_values(self) -> dict[str, list[str]]:
        return {name: self._find_jsonld_values(field) for name, field in self.target.fields.items()}

    def _find_jsonld_values(self, field: TargetField) -> list[str]:
        jsonld = self.index.jsonld
        if field.jsonld_path in jsonld:
            return jsonld[field.jsonld_path]
        if field is not self.target.main_field or self.target.one_record or not field.values:
            return []
        lists = [values for values in jsonld.values() if len(values) > 2]
        self.table.numbers(value for values in lists for value in values)
        like = self.table.measures[field.name][:, LIKE]
        scored = [(like[self.table.numbers(values)].mean(), values) for values in lists]
        score, values = max(scored, default=(0.0, []))
        return values if score > JSONLD_LIKENESS else []

    def in_jsonld(self, field: TargetField, values: Indexes) -> Flags:
        return repeated_in([self.table.keys[value] for value in values], self.jsonld_values(field))
