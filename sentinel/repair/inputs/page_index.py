"""A page, indexed for the questions that repair asks of it."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from functools import cached_property
from itertools import islice
from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentinel.extract import Document
from sentinel.extract.locators import jsonld
from sentinel.extract.locators.table_columns import Tables
from sentinel.extract.text import match_key
from sentinel.extract.tree import Node
from sentinel.repair.inputs.markup import hides, is_margin, striking_mark
from sentinel.repair.inputs.names import Naming, naming_of

Indexes = NDArray[np.intp]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "caption", "legend", "summary"})
LISTS = frozenset({"ul", "ol", "tbody", "table", "dl"})
ROWS = frozenset({"tr", "li", "article"})
STRUCK = 0.25
"""The share of struck-out text from which a value is spoilt, and not merely corrected."""
LONGEST_LABEL = 40
"""A longer text before a value is a sentence, or another value."""
OWN_LABEL = re.compile(r"([^\d:]{2,}): \S")


class PageIndex:
    """Arrays with one entry for each node of a page, and look-ups over them."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.tree = document.tree
        self.nodes = self.tree.nodes
        self.tables = Tables()
        self.stop: Indexes = np.array([node.stop for node in self.nodes], np.intp)
        self.start: Indexes = np.array([node.start for node in self.nodes], np.intp)
        self.length: Indexes = np.array([node.end for node in self.nodes], np.intp) - self.start
        self._run_starts = [run[0] for run in self.tree.runs]
        self._matches: dict[str, Indexes] = {}
        self._under: dict[str, Flags] = {}

    @cached_property
    def _namings(self) -> list[Naming]:
        return list(map(naming_of, self.nodes))

    @cached_property
    def tokens(self) -> list[tuple[tuple[float, str], ...]]:
        return [naming.tokens for naming in self._namings]

    @cached_property
    def _by_token(self) -> dict[str, list[int]]:
        i = defaultdict(list)
        for number, tokens in enumerate(self.tokens):
            for _, token in tokens:
                i[token].append(number)
        return i

    @cached_property
    def group_names(self) -> list[tuple[str, ...]]:
        """For each node, the tokens that it could share with the other items of a list."""
        return [naming.shared for naming in self._namings]

    @cached_property
    def path(self) -> Indexes:
        return np.array([node.path for node in self.nodes], np.intp)

    @cached_property
    def position(self) -> Indexes:
        return np.array([node.position for node in self.nodes], np.intp)

    def matches(self, css: str) -> Indexes:
        """In page order. Plain tokens come from an index, the rest from the parser."""
        if css not in self._matches:
            positional = re.fullmatch(r"([\w-]+):nth-child\((\d+)\)", css)
            if positional:
                found = self.matches(positional[1])
                self._matches[css] = found[self.position[found] == int(positional[2])]
            else:
                listed = self._by_token.get(css) or [n.index for n in self.document.select(css)]
                self._matches[css] = np.array(listed, np.intp)
        return self._matches[css]

    @cached_property
    def parent(self) -> Indexes:
        return np.array([node.parent.index if node.parent else 0 for node in self.nodes], np.intp)

    def flags(self, css: str) -> Flags:
        flags = np.zeros(len(self.nodes), bool)
        flags[self.matches(css)] = True
        return flags

    def containing(self, css: str) -> Flags:
        """Which nodes `:has(css)` would match."""
        if not css.startswith("> "):
            return self.around(self.matches(css))
        flags = np.zeros(len(self.nodes), bool)
        flags[self.parent[self.matches(css[2:])]] = True
        return flags

    def around(self, inner: Indexes) -> Flags:
        """Which nodes have one of `inner` as a descendant."""
        first = np.searchsorted(inner, np.arange(len(self.nodes)), "right")
        return np.append(inner, len(self.nodes))[first] < self.stop

    def under(self, css: str) -> Flags:
        """Which nodes have an ancestor that matches."""
        if css not in self._under:
            self._under[css] = self.inside(self.matches(css), itself=False)
        return self._under[css]

    def inside(self, roots: Indexes, *, itself: bool = True) -> Flags:
        size = len(self.nodes) + 1
        opened = np.bincount(roots + (not itself), minlength=size)
        closed = np.bincount(self.stop[roots], minlength=size)
        return np.cumsum(opened - closed)[:-1] > 0

    @cached_property
    def hidden(self) -> Flags:
        return self.inside(np.array([n.index for n in self.nodes if hides(n)], np.intp))

    @cached_property
    def margin(self) -> Flags:
        """Menus, footers, side bars and the like."""
        if self.document.data:
            return np.zeros(len(self.nodes), bool)
        return self.inside(np.flatnonzero(list(map(is_margin, self.nodes, self.linked.tolist()))))

    @cached_property
    def linked(self) -> Floats:
        """For each node, the share of its text that is inside links."""
        return self._share_inside([node.index for node in self.nodes if node.tag == "a"])

    @cached_property
    def _struck(self) -> Floats:
        marked = () if self.document.data else filter(striking_mark, self.nodes)
        return self._share_inside([node.index for node in marked])

    def is_struck(self, nodes: Indexes) -> Flags:
        """Which of the nodes show struck-out text, where -1 is no node."""
        return (nodes >= 0) & (self._struck[nodes] >= STRUCK)

    def is_all_struck(self, node: Node) -> bool:
        return bool(self._struck[node.index] == 1)

    def _share_inside(self, roots: list[int]) -> Floats:
        size = len(self.tree.text) + 1
        edges = np.bincount(self.start[roots], minlength=size)
        edges -= np.bincount(self.start[roots] + self.length[roots], minlength=size)
        before = np.concatenate([[0], np.cumsum(np.cumsum(edges) > 0)])
        inside = before[self.start + self.length] - before[self.start]
        share: Floats = inside / np.maximum(self.length, 1)
        return share

    @cached_property
    def repeated(self) -> Flags:
        """Which nodes have text, and a sibling with text in the same role, as paragraphs do."""
        kinds = np.where(self.length > 0, self.parent * len(self.nodes) + self.role, -1)
        _, kind, counts = np.unique(kinds, return_inverse=True, return_counts=True)
        repeated: Flags = (counts[kind] > 1) & (self.length > 0)
        return repeated

    @cached_property
    def role(self) -> Indexes:
        """A number shared by nodes with the same tag path, name and table column."""
        roles: dict[tuple[int, str, int], int] = {}
        columns: list[int] = []
        numbers = []
        for node, names in zip(self.nodes, self.group_names, strict=True):
            inherited = columns[node.parent.index] if node.parent else 0
            columns.append(node.position if node.tag in ("td", "th") else inherited)
            numbers.append(roles.setdefault((node.path, names[0], columns[-1]), len(roles)))
        return np.array(numbers, np.intp)

    @cached_property
    def words(self) -> list[frozenset[str]]:
        return [naming.words for naming in self._namings]

    @cached_property
    def _word_counts(self) -> Counter[str]:
        return Counter(word for words in set(self.words) for word in words)

    def rarity(self, word: str) -> float:
        return 1 / (1 + log(1 + self._word_counts[word]))

    def words_around(self, node: Node, levels: int) -> set[str]:
        words = set(self.words[node.index])
        for _, ancestor in zip(range(levels), node.ancestors(), strict=False):
            if ancestor.depth > 1:
                words |= self.words[ancestor.index]
        return words

    def texts_before(self, node: Node, count: int) -> list[str]:
        """The nearest pieces of text that have a word in them, nearest first."""
        last = bisect_left(self._run_starts, node.start)
        runs = self.tree.runs[max(0, last - count - 3) : last]
        keys = (match_key(self.tree.text[start:end]) for start, end, _ in reversed(runs))
        return [key for key in keys if key][:count]

    def text_after(self, node: Node) -> str:
        if self.document.data:
            return ""
        first = bisect_left(self._run_starts, node.end)
        runs = self.tree.runs[first : first + 1]
        return next((match_key(self.tree.text[start:end]) for start, end, _ in runs), "")

    def label_before(self, node: Node) -> str:
        """The short text just before a node, as the page writes it, or else its key."""
        if self.document.data:
            return self.document.key_of(node)
        last = bisect_left(self._run_starts, node.start)
        texts = [self.tree.text[s:e] for s, e, _ in self.tree.runs[max(0, last - 2) : last]]
        label = next((text for text in reversed(texts) if match_key(text)), "")
        return label if len(label) <= LONGEST_LABEL else ""

    def label_of(self, node: Node) -> str:
        """The label with which a node begins, or else the text before it."""
        own = OWN_LABEL.match(node.text[: LONGEST_LABEL + 3])
        return own[1] if own and not self.document.data else self.label_before(node)

    def is_in_text(self, node: Node) -> bool:
        """Whether the next piece of text lies directly in the node's parent."""
        first = bisect_left(self._run_starts, node.end)
        return any(parent is node.parent for *_, parent in self.tree.runs[first : first + 1])

    def labels_in(self, node: Node, wanted: set[str]) -> list[str]:
        """The texts inside a node that read as one of the `wanted` labels."""
        keys = set(map(match_key, wanted)) - {""}
        heads = (text.partition(":")[0] for text, _ in self.runs_in(node))
        return [head for head in heads if len(head) <= LONGEST_LABEL and match_key(head) in keys]

    def runs_in(self, node: Node) -> list[tuple[str, Node]]:
        """Each piece of text inside a node, with its parent."""
        first, last = (bisect_left(self._run_starts, edge) for edge in (node.start, node.end))
        return [(self.tree.text[s:e], parent) for s, e, parent in self.tree.runs[first:last]]

    def run_count(self, node: Node) -> int:
        starts = self._run_starts
        return bisect_left(starts, node.end) - bisect_left(starts, node.start)

    @cached_property
    def _headings(self) -> list[Node]:
        return [node for node in self.nodes if node.tag in HEADINGS and node.end > node.start]

    def headings_before(self, node: Node, count: int) -> list[str]:
        last = bisect_right(self._headings, node.index - 1, key=lambda heading: heading.index)
        return [match_key(h.text) for h in reversed(self._headings[max(0, last - count) : last])]

    def headings_between(self, first: Node, last: Node) -> list[Node]:
        return [h for h in self._headings if first.index < h.index < last.index]

    def sections_under(self, heading_key: str) -> list[range]:
        """The nodes from each heading with this text up to the next one of its rank or higher."""
        sections = []
        for number, heading in enumerate(self._headings):
            if heading.tag[0] == "h" and match_key(heading.text) == heading_key:
                later = islice(self._headings, number + 1, None)
                stops = (h.index for h in later if "h1" <= h.tag <= heading.tag)
                sections.append(range(heading.index, next(stops, len(self.nodes))))
        return sections

    def offset_of(self, node: Node) -> int:
        """How much text lies between the page's main heading and a node."""
        return node.start - next((h.start for h in self._headings if h.tag == "h1"), 0)

    @cached_property
    def heading_keys(self) -> set[str]:
        return {match_key(heading.text) for heading in self._headings}

    @cached_property
    def title(self) -> str:
        return next((match_key(node.text) for node in self.nodes if node.tag == "title"), "")

    @cached_property
    def jsonld(self) -> dict[str, list[str]]:
        """The page's JSON-LD values by path."""
        values = defaultdict(list)
        for path, text in jsonld.leaves(jsonld.read(self.document.root)):
            values[path].append(text)
        return dict(values)
