"""RBM-TD: the template of two trees is their identical subtrees at the same path from the root.

Bottom up, identical subtrees get one class. A node's key is its class and its path, so the
template holds each key as often as the tree with fewer of them does. With the repeats of a key
numbered, that is the intersection of two sets: linear, and the same in any order of pages.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from urllib.parse import urldefrag

from sentinel.extract.flat_dom import TEXT, Outline
from sentinel.extract.readers import guess_format
from sentinel.model import Page

MARK_SIZE = 8
"""In bytes. Collisions among a host's nodes are negligible at 64 bits."""

Mark = bytes
"""Stands for "the nth subtree of this class at this path", on any page and in any process."""


@dataclass(frozen=True)
class Template:
    """Nodes that some pages have in common. One page alone has all of its nodes."""

    nodes: frozenset[Mark]
    leaves: frozenset[Mark]
    """Those without children: one for each root-to-leaf path."""

    def __and__(self, other: "Template") -> "Template":
        return Template(self.nodes & other.nodes, self.leaves & other.leaves)


@dataclass(frozen=True)
class Fingerprint:
    """All that grouping needs of a page. It pickles, so a worker process can make it."""

    template: Template
    texts: Mapping[Mark, str]
    address: str
    wording: str
    """A digest of the visible text. Copies of a page share it."""


@dataclass(frozen=True)
class Stripped:
    body: bytes
    """The page without its template, in UTF-8."""
    words_removed: int


def fingerprint(page: Page) -> Fingerprint:
    """In JSON, XML and tables, keys stand for tags, so that sources on one API form a group."""
    outline = Outline(page, guess_format(page))
    marks = _numbered(_keys(outline))
    leaves = [node for node in range(len(outline)) if outline.is_leaf(node)]
    texts = {marks[node]: outline.contents[node] for node in leaves if outline.tags[node] == TEXT}
    return Fingerprint(
        Template(frozenset(marks), frozenset(marks[node] for node in leaves)),
        texts,
        urldefrag(page.url).url,
        _digest("\n".join(texts.values()).encode()).hex(),
    )


def strip_template(page: Page, template: Template) -> Stripped:
    outline = Outline(page)
    subtrees = matched_subtrees(outline, template)
    words = sum(
        len(outline.contents[node].split())
        for root in subtrees
        for node in range(root, outline.stops[root])
        if outline.tags[node] == TEXT
    )
    return Stripped(outline.cut(subtrees), words)


def matched_subtrees(outline: Outline, template: Template) -> list[int]:
    """The roots of the template's subtrees on this page, in document order."""
    keys = _keys(outline)
    unmatched = Counter(
        key for key, mark in zip(keys, _numbered(keys), strict=True) if mark in template.nodes
    )
    matched = [False] * len(outline)
    roots = []
    # Level by level, so that a stray twin cannot take the place of a larger subtree's part.
    for root in _top_down(outline):
        if not matched[root] and unmatched.get(keys[root]):
            roots.append(root)
            for node in range(root, outline.stops[root]):
                matched[node] = True
                unmatched[keys[node]] -= 1
    return sorted(roots)


def _keys(outline: Outline) -> list[bytes]:
    return [
        _digest(path + subtree)
        for path, subtree in zip(_paths(outline), _classes(outline), strict=True)
    ]


def _classes(outline: Outline) -> list[bytes]:
    classes = [b""] * len(outline)
    children: dict[int, list[bytes]] = defaultdict(list)
    for node in reversed(range(len(outline))):
        # The parser lets no NUL through, so the parts cannot run together.
        label = f"{outline.tags[node]}\0{outline.contents[node]}\0".encode()
        classes[node] = _digest(label + b"".join(children.pop(node, ())))
        children[outline.parents[node]].append(classes[node])
    return classes


def _paths(outline: Outline) -> list[bytes]:
    paths: list[bytes] = []
    cache: dict[tuple[bytes, str], bytes] = {}
    for tag, parent in zip(outline.tags, outline.parents, strict=True):
        step = (paths[parent] if parent >= 0 else b"", tag)
        if step not in cache:
            cache[step] = _digest(step[0] + tag.encode())
        paths.append(cache[step])
    return paths


def _numbered(keys: Iterable[bytes]) -> list[Mark]:
    """The first of a key is marked by the key, each repeat by a digest of the mark before."""
    latest: dict[bytes, Mark] = {}
    marks = []
    for key in keys:
        latest[key] = mark = _digest(latest[key]) if key in latest else key
        marks.append(mark)
    return marks


def _top_down(outline: Outline) -> list[int]:
    depths: list[int] = []
    levels: dict[int, list[int]] = defaultdict(list)
    for node, parent in enumerate(outline.parents):
        depths.append(depths[parent] + 1 if parent >= 0 else 0)
        levels[depths[node]].append(node)
    return [node for level in levels.values() for node in level]


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=MARK_SIZE).digest()
