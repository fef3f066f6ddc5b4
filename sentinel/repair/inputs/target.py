"""The target of a search: the old values, and their context on the good page."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import pairwise, permutations
from statistics import fmean, median

import numpy as np

from sentinel.detect.value_types import extension_of, kind_of
from sentinel.extract import Document, extract_rows
from sentinel.extract.document import URL_ATTRIBUTES
from sentinel.extract.rows import locate
from sentinel.extract.text import match_key
from sentinel.extract.tree import Node
from sentinel.model import Baseline, Field, Frame, Row, Wrapper
from sentinel.repair.inputs.names import words_in
from sentinel.repair.inputs.page_index import Flags, PageIndex
from sentinel.repair.inputs.structured_data import path_that_holds
from sentinel.sampling import evenly

NODES_LOOKED_AT = 4
"""One template made all nodes of a column, so a few show its context."""
ENOUGH_ROWS = 40
"""A shorter list is filled up with earlier values, to show their range."""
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


@dataclass(frozen=True)
class NodeContext:
    """How the nodes of one field, or the items, sit in their page."""

    tag: str = ""
    words: frozenset[str] = frozenset()
    """From the names of the nodes and their nearest ancestors."""
    label: str = ""
    """The column header, or the text that comes before each value."""
    label_after: str = ""
    own_text: str = ""
    """For a link: its text, if that is always the same."""
    linked: float = 0.0
    runs: float = 1.0


def context_of(index: PageIndex, nodes: Sequence[Node], levels: int) -> NodeContext:
    if not nodes:
        return NodeContext()
    sample = evenly(nodes, NODES_LOOKED_AT)
    header = index.tables.header_over(sample[-1])
    return NodeContext(
        tag=Counter(node.tag for node in sample).most_common(1)[0][0],
        words=frozenset(index.words_around(sample[len(sample) // 2], levels)),
        label=match_key(header.text) if header else _usual(map(index.label_before, sample)),
        label_after=_usual(map(index.text_after, sample)),
        own_text=_usual(node.text for node in sample),
        linked=fmean(index.linked[node.index] for node in sample),
        runs=median(index.run_count(node) for node in sample),
    )


def _usual(texts: Iterable[str]) -> str:
    counts = Counter(texts)
    text, count = counts.most_common(1)[0]
    return match_key(text) if 2 * count > counts.total() else ""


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


@dataclass(frozen=True)
class ListContext:
    """How the items sat in the good page. The defaults describe a plain list."""

    items: NodeContext = NodeContext()
    item_length: float = 0.0
    headings: Sequence[str] = ()
    lead_in: Sequence[str] = ()
    """The headings and the text before the first item, nearest first."""
    other_headings: frozenset[str] = frozenset()
    other_outlines: frozenset[tuple[str | None, ...]] = frozenset()
    """Of nodes that never held the data."""
    roles: int = 1
    paths: int = 1
    """How many roles and tag paths the items had among them."""
    gaps: float = 0.0
    margin: float = 0.0
    wholeness: float = 1.0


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
        target.old_list = _list_context(index, items, columns[target.main_field.name], in_data)
    text = index.tree.text
    target.other_texts = [
        text[s:e] for s, e, parent in index.tree.runs if not in_data[parent.index]
    ]


def _list_context(
    index: PageIndex, items: Sequence[Node], main_nodes: Sequence[Node], in_data: Flags
) -> ListContext:
    def outlines(numbers: Iterable[int]) -> frozenset[tuple[str | None, ...]]:
        return frozenset(outline(index.nodes[i]) for i in numbers)

    related = in_data | index.around(np.flatnonzero(in_data))
    own, other = (np.flatnonzero(f & (index.length > 0)).tolist() for f in (related, ~related))
    headings, lead_in = index.headings_before(items[0], 2), index.texts_before(items[0], 3)
    return ListContext(
        items=context_of(index, items, levels=4),
        item_length=median(item.end - item.start for item in items),
        headings=headings,
        lead_in=lead_in,
        other_headings=frozenset(index.heading_keys - {*headings, *lead_in}),
        other_outlines=outlines(other) - outlines(evenly(own, 200)) - {("",)},
        roles=len({index.role[item.index] for item in items}),
        paths=len({item.path for item in items}),
        gaps=gaps_between(items),
        margin=fmean(index.margin[item.index] for item in evenly(items, NODES_LOOKED_AT)),
        wholeness=wholeness(main_nodes or items),
    )


def outline(node: Node) -> tuple[str | None, ...]:
    """The tags and classes of a node and its nearest ancestors, if any has a class."""
    parent = node.parent or node
    above = parent.parent or parent
    classes = (node.attrs.get("class"), parent.attrs.get("class"), above.attrs.get("class"))
    return (node.tag, parent.tag, above.tag, *classes) if any(classes) else ("",)


def wholeness(nodes: Sequence[Node]) -> float:
    """The share that the nodes have of the text that belongs to them alone."""
    lifted = outermost(nodes)
    return sum(n.end - n.start for n in nodes) / max(1, sum(n.end - n.start for n in lifted))


def gaps_between(items: Sequence[Node]) -> float:
    """The share of the text from the first item to the last that belongs to no item."""
    lifted = outermost(items)
    covered = sum(node.end - node.start + 1 for node in lifted)
    return max(0.0, 1 - covered / max(1, lifted[-1].end - lifted[0].start))


def outermost(nodes: Sequence[Node]) -> Sequence[Node]:
    """The highest ancestors that still hold one node each."""
    while len(nodes) > 1:
        parents = [node.parent for node in nodes if node.parent]
        if len(parents) < len(nodes) or any(
            first.stop > second.index for first, second in pairwise(parents)
        ):
            break
        nodes = parents
    return nodes
