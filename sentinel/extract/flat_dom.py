"""A page as a flat list of labelled nodes, text included, and the page without some of them."""

from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sentinel.extract.document import URL_ATTRIBUTES, Document
from sentinel.extract.text import INVISIBLE, collapse
from sentinel.model import HTML, Format, Page

TEXT = "#text"
ONLY_EMPTIED = frozenset({"html", "head", "body", "frameset", "base", "td", "th"})
"""What stays depends on these: links on `base`, a row's columns on its cells."""
EMBEDDING = frozenset({"audio", "video", "iframe", "object"})
CHARSET_DECLARATIONS = 'meta[charset], meta[http-equiv="content-type" i]'


class Outline:
    """Elements and text nodes in document order. Comments and blank text are left out.

    Node `n` is `tags[n]` and `contents[n]`; its descendants are `n + 1` up to `stops[n]`.
    """

    def __init__(self, page: Page, form: Format = HTML) -> None:
        self._document = Document(page, form)
        self._sources: list[LexborNode] = []
        self.tags: list[str] = []
        self.contents: list[str] = []
        """What a node holds besides its children: text, a script's code, an image's attributes."""
        self.parents: list[int] = []
        """The root's is -1."""
        self.stops: list[int] = []
        self._read()

    def __len__(self) -> int:
        return len(self.tags)

    def is_leaf(self, node: int) -> bool:
        return self.stops[node] == node + 1

    def texts(self) -> list[str]:
        return [text for tag, text in zip(self.tags, self.contents, strict=True) if tag == TEXT]

    def cut(self, subtrees: Iterable[int]) -> bytes:
        """The page in UTF-8 without these disjoint subtrees. The outline is spent afterwards."""
        for node in subtrees:
            self._remove(node)
        parser = self._document.parser
        for declaration in parser.css(CHARSET_DECLARATIONS):
            declaration.decompose()
        head, utf8 = parser.head, LexborHTMLParser('<meta charset="utf-8">').css_first("meta")
        assert head is not None and utf8 is not None
        if head.child is None:
            head.insert_child(utf8)
        else:
            head.child.insert_before(utf8)
        self._sources.clear()
        return (parser.html or "").encode()

    def _remove(self, subtree: int) -> None:
        node = subtree
        while node < self.stops[subtree]:
            if self.tags[node] in ONLY_EMPTIED:
                node += 1
            else:
                # A space, so that the words on either side do not join.
                self._sources[node].replace_with(" ")
                node = self.stops[node]

    def _read(self) -> None:
        parent = -1
        source: LexborNode | None = self._document.root
        # A loop and not recursion: pages can nest deeper than Python's stack.
        while source is not None or parent >= 0:
            if source is None:
                self._close(parent)
                source = self._sources[parent].next if parent else None
                parent = self.parents[parent]
                continue
            tag = source.tag or "-"
            if tag == "-text":
                if text := collapse(source.text_content or ""):
                    self._open(source, TEXT, text, parent)
            elif tag[0] != "-":
                key = source.attributes.get("class") if self._document.data else None
                parent = self._open(source, f"{tag}.{key}" if key else tag, "", parent)
                source = None if tag in INVISIBLE else source.child
                continue
            source = source.next

    def _open(self, source: LexborNode, tag: str, content: str, parent: int) -> int:
        node = len(self.tags)
        self._sources.append(source)
        self.tags.append(tag)
        self.contents.append(content)
        self.parents.append(parent)
        self.stops.append(node + 1)
        return node

    def _close(self, node: int) -> None:
        self.stops[node] = len(self.tags)
        tag, source = self.tags[node], self._sources[node]
        # Attributes count only where they are the content. Elsewhere they vary within one
        # template: the target of "Next", the class that marks the current menu entry.
        if tag in INVISIBLE:
            code = source.html if tag == "template" else source.inner_html
            self.contents[node] = self._attributes(source) + collapse(code or "")
        elif self.is_leaf(node) or tag in EMBEDDING:
            self.contents[node] = self._attributes(source)

    def _attributes(self, source: LexborNode) -> str:
        return repr(sorted((name, self._value(name, v)) for name, v in source.attributes.items()))

    def _value(self, name: str, raw: str | None) -> str:
        value = collapse(raw or "")
        # "../logo.png" here and "logo.png" one folder up are one image.
        if name in URL_ATTRIBUTES and not value.startswith("#"):
            return self._document.attribute_value(name, value) or ""
        return value
