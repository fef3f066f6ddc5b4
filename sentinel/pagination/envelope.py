"""What a page of an API says around its records: links, cursors, flags and errors."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from sentinel.extract import Document
from sentinel.extract.formats.data_tree import RELATIONS, Entry
from sentinel.model import Field, Wrapper

WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
MORE = re.compile(
    r"\b(?:has (?:more|next)(?: \w+)?|more (?:results|records|items|available)"
    r"|is truncated|exceeded transfer limit)$"
)
PAGING = re.compile(r"meta|pag|info|cursor|link", re.IGNORECASE)
"""Keys under which a flag is about the records, and not about another list."""
ERROR = re.compile(r"\b(?:errors?|exception|fault)\b(?! count)")
STATUS = re.compile(r"(?:status|stat|result|success|ok)")
FAILED = (False, "error", "fail", "failed", "failure")
MOST_NOTES = 2000
"""A page's own links and flags come long before this. The rest is data of another kind."""


@dataclass(frozen=True)
class Note:
    """One value outside the records."""

    selector: str
    key: str
    name: str
    """The words of its key and of the one above that, in lower case."""
    value: object
    is_about_items: bool


def is_set(value: object) -> bool:
    return value is not None and value is not False and value not in ("", [], {})


class Envelope:
    """A page without the items of `wrapper`. That of an HTML page has nothing in it."""

    def __init__(self, document: Document, wrapper: Wrapper | None) -> None:
        self.url = document.page.url
        self._data = data = document.data
        self._is_json = document.format.kind == "JSON"
        self._item = wrapper.item if wrapper else None
        self._items = set(data.items(wrapper.item)) if data and wrapper else set()
        self.notes: list[Note] = []
        self.lists: set[str] = set()
        """The places of the lists that have something in them."""
        self.item_lists: set[str] = set()
        """Those of them that hold the items."""
        self._holders = {step for item in self._items for step in item.below()}
        if data and not document.format.is_table:
            for root in data.roots:
                self._read(root, ())

    def select(self, selector: str) -> list[object]:
        """The values at a JSONPath or XPath. An explicit null is one."""
        data, spec = self._data, Field(path=selector)
        found = (
            [each for root in data.roots for each in data.find(spec, root, True)] if data else []
        )
        return [each if isinstance(each, str) else self._value_of(each) for each in found]

    def news_since(self, before: "Envelope") -> list[Note]:
        """The notes that have a value, and had none on that page."""
        known = {note.selector for note in before.filled}
        return [note for note in self.filled if note.selector not in known]

    @cached_property
    def filled(self) -> list[Note]:
        return [note for note in self.notes if is_set(note.value)]

    @cached_property
    def has_more(self) -> bool | None:
        """What the page says of further pages, if anything."""
        named = (note for note in self.notes if note.is_about_items and MORE.search(note.name))
        flags = {note.value for note in named if isinstance(note.value, bool)}
        return flags.pop() if len(flags) == 1 else None

    @property
    def error(self) -> str | None:
        """The page's words, if it reports an error."""
        failed = any(STATUS.fullmatch(n.name) and n.value in FAILED for n in self.notes)
        named = any(ERROR.search(n.name) and n.value not in (0, "0") for n in self.filled)
        if not (failed or named):
            return None
        return " ".join(n.value for n in self.filled if isinstance(n.value, str)) or "no cause"

    @property
    def has_empty_list(self) -> bool:
        return bool(self._data and self._item is not None and self._data.has_empty(self._item))

    @property
    def size(self) -> int | None:
        """How many records the API counts on the page. None if the items are a part, or nested."""
        if not (first := next(iter(self._items), None)) or first.parent is None:
            return None
        like = {each for each in first.parent.members if each.key == first.key}
        return len(like) if like == self._items else None

    def number_under(self, key: str) -> int | None:
        texts = (str(note.value) for note in self.notes if note.key == key)
        return next((int(text) for text in texts if re.fullmatch("[0-9]{1,9}", text)), None)

    def _read(self, entry: Entry, keys: tuple[str, ...]) -> None:
        assert self._data
        for member in entry.members:
            if len(self.notes) > MOST_NOTES:
                return
            if member in self._items or (member in self._holders and member.key is None):
                self.item_lists.add(place := _place_of(member))
                self.lists.add(place)
            elif relation := next(filter(None, map(member.member, RELATIONS)), None):
                for part in _addresses_in(member):
                    self._add(part, (relation.text, part.key or ""))
            elif member.children is None and member.key:
                self._add(member, (*keys, member.key))
            elif not self._data.is_listed(member) or ERROR.search(_words(keys[-1:])):
                self._read(member, (*keys, member.key) if member.key else keys)
                if member.children is None:
                    self._add(member, keys)
            else:
                self.lists.add(_place_of(member))

    def _add(self, entry: Entry, keys: tuple[str, ...]) -> None:
        assert self._data
        steps = entry.below()
        is_link = entry.parent is not None and any(map(entry.parent.member, RELATIONS))
        selector = self._data.field_at(steps, "name" if is_link else "position").path or "."
        named = [key.rpartition(":")[2] for key in keys if key != "#text"][-2:]
        key = named[-1].lstrip("@") if named else ""
        near = all(step in self._holders or PAGING.search(step.key or "") for step in steps[:-1])
        self.notes.append(Note(selector, key, _words(named), self._value_of(entry), near))

    def _value_of(self, entry: Entry) -> object:
        assert self._data
        if self._is_json:
            return entry.value
        text = self._data.text_of(entry)
        return {"true": True, "false": False, "": None}.get(text, text)


def _addresses_in(link: Entry) -> Iterator[Entry]:
    return (each for each in link.members if (each.key or "").lstrip("@") in ("href", "url", "uri"))


def _place_of(member: Entry) -> str:
    return ".".join(step.key for step in member.below()[:-1] if step.key) or "$"


def _words(keys: tuple[str, ...] | list[str]) -> str:
    return " ".join(WORD.findall(" ".join(keys))).lower()
