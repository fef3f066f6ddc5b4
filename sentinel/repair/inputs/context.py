"""How a column of values, or a list of items, sits in its page."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean, median

import numpy as np

from sentinel.extract.text import match_key
from sentinel.extract.tree import Node
from sentinel.repair.inputs.filters import Filters, filters_in
from sentinel.repair.inputs.page_index import LONGEST_LABEL, Flags, Indexes, PageIndex
from sentinel.sampling import evenly

NODES_LOOKED_AT = 4
"""One template made all nodes of a column, so a few show its context."""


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
    """How many pieces of text a value has."""
    struck: float = 0.0
    repeated: float = 0.0
    """The shares of nodes that are struck out, and that have a sibling in the same role."""
    in_text: bool = False
    """Whether bare text that differs from record to record goes on after each node."""


def context_of(index: PageIndex, nodes: Sequence[Node], levels: int) -> NodeContext:
    if not nodes:
        return NodeContext()
    sample = evenly(nodes, NODES_LOOKED_AT)
    numbers = np.array([node.index for node in nodes])
    header = _own_header(index, sample)
    # What comes before a page's main heading is its menu, and no label.
    labelled = [node for node in sample if node.tag != "h1"]
    return NodeContext(
        tag=Counter(node.tag for node in sample).most_common(1)[0][0],
        words=frozenset(index.words_around(sample[len(sample) // 2], levels)),
        label=match_key(header.text) if header else _usual(map(index.label_of, labelled)),
        label_after=_usual(map(index.text_after, sample)),
        own_text=_usual(node.text for node in sample),
        linked=fmean(index.linked[node.index] for node in sample),
        runs=median(index.run_count(node) for node in sample),
        struck=float(index.is_struck(numbers).mean()),
        repeated=float(index.repeated[numbers].mean()),
        in_text=all(map(index.is_in_text, sample)) and len({*map(index.text_after, sample)}) > 1,
    )


def _own_header(index: PageIndex, cells: Sequence[Node]) -> Node | None:
    """The column's header, unless that spans the table or is the first record."""
    header = index.tables.header_over(cells[-1])
    if header is None:
        return None if index.document.data else _grid_header(index, cells)
    spans = header.attrs.get("colspan") not in (None, "1")
    return None if spans or any(map(header.contains, cells)) else header


def _grid_header(index: PageIndex, cells: Sequence[Node]) -> Node | None:
    """The same in rows of plain elements: a first row of another role, with as many cells."""
    row = outermost(cells)[0]
    if len(cells) < 2 or row is cells[0] or row.parent is None or len(row.children) < 2:
        return None
    head = row.parent.children[0]
    if index.role[head.index] == index.role[row.index] or len(head.children) != len(row.children):
        return None
    pairs = zip(head.children, row.children, strict=True)
    header = next(above for above, cell in pairs if cell.contains(cells[0]))
    return header if 0 < len(header.text) <= LONGEST_LABEL else None


def _usual(texts: Iterable[str]) -> str:
    counts = Counter(texts)
    text, count = next(iter(counts.most_common(1)), ("", 0))
    return match_key(text) if 2 * count > counts.total() else ""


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
    skipped: float = 0.0
    """The share of the items' siblings that the wrapper left out."""
    filters: Filters = field(default_factory=Filters)


def list_context(
    index: PageIndex, css: str, items: Sequence[Node], main_nodes: Sequence[Node], in_data: Flags
) -> ListContext:
    def outlines(numbers: Iterable[int]) -> frozenset[tuple[str | None, ...]]:
        return frozenset(outline(index.nodes[i]) for i in numbers)

    related = in_data | index.around(np.flatnonzero(in_data))
    own, other = (np.flatnonzero(f & (index.length > 0)).tolist() for f in (related, ~related))
    headings, lead_in = index.headings_before(items[0], 2), index.texts_before(items[0], 3)
    among_items = (match_key(h.text) for h in index.headings_between(items[0], items[-1]))
    return ListContext(
        items=context_of(index, items, levels=4),
        item_length=median(item.end - item.start for item in items),
        headings=headings,
        lead_in=lead_in,
        other_headings=frozenset(index.heading_keys - {*headings, *lead_in, *among_items}),
        other_outlines=outlines(other) - outlines(evenly(own, 200)) - {("",)},
        roles=len({index.role[item.index] for item in items}),
        paths=len({item.path for item in items}),
        gaps=gaps_between(items),
        margin=fmean(index.margin[item.index] for item in evenly(items, NODES_LOOKED_AT)),
        wholeness=wholeness(main_nodes or items),
        skipped=skipped_share(index, np.array([item.index for item in items])),
        filters=filters_in(css, index, items),
    )


def skipped_share(index: PageIndex, items: Indexes) -> float:
    """The share of non-items among the nodes with text that have an item's parent and tag."""
    siblings = shares(index.parent, items) & shares(index.path, items)
    skipped = np.count_nonzero(siblings & ~index.inside(items) & (index.length > 0))
    return float(skipped / (skipped + len(items)))


def shares(numbers: Indexes, members: Indexes) -> Flags:
    """Which nodes have the number of one of the members."""
    wanted = np.zeros(len(numbers), bool)
    wanted[numbers[members]] = True
    return wanted[numbers]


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


def outermost_of(index: PageIndex, nodes: Indexes) -> Indexes:
    return np.array([n.index for n in outermost([index.nodes[i] for i in nodes])], np.intp)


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
