"""A document of named values, mirrored as elements so that it is verified and repaired as HTML is.

Paths run on the document itself. The mirror has one element for each entry, with its key as class.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from html import escape
from typing import Any, Literal

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sentinel.errors import UnreadableDocument
from sentinel.extract.text import text_of
from sentinel.model import Field

DEEPEST = 90
"""Real documents stay under 30 levels, and JSONPath's `..` gives up at 100."""
MOST_VALUES = 400_000
"""About half as many as fit in a worker's default memory, since a repair holds two documents."""
MOST_SPLITS = 40
"""Lists of one shape in more places than this are parts of records, and no lists of their own."""
RELATIONS = ("rel", "relation", "@rel")
"""Keys that say which of several links an entry is."""
NAMING_KEYS = (*RELATIONS, "name", "key", "label", "id", "type", "@type", "@name", "@key", "@id")
"""Keys whose value says which one of several like entries this is."""
PAIR_NAMES = ("name", "key", "label", "@name", "@key")
MOST_IN_PAIR = 3
PLAIN_KEYS = frozenset({"", "value", "values", "text", "#text", "_", "rendered", "@href", "@value"})
"""Keys that say nothing, so that the one above them names the value."""

Pick = Literal["position", "name", "all"]
"""Which of several like siblings a path takes."""


class Entry:
    """A value, or a container of entries."""

    __slots__ = ("children", "key", "node", "parent", "position", "value")
    node: LexborNode

    def __init__(self, parent: "Entry | None", key: str | None, position: int, value: Any) -> None:
        self.parent = parent
        self.key = key
        """None in an array."""
        self.position = position
        """Among the siblings with the same key, from 0."""
        self.value = value
        self.children: dict[str | int, Entry] | None = None

    @property
    def members(self) -> list["Entry"]:
        return list(self.children.values()) if self.children else []

    @property
    def text(self) -> str:
        return text_of(self.node)

    @property
    def is_named_value(self) -> bool:
        """Whether it is a pair such as {"name": "price", "value": 5}, or a link with a `rel`."""
        return bool(self.name_of_pair() or self.member("@rel"))

    def name_of_pair(self) -> "Entry | None":
        is_small = 1 < len(self.children or ()) <= MOST_IN_PAIR
        if not (is_small and any((each.key or "").lower() in PLAIN_KEYS for each in self.members)):
            return None
        return next(filter(None, map(self.member, PAIR_NAMES)), None)

    def below(self, top: "Entry | None" = None) -> list["Entry"]:
        """The way down to this entry, without `top` or the root."""
        steps, at = [], self
        while at is not top and at.parent is not None:
            steps.append(at)
            at = at.parent
        return steps[::-1]

    def naming_member(self) -> "Entry | None":
        """The member that tells this entry from its like siblings, such as `name` or `@rel`."""
        like = [each for each in self.parent.members if each.key == self.key] if self.parent else []
        for key in NAMING_KEYS:
            own = self.member(key)
            if own and own.children is None and isinstance(own.value, str) and own.text:
                others = (each.member(key) for each in like if each is not self)
                if all(other is None or other.value != own.value for other in others):
                    return own
        return None

    def member(self, key: str) -> "Entry | None":
        return next((each for each in self.members if each.key == key), None)


class DataTree(ABC):
    """The entries of one document. A subclass adds them, and knows its language of paths."""

    marks_lists = True
    """Whether a list can be told by its syntax, even when it is empty."""
    ends_mid_line = False
    """Whether it is made of lines, and the last has no line end."""

    def __init__(self) -> None:
        self.roots: list[Entry] = []
        self._entries: list[Entry] = []
        self._markup: list[str] = ["<html><body>"]

    def __del__(self) -> None:
        # Entries and their parents form cycles, which would hold the mirror for long.
        for entry in self._entries:
            entry.parent = None

    @abstractmethod
    def items(self, path: str) -> list[Entry]:
        """The matches of a wrapper's `item`."""

    @abstractmethod
    def find(self, spec: Field, scope: Entry, many: bool) -> Sequence[Entry | str]:
        """A field's matches. One that is no entry, such as a function's result, is a text."""

    @abstractmethod
    def field_at(self, steps: Sequence[Entry], pick: Pick = "position") -> Field:
        """The field that goes down these steps."""

    @abstractmethod
    def list_path(self, steps: Sequence[Entry], fixed: int) -> str:
        """The item for all entries of this shape below the first `fixed` steps."""

    @abstractmethod
    def is_listed(self, entry: Entry) -> bool:
        """Whether the entry is one of any number, and not a named part of its parent."""

    @abstractmethod
    def has_empty(self, item: str) -> bool:
        """Whether what would hold the items is there. Ask only where there are none."""

    def text_of(self, entry: Entry) -> str:
        return entry.text

    def shape_step(self, entry: Entry) -> str | None:
        """What the entry adds to the shape that it shares with its like."""
        return entry.key

    def _open(self, parent: Entry | None, key: str | None, position: int, value: Any) -> Entry:
        entry = Entry(parent, key, position, value)
        entry.children = {}
        self._entries.append(entry)
        if len(self._entries) > MOST_VALUES:
            raise too_many_values()
        self._markup.append(_start_tag("div", key))
        return entry

    def _close(self) -> None:
        self._markup.append("</div>")

    def _leaf(
        self, parent: Entry | None, key: str | None, position: int, value: Any, text: str
    ) -> Entry:
        entry = Entry(parent, key, position, value)
        self._entries.append(entry)
        if len(self._entries) > MOST_VALUES:
            raise too_many_values()
        self._markup.append(
            f"{_start_tag('p', key)}{text.replace('&', '&amp;').replace('<', '&lt;')}</p>"
        )
        return entry

    def mirror(self) -> LexborHTMLParser:
        """Parses the mirror, once all entries are added, and gives each its element."""
        # JSON may escape half of a surrogate pair, which cannot be stored.
        parser = LexborHTMLParser("".join(self._markup).encode(errors="replace"))
        self._markup.clear()
        assert parser.body is not None
        elements = parser.body.traverse()
        next(elements)
        for entry, element in zip(self._entries, elements, strict=True):
            entry.node = element
        self._by_id = {entry.node.mem_id: entry for entry in self._entries}
        return parser

    def entry_at(self, node: LexborNode) -> Entry:
        """The mirror's `html` and `body` stand for the root."""
        return self._by_id.get(node.mem_id) or self.roots[0]

    def label_of(self, entry: Entry) -> str:
        """The nearest key that says what a value is. In a pair of name and value, the name."""
        for step in reversed(entry.below()):
            if step.key is not None and step.key.lower() not in PLAIN_KEYS:
                return step.key.rpartition(":")[2]
            if step.parent and (name := step.parent.name_of_pair()) and self.is_listed(step.parent):
                return name.text
        return ""

    @cached_property
    def shapes(self) -> dict[tuple[str | None, ...], list[Entry]]:
        """The entries that the same keys lead to."""
        shapes: dict[tuple[str | None, ...], list[Entry]] = defaultdict(list)
        own: dict[Entry | None, tuple[str | None, ...]] = {}
        for entry in self._entries:
            shape = (*own[entry.parent], self.shape_step(entry)) if entry.parent else ()
            shapes[shape].append(entry)
            if entry.children:
                own[entry] = shape
        return dict(shapes)

    def lists(self) -> Iterator[tuple[str, list[Entry]]]:
        """Each set of entries that could be the items, with its path."""
        for entries in self.shapes.values():
            steps = entries[0].below()
            listed = [n for n, step in enumerate(steps, 1) if self.is_listed(step)]
            # One object may be the only record. An array or a holder of one list is none.
            is_record = not listed and any(
                each.children is None and not self.is_listed(each) for each in entries[0].members
            )
            if listed[-1:] != [len(steps)] and not is_record:
                continue
            yield self.list_path(steps, 0), entries
            for fixed in listed[:-1]:
                yield from self._parts(entries, fixed)

    def _parts(self, entries: list[Entry], fixed: int) -> Iterator[tuple[str, list[Entry]]]:
        parts: dict[Entry, list[Entry]] = defaultdict(list)
        for entry in entries:
            parts[entry.below()[fixed - 1]].append(entry)
            if len(parts) > MOST_SPLITS:
                return
        for part in parts.values() if len(parts) > 1 else ():
            yield self.list_path(part[0].below(), fixed), part


@lru_cache(maxsize=4096)
def _start_tag(tag: str, key: str | None) -> str:
    return f'<{tag} class="{escape(key[:80])}">' if key else f"<{tag}>"


def too_deep(kind: str) -> UnreadableDocument:
    return UnreadableDocument(f"The {kind} is nested over {DEEPEST} deep.")


def too_many_values() -> UnreadableDocument:
    return UnreadableDocument(
        f"The document has over {MOST_VALUES:,} values. Ask the server for a part of it."
    )
