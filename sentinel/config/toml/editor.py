"""Changes single values in TOML text. Every other line stays as it is, with its line end.

tomlkit edits only the inside of inline values here. Given a whole file, it gathers [[tables]] that
stand apart, and adds a key below the comments that belong to the next table.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

from sentinel.config.toml.reader import LINE_END
from sentinel.config.toml.writer import toml_key, toml_value

Place = tuple[str | int, ...]
"""The keys that lead to a value. A number picks one of a list's tables."""

TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*"|'{3}.*?'{3,5}|'[^']*'|#[^\r\n]*|[][{}=]|'''
    + LINE_END.pattern,
    re.DOTALL,
)
BARE_KEY = re.compile(r"[\w-]+", re.ASCII)


@dataclass(eq=False)
class _Statement:
    """A header, a key with its value, or a line with neither. Its text is its three parts."""

    order: tuple[int, ...]
    start: str
    """Up to the value."""
    value: str
    end: str
    """The comment and the line end."""
    place: Place = ()
    table: Place = ()
    """The place of the header above it, or its own."""


class TomlText:
    """A valid TOML file's text, on its way to being changed."""

    def __init__(self, text: str) -> None:
        ends = LINE_END.findall(text)
        self._line_end = ends[-1] if ends else "\n"
        self._statements = list(_placed(_statements(text)))
        self._at: dict[Place, _Statement] = {}
        self._below: dict[Place, dict[_Statement, None]] = defaultdict(dict)
        for statement in self._statements:
            self._index(statement)

    def __str__(self) -> str:
        in_order = sorted(self._statements, key=lambda each: each.order)
        *texts, last = [text for s in in_order if (text := s.start + s.value + s.end)] or [""]
        return "".join(t if t[-1] in "\r\n" else t + self._line_end for t in texts) + last

    def is_table(self, place: Place) -> bool:
        """Whether its keys have lines of their own."""
        return bool(self._below[place]) and not self._holder(place)

    def has_comment(self, place: Place) -> bool:
        return any("#" in statement.end for statement in self._below[place])

    def set(self, place: Place, value: Any) -> None:
        if holder := self._holder(place):
            self._set_within(holder, place, value)
        elif self.is_table(place) and isinstance(value, Mapping) and value:
            for key, inner in value.items():
                self.set((*place, key), inner)
            depth = len(place)
            for key in {s.place[depth] for s in self._below[place] if len(s.place) > depth}:
                if key not in value:
                    self.delete((*place, key))
        else:
            self.delete(place)
            self._add(place, toml_value(value))

    def delete(self, place: Place) -> None:
        if (holder := self._holder(place)) and holder.place != place:
            self._set_within(holder, place, None)
            return
        for statement in list(self._below[place]):
            statement.start = statement.value = statement.end = ""
            self._at.pop(statement.place, None)
            for prefix in _prefixes(statement.place):
                del self._below[prefix][statement]

    def delete_if_empty(self, place: Place) -> None:
        """A header with nothing below it, or `{}`, if it has no comment."""
        is_empty = self._below[place] and all(
            s.place == place and not s.value.strip("{ }") for s in self._below[place]
        )
        if is_empty and not self.has_comment(place):
            self.delete(place)

    def _holder(self, place: Place) -> _Statement | None:
        """The key whose value is at this place, or has it inside."""
        found = (self._at.get(prefix) for prefix in _prefixes(place))
        return next((statement for statement in found if statement and statement.value), None)

    def _set_within(self, holder: _Statement, place: Place, value: Any) -> None:
        text = LINE_END.sub("\n", holder.value)
        if holder.place == place:
            if tomllib.loads(f"value = {text}")["value"] != value:
                holder.value = toml_value(value)
            return
        *way, key = place[len(holder.place) :]
        whole = tomlkit.value(text)
        inner: Any = whole
        while way and (isinstance(way[0], int) or way[0] in inner):
            inner = inner[way.pop(0)]
        if value is None:
            del inner[key]
        else:
            first, *rest = (*way, key)
            nested = reduce(lambda inside, name: {name: inside}, reversed(rest), value)
            inner[first] = tomlkit.value(toml_value(nested))
        holder.value = whole.as_string().replace("\n", self._line_end)

    def _add(self, place: Place, value: str) -> None:
        parent = place[:-1]
        beside = [each for each in self._below[parent] if len(each.table) <= len(parent)]
        after = max(beside, key=lambda each: each.order) if beside else self._add_header(parent)
        key = ".".join(toml_key(str(part)) for part in place[len(after.table) :])
        self._insert(after, f"{key} = ", value, place, after.table)

    def _add_header(self, table: Place) -> _Statement:
        kin = self._below[table] or self._below[table[:-1]]
        name = ".".join(toml_key(part) for part in table if isinstance(part, str))
        return self._insert(max(kin, key=lambda each: each.order), f"[{name}]", "", table, table)

    def _insert(
        self, after: _Statement, start: str, value: str, place: Place, table: Place
    ) -> _Statement:
        indent = after.start[: -len(after.start.lstrip(" \t"))]
        # Falling, so that it comes before whatever else was put after that line.
        order = (*after.order, -len(self._statements))
        statement = _Statement(order, indent + start, value, self._line_end, place, table)
        self._statements.append(statement)
        self._index(statement)
        return statement

    def _index(self, statement: _Statement) -> None:
        self._at[statement.place] = statement
        for prefix in _prefixes(statement.place):
            self._below[prefix][statement] = None


def _prefixes(place: Place) -> Iterator[Place]:
    return (place[:length] for length in range(1, len(place) + 1))


def _statements(text: str) -> Iterator[_Statement]:
    begin = depth = 0
    equals: int | None = None
    comment: int | None = None
    for token in TOKEN.finditer(f"{text}\n"):
        sign = token[0][0]
        depth += (sign in "[{") - (sign in "]}")
        if depth:
            continue
        if sign == "=":
            equals = token.end()
        elif sign == "#":
            comment = token.start()
        elif sign in "\r\n":
            body = text[begin : token.start() if comment is None else comment].rstrip(" \t")
            value = body[equals - begin :].lstrip(" \t") if equals else ""
            end = text[begin + len(body) : token.end()]
            yield _Statement((begin,), body.removesuffix(value), value, end)
            begin, equals, comment = token.end(), None, None


def _placed(statements: Iterator[_Statement]) -> Iterator[_Statement]:
    table: Place = ()
    newest: dict[Place, int] = {}
    for statement in statements:
        written = statement.start.strip()
        if written and not statement.value:
            keys, table = _keys(written.strip("[]")), ()
            for number, key in enumerate(keys, 1):
                table = (*table, key)
                if number == len(keys) and written.startswith("[["):
                    newest[table] = newest.get(table, -1) + 1
                table = (*table, newest[table]) if table in newest else table
            statement.place = statement.table = table
        elif written:
            statement.place, statement.table = (*table, *_keys(written[:-1])), table
        yield statement


def _keys(dotted: str) -> list[str]:
    if BARE_KEY.fullmatch(bare := dotted.strip()):
        return [bare]
    keys: list[str] = []
    tree = tomllib.loads(f"{dotted} = {{}}")
    while inner := reduce(getitem, keys, tree):
        keys += inner
    return keys
