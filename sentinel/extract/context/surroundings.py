"""What stands around a list: the heading above, the entries between, the notes beside it."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from sentinel.extract.context.markup import is_hidden, is_shown_element, lineage, name_of, siblings
from sentinel.extract.text import text_of
from sentinel.model import Note
from sentinel.sampling import evenly

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6", "caption", "legend", "summary")
HEADINGS = ", ".join(HEADING_TAGS)
ASIDES = frozenset({"nav", "aside", "footer", "form"})
LONGEST_NOTE = 200
REACH = 8
"""How many elements on each side are looked at, at each level."""
NOTE_LEVELS = 4
FAR_END = 2
MOST_NOTES = 12
"""On each side."""
MOST_SECTIONS = 8


class Surroundings:
    """The elements around one list's items."""

    def __init__(self, items: Sequence[LexborNode]) -> None:
        self._items = items
        self._counts: dict[int, int] = {}
        """How many items each element holds, counted up to two."""
        self._headings: dict[int, str] = {}
        for item in items:
            at: LexborNode | None = item
            while at is not None and (count := self._counts.get(at.mem_id, 0)) < 2:
                self._counts[at.mem_id] = count + 1
                at = at.parent

    def holds_one(self, node: LexborNode) -> bool:
        """Whether exactly one item is in the node. An item is in itself."""
        return self._counts.get(node.mem_id) == 1

    @cached_property
    def starts(self) -> list[LexborNode]:
        """The first item in each of the elements that hold the list, and the last of all."""
        firsts: dict[int, LexborNode] = {}
        for item in self._items:
            holder = item.parent
            while holder is not None and self._counts[holder.mem_id] == 1:
                holder = holder.parent
            firsts.setdefault(holder.mem_id if holder else 0, item)
        return [*evenly(list(firsts.values()), MOST_SECTIONS), self._items[-1]]

    def _levels(self, item: LexborNode) -> list[LexborNode]:
        """The item's whole entry in the list, and then its ancestors."""
        return lineage(item)[self._entry_height :] if len(self._items) > 1 else lineage(item)

    @cached_property
    def _entry_height(self) -> int:
        """How far above an item its entry is. A section with one item in it is no entry."""
        heights = (sum(map(self.holds_one, lineage(item))) for item in self.starts)
        return max(min(heights) - 1, 0)

    def _others(self, node: LexborNode, *, before: bool) -> Iterator[LexborNode]:
        return islice(siblings(node, before=before, without=self._counts), REACH)

    def heading_above(self, item: LexborNode) -> str:
        for level in self._levels(item):
            if level.mem_id not in self._headings:
                self._headings[level.mem_id] = self._heading_before(level)
            if heading := self._headings[level.mem_id]:
                return heading
        return ""

    def _heading_before(self, level: LexborNode) -> str:
        for other in self._others(level, before=True):
            if other.tag in ASIDES or name_of(other) == name_of(level):
                continue
            heading = other if other.tag in HEADING_TAGS else other.css_first(HEADINGS)
            # The title of another entry heads nothing.
            if heading and other.tag == level.tag and level.css_first(heading.tag or "*"):
                continue
            # A block with much else in it is a section of its own.
            if heading and (text := text_of(heading)) and _is_short(other, text):
                return text[:LONGEST_NOTE]
        return ""

    def between(self) -> set[str]:
        """The names of the elements that stand among the entries and hold no item."""
        ends = (self._levels(item)[:1] for item in (self._items[0], self._items[-1]))
        lists = {up.mem_id: up for level in ends for at in level if (up := at.parent)}
        inside = (child for parent in lists.values() for child in parent.iter())
        others = (child for child in inside if child.mem_id not in self._counts)
        return set(map(name_of, filter(is_shown_element, others)))

    def notes(self) -> list[Note]:
        """Each short element just before or after the list."""
        sides = (
            self._notes_beside(self._items[0], before=True),
            self._notes_beside(self._items[-1]),
        )
        return [note for side in sides for note in list(dict.fromkeys(side))[:MOST_NOTES]]

    def _notes_beside(self, item: LexborNode, *, before: bool = False) -> Iterator[Note]:
        # What stands directly in the body, such as a banner, is about the whole site.
        levels = self._levels(item)
        for level in levels[: max(2, min(NOTE_LEVELS, len(levels) - 1))]:
            look = self._near_and_far if level is levels[0] else self._others
            for other in look(level, before=before):
                if other.tag not in ASIDES and _is_short(other) and not is_hidden(other):
                    login = other.css_first('input[type="password"]') is not None
                    as_entry = level is levels[0] and other.tag == level.tag
                    yield Note(name_of(other), text_of(other), not before, login, as_entry)

    def _near_and_far(self, entry: LexborNode, *, before: bool) -> Iterator[LexborNode]:
        """The list may end far from its last item, behind the entries that a filter leaves out."""
        others = siblings(entry, before=before, without=self._counts)
        near = list(islice(others, REACH))
        if near and near[-1].tag == entry.tag:
            near += deque(others, maxlen=FAR_END)
        return iter(near)


def is_followed(nodes: Sequence[LexborNode]) -> bool:
    """Whether any text comes after the element that holds the first and the last of the nodes."""
    if not nodes:
        return False
    last = {each.mem_id for each in lineage(nodes[-1])[1:]}
    shared = [each for each in lineage(nodes[0])[1:] if each.mem_id in last]
    later = (each for at in shared for each in siblings(at, before=False))
    return any(each.text(strip=True) for each in later)


def _is_short(node: LexborNode, heading: str = "") -> bool:
    return len(node.text(strip=True)) <= LONGEST_NOTE + len(heading)
