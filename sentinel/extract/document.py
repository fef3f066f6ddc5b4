"""A page, parsed once."""

import re
from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from sentinel.errors import UnreadableDocument, WrapperError
from sentinel.extract.browser_tree import LINE, names_lines, parse_html
from sentinel.extract.encoding import decode, garbled_signs
from sentinel.extract.formats.data_tree import DataTree
from sentinel.extract.formats.paths import is_path
from sentinel.extract.readers import READERS, format_shown_by
from sentinel.extract.syntax.contains import as_css, marked
from sentinel.extract.syntax.paths import SHORTHAND
from sentinel.extract.text import collapse, match_key, text_of
from sentinel.extract.tree import Node, Tree
from sentinel.model import HTML, Field, Format, Page, Wrapper

if TYPE_CHECKING:
    from sentinel.extract.formats.html_xpath import HtmlXPath

URL_ATTRIBUTES = frozenset({"href", "src"})
WEB_PATH = re.compile(r"(?:https?:|(?![a-z][a-z\d+.-]*:))[^?#]*", re.IGNORECASE)
"""The part of a link in which a browser takes a backslash for a slash."""
SRCSET_ENTRY = re.compile(r"([^\s,](?:\S*[^\s,])?)(,|\s[^,]*|$)")
"""An address, which may have commas inside, and its size."""
START_TAG = re.compile("<(?:html|body|!doctype html)", re.IGNORECASE)
END_TAG = re.compile("</(?:html|body)", re.IGNORECASE)
PAIRED_TAG = re.compile(r"<(/?)(?:div|ul|ol|dl|table|main|section|article)[\s>]", re.IGNORECASE)
STATES_LANGUAGE = 'body[lang], meta[http-equiv="content-language" i], meta[property="og:locale"]'
COUNTRY_LANGUAGES = {"pl": "pl", "cz": "cs", "hr": "hr", "th": "th", "ir": "fa"}
"""Of the countries whose dates cannot be read without knowing the language."""
LONGEST_LINE = 1000
"""A longer text is no example."""
TAIL = 1024
"""Where the end tags usually are. Looking there first spares a pass over the page."""


class Document:
    """A page as a tree, whatever its format. Wrappers find nodes and values through it."""

    def __init__(
        self, page: Page, form: Format = HTML, columns: Sequence[str] = (), *, lines: bool = False
    ) -> None:
        """`columns` are those that a wrapper names. They help to find a table's header.

        With `lines`, the text between `<br>` tags has elements of its own.
        """
        self._lines = lines
        self.page = page
        self.format = form
        self._columns = columns
        self._source = text = "" if form.name == "xlsx" else decode(page)
        self.garbled = garbled_signs(page, text)
        """Characters that come from a wrong encoding. A value that has one is not published."""
        self._resolved: dict[str, str] = {}
        self._last_match: tuple[str, list[LexborNode]] | None = None
        self._other_formats: dict[tuple[Format, bool], Document] = {}
        self._containing: dict[str, list[Node]] = {}

    @classmethod
    def of(cls, page: Page, wrapper: Wrapper | None, otherwise: Format = HTML) -> "Document":
        """The page as this wrapper reads it."""
        if wrapper is None:
            return cls(page, otherwise)
        columns = [spec.column for spec in wrapper.fields.values() if spec.column]
        return cls(page, wrapper.format, columns, lines=names_lines(wrapper))

    def read_by(self, wrapper: Wrapper) -> "Document":
        """Itself, unless the wrapper reads the page in another format."""
        way = (wrapper.format, names_lines(wrapper))
        if way == (self.format, self._lines):
            return self
        if way not in self._other_formats:
            self._other_formats[way] = Document.of(self.page, wrapper)
        return self._other_formats[way]

    def showing(self, values: Collection[str]) -> "Document":
        """Itself or, if a value is only a line between `<br>` tags, the page in lines."""
        if self.format.is_data or self._lines or not self.first_with_tag("br"):
            return self
        missing = set(map(match_key, values)) - _short_texts(self.tree.nodes)
        in_lines = Document(self.page, lines=True)
        return in_lines if missing and missing & _short_texts(in_lines.select(LINE)) else self

    @cached_property
    def _parsed(self) -> tuple[LexborHTMLParser, DataTree | None, str | None]:
        if not self.format.is_data:
            return parse_html(self._source, lines=self._lines), None, None
        try:
            data = self._read_data()
        except UnreadableDocument as error:
            return LexborHTMLParser(""), None, str(error)
        return data.mirror(), data, None

    def _read_data(self) -> DataTree:
        if not self.page.body or self.page.body.isspace():
            raise UnreadableDocument("The answer is empty.")
        if self.format.json_in:
            return Document(self.page)._json_in(self.format.json_in)
        if format_shown_by(self.page) == "html" and "<?xml" not in self._source[:TAIL]:
            title = Document(self.page).first_with_tag("title")
            titled = f': "{text_of(title)[:120]}"' if title else ""
            raise UnreadableDocument(f"The server sent HTML, not {self.format.kind}{titled}.")
        return READERS[self.format.name](self.page, self._source, self.format, self._columns)

    def _json_in(self, selector: str) -> DataTree:
        from sentinel.extract.formats.embedded import values_in
        from sentinel.extract.formats.json_tree import JsonTree

        short = SHORTHAND.match(selector)
        css, attr = (short[1], short[2]) if short else (selector, None)
        nodes = self.matches(css)
        texts = ((node.attributes.get(attr) if attr else node.text()) or "" for node in nodes)
        if values := [value for text in texts for value in values_in(text)]:
            return JsonTree(values)
        found = "holds no JSON, or JSON that was cut off" if nodes else "matches nothing"
        raise UnreadableDocument(f'`json_in` ("{selector}") {found}.')

    @cached_property
    def parser(self) -> LexborHTMLParser:
        return self._parsed[0]

    @cached_property
    def data(self) -> DataTree | None:
        """The named values of a page that is not read as HTML. The tree then mirrors them."""
        return self._parsed[1] if self.format.is_data else None

    @property
    def problem(self) -> str | None:
        """Why the page cannot be read in its format. Its tree is then empty."""
        return self._parsed[2] if self.format.is_data else None

    @cached_property
    def root(self) -> LexborNode:
        assert self.parser.root is not None
        return self.parser.root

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
        """Whether the markup ends the `html` or `body` element. Other formats are read whole."""
        if self.format.name != "html":
            return True
        return bool(END_TAG.search(self._source[-TAIL:]) or END_TAG.search(self._source))

    @property
    def is_whole_page(self) -> bool:
        """Whether the markup starts as a page does, and not as a fragment."""
        return bool(START_TAG.search(self._source))

    @cached_property
    def left_open(self) -> int:
        """How many more start tags than end tags it has, of those whose end tag is required."""
        markup = self._source if self.format.name == "html" else ""
        return sum(-1 if slash else 1 for slash in PAIRED_TAG.findall(markup))

    @cached_property
    def base_url(self) -> str:
        base = next((n for n in self.parser.tags("base") if "href" in n.attributes), None)
        return _absolute(self.page.url, (base.attributes["href"] or "") if base else "")

    def language_at(self, place: LexborNode | str | None) -> str:
        """The code of the language that the page declares there, or else that of its country."""
        stated, at = None, place if isinstance(place, LexborNode) else self.root
        while not stated and at.is_element_node and at.parent:
            stated, at = at.attributes.get("lang") or at.attributes.get("xml:lang"), at.parent
        if not stated and (node := self.parser.css_first(STATES_LANGUAGE)):
            stated = node.attributes.get("lang") or node.attributes.get("content")
        country = (urlsplit(self.page.url).hostname or "").rpartition(".")[2]
        stated = stated or COUNTRY_LANGUAGES.get(country, "")
        return re.split("[-_,]", stated)[0].strip().lower()

    @cached_property
    def _in_noscript(self) -> frozenset[int]:
        # Looking up a tag is several times quicker than running a selector over the page.
        inside: set[int] = set()
        for noscript in self.parser.tags("noscript"):
            if noscript.mem_id not in inside:
                inside.update(node.mem_id for child in noscript.iter() for node in child.traverse())
        return frozenset(inside)

    def matches(self, css: str) -> list[LexborNode]:
        """Each match once, in page order. `noscript` content counts only if `css` names it.

        `css` may also be a wrapper's item in JSONPath or XPath.
        """
        if not self._last_match or self._last_match[0] != css:
            self._last_match = (css, self._matches(css))
        return list(self._last_match[1])

    def _matches(self, css: str) -> list[LexborNode]:
        if self.format.is_data and is_path(css):
            return [entry.node for entry in self.data.items(css)] if self.data else []
        if is_path(css):
            nodes = self._xpath.find("/html" if css == "/" else css, self.root, None)
            hidden = frozenset() if "noscript" in css else self._in_noscript
            return [n for n in nodes if isinstance(n, LexborNode) and n.mem_id not in hidden]
        if "contains(" in css and (plain := as_css(css))[1]:
            with marked(self.tree, plain[1]):
                return self._css_matches(plain[0])
        return self._css_matches(css)

    def _css_matches(self, css: str) -> list[LexborNode]:
        try:
            found = {node.mem_id: node for node in self.parser.css(css)}
        except SelectolaxError as error:
            raise WrapperError(f'"{css}" is not a CSS selector.') from error
        unseen = frozenset() if "noscript" in css else self._in_noscript
        return [node for identity, node in found.items() if identity not in unseen]

    def first_below(self, scope: LexborNode, css: str) -> LexborNode | None:
        """The first match inside `scope`, which itself does not count."""
        if "contains(" in css:
            return next(iter(self.all_below(scope, css)), None)
        try:
            first = scope.css_first(css)
        except SelectolaxError as error:
            raise WrapperError(f'"{css}" is not a CSS selector.') from error
        if first is None:
            return None
        unseen = frozenset() if "noscript" in css else self._in_noscript
        if first.mem_id != scope.mem_id and first.mem_id not in unseen:
            return first
        return next(iter(self.all_below(scope, css)), None)

    @cached_property
    def _xpath(self) -> "HtmlXPath":
        from sentinel.extract.formats.html_xpath import HtmlXPath

        return HtmlXPath(self.root, self.attribute_value)

    def find(self, spec: Field, scope: LexborNode, *, many: bool) -> list[LexborNode | str]:
        """The matches of a field's `path`, or of its `column` in a table: the first, or all."""
        if not self.format.is_data:
            return self._xpath.find(spec.path or ".", scope, spec.attr)[: None if many else 1]
        found = self.data.find(spec, self.data.entry_at(scope), many) if self.data else ()
        return [each if isinstance(each, str) else each.node for each in found]

    def key_of(self, node: Node) -> str:
        """The key or column name that says what a node's value is. HTML has none."""
        data = self.data
        return data.label_of(data.entry_at(self.tree.sources[node.index])) if data else ""

    def texts_at(self, path: str) -> list[str]:
        """The values that a JSONPath or XPath finds in the whole page."""
        found = self.find(Field(path=path), self.root, many=True)
        texts = (each if isinstance(each, str) else self.value_of(each, None) for each in found)
        return [text for text in texts if text]

    def all_below(self, scope: LexborNode, css: str) -> list[LexborNode]:
        """Each match inside `scope` once, in page order."""
        if "contains(" in css:
            return self._containing_below(scope, css)
        try:
            found = {node.mem_id: node for node in scope.css(css)}
        except SelectolaxError as error:
            raise WrapperError(f'"{css}" is not a CSS selector.') from error
        unseen = frozenset() if "noscript" in css else self._in_noscript
        return [n for key, n in found.items() if key != scope.mem_id and key not in unseen]

    def _containing_below(self, scope: LexborNode, css: str) -> list[LexborNode]:
        if css not in self._containing:
            self._containing[css] = self.select(css)
        nodes, top = self._containing[css], self.tree.by_id.get(scope.mem_id)
        edges = (top.index + 1, top.stop) if top else (0, 0)
        start, stop = (bisect_left(nodes, edge, key=lambda node: node.index) for edge in edges)
        return [self.tree.sources[node.index] for node in nodes[start:stop]]

    def first_with_tag(self, tag: str) -> LexborNode | None:
        return next(iter(self.parser.tags(tag)), None)

    def select(self, css: str) -> list[Node]:
        """`matches`, as nodes of `tree`."""
        by_id = self.tree.by_id
        return [by_id[node.mem_id] for node in self.matches(css) if node.mem_id in by_id]

    def value_of(self, node: LexborNode, attr: str | None) -> str | None:
        """A field's value at `node`: that attribute, or else the visible text."""
        if self.data:
            return self.data.text_of(self.data.entry_at(node))
        return self.attribute_value(attr, node.attributes.get(attr)) if attr else text_of(node)

    def attribute_value(self, name: str, raw: str | None) -> str | None:
        """An attribute as a field gives it: trimmed, and absolute if it is an address."""
        value = (raw or "").strip()
        if value and name == "srcset":
            return SRCSET_ENTRY.sub(lambda at: _absolute(self.base_url, at[1]) + at[2], value)
        if not value or name not in URL_ATTRIBUTES:
            return value or None
        if value not in self._resolved:
            self._resolved[value] = _absolute(self.base_url, value)
        return self._resolved[value]


def _short_texts(nodes: Sequence[Node]) -> set[str]:
    return {match_key(node.text) for node in nodes if node.end - node.start <= LONGEST_LINE}


def _absolute(base: str, link: str) -> str:
    if "\\" in link and (path := WEB_PATH.match(link)):
        link = path[0].replace("\\", "/") + link[path.end() :]
    # A whole address is published as the page wrote it: urljoin would drop a final "?" or "#".
    if link.startswith(("https://", "http://")) and link.isprintable() and "/." not in link:
        return link
    try:
        return urljoin(base, link.strip())
    except ValueError:
        return link
