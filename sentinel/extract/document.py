"""A page, parsed once."""

import re
from functools import cached_property
from urllib.parse import urljoin

from selectolax.lexbor import LexborNode, SelectolaxError

from sentinel.errors import WrapperError
from sentinel.extract.encoding import decode, garbled_signs
from sentinel.extract.readers import reader_for
from sentinel.extract.text import collapse, text_of
from sentinel.extract.tree import Node, Tree
from sentinel.model import Page

URL_ATTRIBUTES = frozenset({"href", "src"})
START_TAG = re.compile("<(?:html|body|!doctype html)", re.IGNORECASE)
END_TAG = re.compile("</(?:html|body)", re.IGNORECASE)
PAIRED_TAG = re.compile(r"<(/?)(?:div|ul|ol|dl|table|main|section|article)[\s>]", re.IGNORECASE)
TAIL = 1024
"""Where the end tags usually are. Looking there first spares a pass over the page."""


class Document:
    """A page as a tree, whatever its format. Wrappers find nodes and values through it."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._source = text = decode(page)
        self.garbled = garbled_signs(page, text)
        """Characters that come from a wrong encoding. A value that has one is not published."""
        self.parser = reader_for(page)(text)
        assert self.parser.root is not None
        self.root: LexborNode = self.parser.root
        self._resolved: dict[str, str] = {}
        self._last_match: tuple[str, list[LexborNode]] | None = None

    @cached_property
    def tree(self) -> Tree:
        """The page as plain objects. Built on first use: a healthy check does not need it."""
        return Tree(self.root)

    @cached_property
    def rough_text(self) -> str:
        """All text, with scripts left in. Quicker than `tree.text`."""
        return collapse(self.root.text())

    @cached_property
    def is_closed(self) -> bool:
        """Whether the markup ends the `html` or `body` element."""
        return bool(END_TAG.search(self._source[-TAIL:]) or END_TAG.search(self._source))

    @property
    def is_whole_page(self) -> bool:
        """Whether the markup starts as a page does, and not as a fragment."""
        return bool(START_TAG.search(self._source))

    @cached_property
    def left_open(self) -> int:
        """How many more start tags than end tags it has, of those whose end tag is required."""
        return sum(-1 if slash else 1 for slash in PAIRED_TAG.findall(self._source))

    @cached_property
    def base_url(self) -> str:
        base = next((n for n in self.parser.tags("base") if "href" in n.attributes), None)
        return _absolute(self.page.url, (base.attributes["href"] or "") if base else "")

    @cached_property
    def _in_noscript(self) -> frozenset[int]:
        # Looking up a tag is several times quicker than running a selector over the page.
        inside: set[int] = set()
        for noscript in self.parser.tags("noscript"):
            if noscript.mem_id not in inside:
                inside.update(node.mem_id for child in noscript.iter() for node in child.traverse())
        return frozenset(inside)

    def matches(self, css: str) -> list[LexborNode]:
        """Each match once, in page order. `noscript` content counts only if `css` names it."""
        if not self._last_match or self._last_match[0] != css:
            self._last_match = (css, self._matches(css))
        return list(self._last_match[1])

    def _matches(self, css: str) -> list[LexborNode]:
        try:
            found = {node.mem_id: node for node in self.parser.css(css)}
        except SelectolaxError as error:
            raise WrapperError(f'"{css}" is not a CSS selector.') from error
        unseen = frozenset() if "noscript" in css else self._in_noscript
        return [node for identity, node in found.items() if identity not in unseen]

    def first_below(self, scope: LexborNode, css: str) -> LexborNode | None:
        """The first match inside `scope`, which itself does not count."""
        try:
            first = scope.css_first(css)
        except SelectolaxError as error:
            raise WrapperError(f'"{css}" is not a CSS selector.') from error
        if first is None:
            return None
        unseen = frozenset() if "noscript" in css else self._in_noscript
        if first.mem_id != scope.mem_id and first.mem_id not in unseen:
            return first
        others = (n for n in scope.css(css) if n.mem_id != scope.mem_id and n.mem_id not in unseen)
        return next(others, None)

    def first_with_tag(self, tag: str) -> LexborNode | None:
        return next(iter(self.parser.tags(tag)), None)

    def select(self, css: str) -> list[Node]:
        """`matches`, as nodes of `tree`."""
        by_id = self.tree.by_id
        return [by_id[node.mem_id] for node in self.matches(css) if node.mem_id in by_id]

    def value_of(self, node: LexborNode, attr: str | None) -> str | None:
        """A field's value at `node`: that attribute, or else the visible text."""
        return self.attribute_value(attr, node.attributes.get(attr)) if attr else text_of(node)

    def attribute_value(self, name: str, raw: str | None) -> str | None:
        """An attribute as a field gives it: trimmed, and absolute if it is an address."""
        value = (raw or "").strip()
        if not value or name not in URL_ATTRIBUTES:
            return value or None
        if value not in self._resolved:
            self._resolved[value] = _absolute(self.base_url, value)
        return self._resolved[value]


def _absolute(base: str, link: str) -> str:
    # A whole address is published as the page wrote it: urljoin would drop a final "?" or "#".
    if link.startswith(("https://", "http://")) and link.isprintable() and "/." not in link:
        return link
    try:
        return urljoin(base, link.strip())
    except ValueError:
        return link
