"""XML, RSS and Atom among it, with XPath 1.0 as its language."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from html import unescape
from html.entities import html5

from lxml import etree

from sentinel.errors import UnreadableDocument
from sentinel.extract.formats import xpath
from sentinel.extract.formats.data_tree import DEEPEST, DataTree, Entry, Pick, too_deep
from sentinel.extract.formats.paths import split_filter
from sentinel.extract.formats.xpath import NOT_IN_XML, Element
from sentinel.extract.text import collapse
from sentinel.model import Field

TEXT = ""
"""The key of an element's own text, where it has attributes or children too."""
DECLARATION = re.compile(r"\A[\s\ufeff]*(?:<\?xml\s[^>]*>)?")
AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:(#\d+|#x[\da-fA-F]+|[\w.-]+);)?", re.S)
LONGEST_FULL_PATH = 3
"""A person writes `//item` for what lies deeper."""
CUT_OFF = re.compile("Premature end|not finished|Couldn't find end|not terminated")


def parse_xml(text: str) -> Element:
    """Entities that the document declares itself are read. No file or address ever is."""
    text = AMPERSAND.sub(_mended, NOT_IN_XML.sub(" ", DECLARATION.sub("", text)))
    parser = etree.XMLParser(
        resolve_entities="internal",  # type: ignore[arg-type]
        no_network=True,
        load_dtd=False,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        return etree.fromstring(text, parser)
    except etree.XMLSyntaxError as error:
        cause = str(error.msg)
        if "depth" in cause and "entity" not in cause:
            raise too_deep("XML") from error
        if "ntity" in cause:
            said = "The XML has an entity that is unknown, external or far too large"
        elif CUT_OFF.search(cause) or (text.startswith("<") and text.rstrip()[-1:] != ">"):
            said = "The XML was cut off before its end"
        else:
            said = "The answer is no well-formed XML"
        raise UnreadableDocument(f"{said}: {collapse(cause)[:150]}.") from error


def _mended(found: re.Match[str]) -> str:
    """Feeds that are made by templates have bare ampersands, and the entities of HTML."""
    if found[0] == "&":
        return "&amp;"
    if found[1] and (found[1][0] == "#" or f"{found[1]};" in html5):
        return "".join(f"&#{ord(sign)};" for sign in NOT_IN_XML.sub(" ", unescape(found[0])))
    return found[0]


class XmlTree(DataTree):
    """An element's attributes are its first members, under keys such as `@href`."""

    marks_lists = False

    def __init__(self, root: Element) -> None:
        super().__init__()
        self._of_element: dict[Element, Entry] = {}
        self._names: set[str] = set()
        self.roots = [self._add(None, self._name(root), 0, root, 0)]
        self._prefixed = frozenset(name for name in self._names if ":" in name)

    def _name(self, element: Element, attribute: str = "") -> str:
        uri, _, local = (attribute or str(element.tag)).rpartition("}")
        prefix = None if attribute else element.prefix
        if attribute and uri:
            prefix = next((p for p, each in element.nsmap.items() if p and each == uri[1:]), "xml")
        self._names.add(name := f"{prefix}:{local}" if prefix else local)
        return name

    def _add(self, parent: Entry | None, key: str, at: int, element: Element, depth: int) -> Entry:
        attributes, is_bare = element.items(), len(element) == 0
        if is_bare and not attributes:
            entry = self._of_element[element] = self._leaf(
                parent, key, at, element, element.text or ""
            )
            return entry
        if depth >= DEEPEST:
            raise too_deep("XML")
        entry = self._of_element[element] = self._open(parent, key, at, element)
        members = [
            self._leaf(entry, f"@{self._name(element, str(name))}", 0, value, str(value))
            for name, value in attributes
        ]
        if is_bare or _has_words(element.text):
            members.append(self._leaf(entry, TEXT, 0, element.text, element.text or ""))
        seen: Counter[str] = Counter()
        for child in element:
            name = self._name(child)
            members.append(self._add(entry, name, seen[name], child, depth + 1))
            seen[name] += 1
            if _has_words(child.tail):
                members.append(self._leaf(entry, TEXT, 1, child.tail, child.tail or ""))
        entry.children = dict(enumerate(members))
        self._close()
        return entry

    def text_of(self, entry: Entry) -> str:
        if entry.children is None:
            return entry.text
        is_prose = any(each.key == TEXT for each in entry.members)
        return collapse(("" if is_prose else " ").join(entry.value.itertext()))

    def items(self, path: str) -> list[Entry]:
        found = xpath.run("/*" if path == "/" else path, self._prefixed, self.roots[0].value)
        return [self._of_element[each] for each in found if not isinstance(each, str)]

    def find(self, spec: Field, scope: Entry, many: bool) -> Sequence[Entry | str]:
        if not isinstance(scope.value, Element):
            return []
        found = xpath.run(spec.path or ".", self._prefixed, scope.value)
        if not many and len(found) > 1:
            # In RSS, `link` is not meant to be the `atom:link` before it.
            first = getattr(found[0], "tag", "").rpartition("}")[2]
            plain = (
                e for e in found if isinstance(e, Element) and self._of_element[e].key == first
            )
            found = [next(plain, found[0])]
        return [self._place(each) for each in found[: None if many else 1]]

    def _place(self, match: Element | str) -> Entry | str:
        if not isinstance(match, str):
            entry = self._of_element[match]
            return entry.members[-1] if entry.children and len(match) == 0 else entry
        if name := getattr(match, "attrname", None):
            owner: Element = match.getparent()  # type: ignore[attr-defined]
            return self._of_element[owner].members[list(owner.attrib).index(name)]
        return collapse(match)

    def has_empty(self, item: str) -> bool:
        holder = split_filter(item)[0].rpartition("/")[0].rstrip("/")
        if not holder or "|" in item or holder.count("[") != holder.count("]") or item[0] != "/":
            return True
        return bool(xpath.run(holder, self._prefixed, self.roots[0].value))

    @cached_property
    def _listed(self) -> set[Entry]:
        repeated = (like for like in self.shapes.values() if any(each.position for each in like))
        return {entry for like in repeated for entry in like if entry.key != TEXT}

    def is_listed(self, entry: Entry) -> bool:
        return entry in self._listed

    def field_at(self, steps: Sequence[Entry], pick: Pick = "position") -> Field:
        path = "/".join(_step(each, pick) for each in steps if each.key != TEXT)
        return Field(path=f"./{path}" if path else None)

    def list_path(self, steps: Sequence[Entry], fixed: int) -> str:
        if not steps:
            return "/*"
        names = [
            (_step(step, "name") + "[1]" * _is_unmarked(step))
            if number < fixed and self.is_listed(step)
            else step.key or ""
            for number, step in enumerate(steps)
        ]
        is_unique = sum(shape[-1:] == (steps[-1].key,) for shape in self.shapes) == 1
        if len(steps) >= LONGEST_FULL_PATH and is_unique and not fixed:
            return f"//{names[-1]}"
        return "/".join(["", self.roots[0].key or "", *names])


def _has_words(text: str | None) -> bool:
    return bool(text and not text.isspace())


def _is_unmarked(entry: Entry) -> bool:
    return _step(entry, "name") == entry.key


def _step(entry: Entry, pick: Pick) -> str:
    name = entry.naming_member() if pick == "name" else None
    if name and not {"'", '"'} <= set(name.value):
        return f"{entry.key}[{name.key}={xpath.quoted(name.value)}]"
    is_first = pick == "all" or not entry.position
    return entry.key or "" if is_first else f"{entry.key}[{entry.position + 1}]"
