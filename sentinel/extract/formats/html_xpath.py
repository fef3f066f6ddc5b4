"""XPath on HTML. Our parser has none, so it runs on a copy of the tree in lxml."""

import re
from collections.abc import Callable
from contextlib import suppress

from lxml import etree
from selectolax.lexbor import LexborNode

from sentinel.extract.formats import xpath
from sentinel.extract.formats.xpath import NOT_IN_XML, Element
from sentinel.extract.text import collapse

ROW_STEP = re.compile(r"(?<![/.])/tr\b", re.IGNORECASE)
ODD_IN_TAG = re.compile(r"[^\w:.-]")


class HtmlXPath:
    """Runs expressions on one page, and answers with the page's own nodes."""

    def __init__(self, root: LexborNode, attribute_value: Callable[[str, str], str | None]) -> None:
        self._root = root
        self._attribute_value = attribute_value
        self._copies: dict[bool, _Copy] = {}

    def find(self, path: str, scope: LexborNode, attr: str | None) -> list[LexborNode | str]:
        """A match of the attribute `attr` is given as its element."""
        # Scrapers that were written for lxml or Scrapy know nothing of the tbody that browsers add.
        with_tbody = not ROW_STEP.search(path) or bool(re.search("t(?:body|head|foot)", path))
        if with_tbody not in self._copies:
            self._copies[with_tbody] = _Copy(self._root, with_tbody=with_tbody)
        copy = self._copies[with_tbody]
        found: list[LexborNode | str | None] = []
        for match in xpath.run(path, None, copy.elements[scope.mem_id]):
            name = getattr(match, "attrname", None)
            if not isinstance(match, str):
                found.append(copy.nodes[match])
            elif name and name == attr:
                found.append(copy.nodes[match.getparent()])  # type: ignore[attr-defined]
            else:
                found.append(self._attribute_value(name, match) if name else collapse(match))
        return [each for each in found if each is not None]


class _Copy:
    """The page in lxml, with the way from each element to its twin and back."""

    def __init__(self, root: LexborNode, *, with_tbody: bool) -> None:
        top = etree.HTMLParser().makeelement("html")
        self.elements: dict[int, Element] = {}
        self.nodes: dict[Element, LexborNode] = {}
        self._pair(root, top)
        # A stack and not recursion: pages can nest deeper than Python's stack.
        pending: list[tuple[LexborNode | None, Element]] = [(root.child, top)]
        last: dict[Element, Element] = {}
        while pending:
            node, parent = pending.pop()
            if node is None:
                continue
            pending.append((node.next, parent))
            if node.is_text_node:
                text = NOT_IN_XML.sub(" ", node.text_content or "")
                if (before := last.get(parent)) is not None:
                    before.tail = (before.tail or "") + text
                else:
                    parent.text = (parent.text or "") + text
            elif node.tag == "tbody" and not with_tbody:
                self.elements[node.mem_id] = parent
                pending.append((node.child, parent))
            elif node.is_element_node:
                last[parent] = etree.SubElement(
                    parent, ODD_IN_TAG.sub("_", (node.tag or "").lower())
                )
                self._pair(node, last[parent])
                pending.append((node.child, last[parent]))

    def _pair(self, node: LexborNode, element: Element) -> None:
        self.elements[node.mem_id], self.nodes[element] = element, node
        for name, value in node.attributes.items():
            # Browsers take any attribute name, and no expression could ask for such a one.
            with suppress(ValueError):
                element.set(name.lower(), NOT_IN_XML.sub(" ", value or ""))
