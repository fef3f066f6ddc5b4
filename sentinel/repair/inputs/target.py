"""What is known about the data before the new page is read."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from statistics import fmean, median

import numpy as np

from sentinel.detect.value_types import extension_of, kind_of
from sentinel.extract import Document, extract_rows
from sentinel.extract.document import URL_ATTRIBUTES
from sentinel.extract.rows import locate
from sentinel.extract.text import match_key
from sentinel.extract.tree import Node
from sentinel.model import Baseline, Field, Frame, Row, Wrapper
from sentinel.repair.inputs.page_index import PageIndex, role_of
from sentinel.repair.selectors.name_costs import words_in
from sentinel.repair.similarity.structured_data import path_that_holds
from sentinel.sampling import evenly

NODES_LOOKED_AT = 4
ENOUGH_ROWS = 40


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


def context_of(view: PageIndex, nodes: Sequence[Node], levels: int) -> NodeContext:
    if not nodes:
        return NodeContext()
    sample = evenly(nodes, NODES_LOOKED_AT)
    header = view.tables.header_over(sample[-1])
    return NodeContext(
        tag=Counter(node.tag for node in sample).most_common(1)[0][0],
        words=frozenset(view.words_around(sample[len(sample) // 2], levels)),
        label=match_key(header.text) if header else _usual(map(view.label_before, sample)),
        label_after=_usual(map(view.text_after, sample)),
        own_text=_usual(node.text for node in sample),
        linked=fmean(view.linked[node.index] for node in sample),
        runs=median(view.run_count(node) for node in sample),
    )


def _usual(texts: Iterable[str]) -> str:
    counts = Counter(texts)
    text, count = counts.most_common(1)[0]
    return match_key(text) if 2 * count > counts.total() else ""


@dataclass
class TargetField:
    name: str
    spec: Field
    column: list[str | None]
    """The last good values, one for each record."""
    earlier: list[str] = field(default_factory=list)
    """Values from before those, which widen the picture of a short list."""
    setting: NodeContext | None = None
    witness_path: str | None = None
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


@dataclass
class Target:
    fields: dict[str, TargetField]
    wrapper: Wrapper | None = None
    count: int | None = None
    """None if the values are examples and not a whole list."""
    other_texts: list[str] = field(default_factory=list)
    """What the old page and its template said outside the data."""
    items: NodeContext | None = None
    item_length: float | None = None
    headings: list[str] = field(default_factory=list)
    lead_in: list[str] = field(default_factory=list)
    """The headings and the text before the first item, nearest first."""
    gaps: float = 0.0
    roles: int = 1
    paths: int = 1
    """How many roles and tag paths the items had among them."""
    other_headings: set[str] = field(default_factory=set)
    decoys: set[tuple[str | None, ...]] = field(default_factory=set)
    """The outlines of nodes that were on the old page and never held the data."""
    margin: float = 0.0
    wholeness: float = 1.0
    nested: set[frozenset[str]] = field(default_factory=set)
    """Pairs of fields of which one lay in the other, as a title lies in its link."""

    @property
    def one_record(self) -> bool:
        return self.wrapper is not None and self.wrapper.one_record

    @cached_property
    def anchor(self) -> TargetField:
        """The field that best tells one record from another."""

        def telling(memory: TargetField) -> float:
            length = median(map(len, memory.values)) if memory.values else 0
            return memory.fill * memory.distinct * min(length, 30) / (9 if memory.is_link else 1)

        return max(self.fields.values(), key=lambda each: (bool(each.pinned), telling(each)))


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
    """For a wrapper that has never worked: only the names of its fields are known."""
    return Target(
        {name: TargetField(name, spec, []) for name, spec in wrapper.fields.items()}, wrapper
    )


def from_baseline(baseline: Baseline, good_page: Document | None, frame: Frame) -> Target:
    wrapper = baseline.wrapper
    rows = list(baseline.rows)
    if good_page and baseline.page_count > 1:
        rows = extract_rows(wrapper, good_page) or rows
    fields = {
        name: TargetField(name, spec, [row.get(name) for row in rows])
        for name, spec in wrapper.fields.items()
    }
    for name, known in fields.items():
        older = (row.get(name) for row in baseline.reference[: max(0, ENOUGH_ROWS - len(rows))])
        known.earlier = [value for value in older if value]
    count = len(rows) if baseline.page_count > 1 else baseline.counts[-1]
    memory = Target(fields, wrapper, count)
    if good_page:
        _study(memory, wrapper, PageIndex(good_page))
    data = {value for memory in fields.values() for value in memory.values}
    memory.other_texts += sorted(frame.texts - data)
    return memory


def _study(memory: Target, wrapper: Wrapper, view: PageIndex) -> None:
    located = locate(wrapper, view.document)
    if not located:
        return
    items = [item for item, _ in located]
    columns = {name: [n for _, nodes in located if (n := nodes[name])] for name in memory.fields}
    for name, known in memory.fields.items():
        if columns[name]:
            known.setting = context_of(view, columns[name], levels=2 if memory.one_record else 1)
            known.offset = view.offset_of(columns[name][0])
        known.witness_path = path_that_holds(known.values, view.structured)
        known.in_title = any(len(key) > 5 and key in view.title for key in known.keys)
    _study_record(memory, max((nodes for _, nodes in located), key=_filled))

    data = [node for column in columns.values() for node in column]
    if not memory.one_record:
        data += items
        memory.items = context_of(view, items, levels=4)
        memory.item_length = median(item.end - item.start for item in items)
        memory.headings = view.headings_before(items[0], 2)
        memory.lead_in = view.texts_before(items[0], 3)
        memory.other_headings = view.heading_keys - {*memory.headings, *memory.lead_in}
        memory.roles = len(set(map(role_of, items)))
        memory.paths = len({item.path for item in items})
        memory.gaps = gaps_between(items)
        memory.margin = fmean(map(view.in_margin, evenly(items, NODES_LOOKED_AT)))
        memory.wholeness = wholeness(columns[memory.anchor.name] or items)
    in_data = view.inside(np.array([node.index for node in data], np.intp))
    related = in_data | view.around(np.flatnonzero(in_data))
    outlines = (
        outline(view.nodes[i]) for i in np.flatnonzero(~related & (view.length > 0)).tolist()
    )
    sampled = evenly(np.flatnonzero(related & (view.length > 0)).tolist(), 200)
    memory.decoys = set(outlines) - {outline(view.nodes[index]) for index in sampled} - {("",)}
    text = view.tree.text
    memory.other_texts = [text[s:e] for s, e, parent in view.tree.runs if not in_data[parent.index]]


def outline(node: Node) -> tuple[str | None, ...]:
    """The tags and classes of a node and its nearest ancestors, if any has a class."""
    parent = node.parent or node
    above = parent.parent or parent
    classes = (node.attrs.get("class"), parent.attrs.get("class"), above.attrs.get("class"))
    return (node.tag, parent.tag, above.tag, *classes) if any(classes) else ("",)


def _filled(nodes: dict[str, Node | None]) -> int:
    return sum(node is not None for node in nodes.values())


def _study_record(memory: Target, record: dict[str, Node | None]) -> None:
    nodes = {name: node for name, node in record.items() if node}
    for name, node in nodes.items():
        memory.nested |= {
            frozenset((name, other))
            for other in nodes
            if other != name and node.contains(nodes[other])
        }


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
