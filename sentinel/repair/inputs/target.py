"""The target of a search: the old values, and their context on the good page."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import permutations
from math import log
from statistics import median

import numpy as np

from sentinel.detect.value_types import extension_of, kind_of
from sentinel.extract import Document, extract_rows
from sentinel.extract.document import URL_ATTRIBUTES
from sentinel.extract.rows import locate
from sentinel.extract.text import match_key
from sentinel.extract.tree import Node
from sentinel.extract.values.numbers import read_number
from sentinel.model import Baseline, Field, Frame, Row, Wrapper
from sentinel.repair.inputs.context import ListContext, NodeContext, context_of, list_context
from sentinel.repair.inputs.names import words_in
from sentinel.repair.inputs.page_index import PageIndex
from sentinel.repair.inputs.structured_data import path_that_holds
from sentinel.sampling import evenly

MOST_OTHER_COLUMNS = 8
"""Each costs as much to score as a field."""
NUMERIC = 0.8
"""The share of a field's values that must be numbers for it to have a scale."""
MOST_LETTERS = 4
"""A number with a longer unit or currency is a text."""
ENOUGH_ROWS = 40
"""A shorter list is filled up with earlier values, to show their range."""
ENOUGH_NUMBERS = 5
DISTINCTIVE_LENGTH = 30
"""Beyond this, a longer value tells records apart no better."""
LINK_DISCOUNT = 9
"""A redesign often changes every link, so a text is the better main field."""


class Mode(Enum):
    """What a search has to go by."""

    BASELINE = auto()
    """A wrapper and the whole list that it last gave."""
    WRAPPER = auto()
    """A wrapper that has never worked, and perhaps values that a reviewer pointed at."""
    EXAMPLES = auto()
    """No wrapper, and some inexact values or none."""


@dataclass
class TargetField:
    """One field that is looked for."""

    name: str
    spec: Field
    column: list[str | None]
    """The last good values, one for each record."""
    earlier: list[str] = dataclasses.field(default_factory=list)
    """Values from before those, which widen the picture of a short list."""
    context: NodeContext | None = None
    jsonld_path: str | None = None
    """Where the old page's JSON-LD repeated the values."""
    in_title: bool = False
    offset: int | None = None
    """On a one-record page: how far the value was from the main heading."""

    pinned: str | None = None
    """A value that a person has pointed at: every candidate must have it."""
    pinned_node: int | None = None

    def is_pinned_among(self, values: Iterable[str | None]) -> bool:
        return self.pinned is None or match_key(self.pinned) in map(match_key, values)

    @cached_property
    def values(self) -> list[str]:
        return [value for value in self.column if value]

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(map(match_key, self.values))

    @cached_property
    def unique_rows(self) -> dict[str, int]:
        """For each value that only one record had, that record's number."""
        keys = list(map(match_key, self.column))
        counts = Counter(keys)
        return {key: row for row, key in enumerate(keys) if key and counts[key] == 1}

    @cached_property
    def magnitudes(self) -> list[float]:
        # Totals grow and prices drift, so earlier values only fill up a very short list.
        earlier = self.earlier[: max(0, ENOUGH_NUMBERS - len(self.values))]
        return magnitudes_of(evenly([*self.values, *earlier], ENOUGH_ROWS))

    def distinct_among(self, count: int) -> float:
        """The share of different values among the first so many, which falls as a list grows."""
        first = self.values[:count]
        return len(set(map(match_key, first))) / len(first) if first else 1.0

    @cached_property
    def is_link(self) -> bool:
        links = sum(kind_of(value) == "link" for value in self.values)
        return self.spec.attr in URL_ATTRIBUTES or bool(self.spec.attr and links)

    @cached_property
    def fill(self) -> float:
        return len(self.values) / len(self.column) if self.values else 1.0

    @cached_property
    def distinct(self) -> float:
        return len(self.keys) / len(self.values) if self.values else 1.0

    @cached_property
    def extensions(self) -> Counter[str]:
        return Counter(map(extension_of, evenly(self.values, 20)))

    @cached_property
    def name_words(self) -> frozenset[str]:
        return words_in(self.name) - {"text", "url"}


@dataclass
class Target:
    """The data that a search looks for."""

    fields: dict[str, TargetField]
    mode: Mode = Mode.EXAMPLES
    wrapper: Wrapper | None = None
    count: int = 0
    """How many records there were, in `Mode.BASELINE`."""
    old_list: ListContext | None = None
    """Known if the good page was kept, and has a list."""
    other_columns: list[TargetField] = dataclasses.field(default_factory=list)
    """What the items also showed, and the wrapper's author did not want."""
    other_texts: list[str] = dataclasses.field(default_factory=list)
    """What the good page and its template said outside the data."""
    nested: set[frozenset[str]] = dataclasses.field(default_factory=set)
    """Pairs of fields of which one lay in the other, as a title lies in its link."""

    @property
    def one_record(self) -> bool:
        return self.wrapper is not None and self.wrapper.one_record

    @cached_property
    def main_field(self) -> TargetField:
        """The field that best tells one record from another."""

        def distinctiveness(field: TargetField) -> float:
            length = min(median(map(len, field.values or [""])), DISTINCTIVE_LENGTH)
            return field.fill * field.distinct * length / (LINK_DISCOUNT if field.is_link else 1)

        return max(self.fields.values(), key=lambda f: (bool(f.pinned), distinctiveness(f)))


@lru_cache(maxsize=4096)
def magnitude_of(value: str) -> float | None:
    """The logarithm of a value that is one number, with at most a short unit."""
    number = read_number(value, None) if sum(map(str.isalpha, value)) <= MOST_LETTERS else None
    return log(abs(number)) if number else None


def magnitudes_of(values: Sequence[str]) -> list[float]:
    """Those of a column of numbers, or none if it is not one."""
    found = [size for size in map(magnitude_of, values) if size is not None]
    return found if len(found) >= NUMERIC * len(values) else []


def from_examples(examples: Sequence[Row]) -> Target:
    fields = {}
    for name in dict.fromkeys(name for example in examples for name in example):
        column = [" ".join(v.split()) for example in examples if (v := example.get(name))]
        links = bool(column) and all(
            kind_of(value) == "link" or value.startswith("/") for value in column
        )
        fields[name] = TargetField(name, Field(attr="href" if links else None), [*column])
    return Target(fields)


def from_wrapper(wrapper: Wrapper) -> Target:
    fields = {name: TargetField(name, spec, []) for name, spec in wrapper.fields.items()}
    return Target(fields, Mode.WRAPPER, wrapper)


def from_baseline(baseline: Baseline, good_page: Document | None, frame: Frame) -> Target:
    wrapper = baseline.wrapper
    rows = list(baseline.rows)
    if good_page and baseline.page_count > 1:
        rows = extract_rows(wrapper, good_page) or rows
    fields = {
        name: TargetField(name, spec, [row.get(name) for row in rows])
        for name, spec in wrapper.fields.items()
    }
    for name, field in fields.items():
        older = (row.get(name) for row in baseline.reference[: max(0, ENOUGH_ROWS - len(rows))])
        field.earlier = [value for value in older if value]
    count = len(rows) if baseline.page_count > 1 else baseline.counts[-1]
    target = Target(fields, Mode.BASELINE, wrapper, count)
    if good_page:
        _read_good_page(target, wrapper, PageIndex(good_page))
    data = {value for field in fields.values() for value in field.values}
    target.other_texts += sorted(frame.texts - data)
    return target


def _read_good_page(target: Target, wrapper: Wrapper, index: PageIndex) -> None:
    located = locate(wrapper, index.document)
    if not located:
        return
    items = [item for item, _ in located]
    columns = {name: [n for _, nodes in located if (n := nodes[name])] for name in target.fields}
    for name, field in target.fields.items():
        if columns[name]:
            field.context = context_of(index, columns[name], levels=2 if target.one_record else 1)
            field.offset = index.offset_of(columns[name][0])
        field.jsonld_path = path_that_holds(field.values, index.jsonld)
        field.in_title = any(len(key) > 5 and key in index.title for key in field.keys)
    fullest = max(([(n, at) for n, at in nodes.items() if at] for _, nodes in located), key=len)
    pairs = permutations(fullest, 2)
    target.nested = {frozenset((a, b)) for (a, outer), (b, inner) in pairs if outer.contains(inner)}

    data = [node for column in columns.values() for node in column]
    data += [] if target.one_record else items
    in_data = index.inside(np.array([node.index for node in data], np.intp))
    if not target.one_record:
        main = columns[target.main_field.name]
        target.old_list = list_context(index, wrapper.item, items, main, in_data)
        target.other_columns = _other_columns(index, items, target.fields.values(), columns)
    text = index.tree.text
    target.other_texts = [
        text[s:e] for s, e, parent in index.tree.runs if not in_data[parent.index]
    ]


def _other_columns(
    index: PageIndex,
    items: Sequence[Node],
    fields: Collection[TargetField],
    columns: Mapping[str, Sequence[Node]],
) -> list[TargetField]:
    """The texts and links that most items had and that vary, apart from those of the fields."""
    texts = [node.index for f in fields if not f.spec.attr for node in columns[f.name]]
    taken = index.inside(np.array(texts, np.intp))
    wanted = {value for field in fields for value in field.values}
    sample = evenly(items, ENOUGH_ROWS)
    found: dict[tuple[int, str | None], dict[Node, str]] = defaultdict(dict)
    for item in sample:
        for text, node in index.runs_in(item):
            if not taken[node.index]:
                found[index.role[node.index], None].setdefault(node, text)
        for node in item.descendants():
            link = index.document.attribute_value("href", node.attrs.get("href"))
            if link and link not in wanted:
                found[index.role[node.index], "href"][node] = link
    return [
        TargetField(
            str(n), Field(attr=attr), [*values.values()], context=context_of(index, [*values], 1)
        )
        for n, ((_, attr), values) in enumerate(found.items())
        if 2 * len(values) >= len(sample) and len({*values.values()} - wanted) > 1
    ][:MOST_OTHER_COLUMNS]
