"""A page, indexed for the questions that repair asks of it."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from functools import cached_property, lru_cache
from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentinel.extract import Document
from sentinel.extract.locators import jsonld
from sentinel.extract.locators.table_columns import Tables
from sentinel.extract.text import match_key
from sentinel.extract.tree import Node
from sentinel.repair.inputs.names import Naming, naming_of

Indexes = NDArray[np.intp]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "caption", "legend", "summary"})
MARGIN_TAGS = frozenset({"nav", "footer", "aside", "select", "head", "button", "dialog"})
MARGIN_WORDS = frozenset(
    {"nav", "navig", "navba", "menu", "subme", "foote", "sideb", "bread", "pager", "pagin"}
    | {"relat", "comme", "share", "socia", "cooki", "promo", "newsl", "dropd", "recom"}
)
HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
HIDING_CLASS = re.compile(r"(?:hidden|hide|d-none|sr-only|visually-?hidden|screen-reader-text)")
SHOWING_CLASS = re.compile(r"(?:md|lg|xl)[:-](?:block|flex|grid|table|inline)")
LONGEST_LABEL = 40
"""A longer text before a value is a sentence, or another value."""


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
        return self.inside(np.array([n.index for n in self.nodes if _hides(n)], np.intp))

    @cached_property
    def margin(self) -> Flags:
        """Menus, footers, side bars and the like."""
        # A name such as `has-sidebar` on a node that holds most of the page says nothing.
        small = (2 * self.length < len(self.tree.text)) & (self.document.data is None)
        roots = [
            i
            for i, words in enumerate(self.words)
            if self.nodes[i].tag in MARGIN_TAGS or (not MARGIN_WORDS.isdisjoint(words) and small[i])
        ]
        return self.inside(np.array(roots, np.intp))

    @cached_property
    def linked(self) -> Floats:
        """For each node, the share of its text that is inside links."""
        links = np.array([n.index for n in self.nodes if n.tag == "a"], np.intp)
        size = len(self.tree.text) + 1
        edges = np.bincount(self.start[links], minlength=size)
        edges -= np.bincount(self.start[links] + self.length[links], minlength=size)
        before = np.concatenate([[0], np.cumsum(np.cumsum(edges) > 0)])
        share: Floats = (before[self.start + self.length] - before[self.start]) / np.maximum(
            self.length, 1
        )
        return share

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

    def labels_in(self, node: Node, wanted: set[str]) -> list[str]:
        """The texts inside a node that read as one of the `wanted` labels."""
        keys = set(map(match_key, wanted)) - {""}
        first, last = (bisect_left(self._run_starts, edge) for edge in (node.start, node.end))
        heads = (self.tree.text[s:e].partition(":")[0] for s, e, _ in self.tree.runs[first:last])
        return [head for head in heads if len(head) <= LONGEST_LABEL and match_key(head) in keys]

    def run_count(self, node: Node) -> int:
        starts = self._run_starts
        return bisect_left(starts, node.end) - bisect_left(starts, node.start)

    @cached_property
    def _headings(self) -> list[Node]:
        return [node for node in self.nodes if node.tag in HEADINGS and node.end > node.start]

    def headings_before(self, node: Node, count: int) -> list[str]:
        last = bisect_right(self._headings, node.index - 1, key=lambda heading: heading.index)
        return [match_key(h.text) for h in reversed(self._headings[max(0, last - count) : last])]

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


def _hides(node: Node) -> bool:
    attrs = node.attrs
    if not attrs or node.depth < 2:
        return False
    if "hidden" in attrs or attrs.get("aria-hidden") == "true":
        return True
    if HIDING_STYLE.search(attrs.get("style") or ""):
        return True
    return _classes_hide(attrs.get("class") or "")


@lru_cache(maxsize=8192)
def _classes_hide(classes: str) -> bool:
    return any(map(HIDING_CLASS.fullmatch, classes.split())) and not SHOWING_CLASS.search(classes)
