"""JSON, with JSONPath (RFC 9535) as its language."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import jsonpath_rfc9535 as jsonpath

from sentinel.errors import UnreadableDocument, WrapperError
from sentinel.extract.formats.data_tree import DEEPEST, DataTree, Entry, Pick, too_deep
from sentinel.model import Field, Scalar

PLAIN_NAME = re.compile(r"[^\W\d]\w*")
GUARD = re.compile(r"\A\s*(?:\)\]\}',?|while ?\(1\);|for ?\(;;\);)")
"""What some servers put first, so that no other site can run the answer as a script."""
CALLBACK = re.compile(r"\s*(?:/\*\*/\s*)?[\w$.]+\((.*)\)\s*;?\s*", re.DOTALL)
MOST_REPEATS = 10
"""A path such as `$..*..*..*` finds each value in ever more ways."""
FEWEST_IN_MAP = 8
"""From here, members that are built alike are a list, whatever their keys."""


def parse_json(text: str) -> Any:
    """JSON, also behind a guard or inside a JSONP call."""
    text = GUARD.sub("", text)
    text = called[1] if (called := CALLBACK.fullmatch(text)) else text
    try:
        return json.loads(text, strict=False)
    except RecursionError as error:
        raise too_deep("JSON") from error
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and (lines := _json_lines(text)):
            return lines
        rest = text[error.pos :]
        if error.msg.startswith("Unterminated") or (error.pos and not re.search(r"[\]}]", rest)):
            raise UnreadableDocument("The JSON was cut off before its end.") from error
        raise UnreadableDocument(
            f"The answer is no JSON from line {error.lineno}, column {error.colno} on: "
            f'"{" ".join(rest[:60].split())}".'
        ) from error
    except ValueError as error:
        raise UnreadableDocument("The JSON has a number of thousands of digits.") from error


def _json_lines(text: str) -> list[Any] | None:
    try:
        lines = [json.loads(line) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError):
        return None
    return lines if all(isinstance(line, dict | list) for line in lines) else None


@lru_cache(maxsize=4096)
def compiled(path: str) -> jsonpath.JSONPathQuery:
    try:
        return jsonpath.compile(path)
    except (jsonpath.JSONPathError, RecursionError) as error:
        hint = (
            "Write a key with signs in it as $['my-key'], and a filter as [?@.kind=='a']."
            if path.startswith("$")
            else 'A path starts with "$", as in "$.data[*]" or "$.name".'
        )
        raise WrapperError(f'("{path[:200]}") is not JSONPath: {error}. {hint}') from error


class JsonTree(DataTree):
    """One JSON value, or those of several scripts, of which `item` takes the first that it fits."""

    def __init__(self, values: Sequence[Any]) -> None:
        super().__init__()
        self.roots = [self._add(None, None, 0, value, 0) for value in values]

    def _add(self, parent: Entry | None, key: str | None, at: int, value: Any, depth: int) -> Entry:
        if isinstance(value, str):
            return self._leaf(parent, key, at, value, value)
        if not isinstance(value, dict | list):
            return self._leaf(parent, key, at, value, _written(value))
        if depth >= DEEPEST:
            raise too_deep("JSON")
        entry, add, depth = self._open(parent, key, at, value), self._add, depth + 1
        if isinstance(value, dict):
            entry.children = {k: add(entry, k, 0, v, depth) for k, v in value.items()}
        else:
            entry.children = {n: add(entry, None, n, v, depth) for n, v in enumerate(value)}
        self._close()
        return entry

    def text_of(self, entry: Entry) -> str:
        return Scalar(entry.text) if isinstance(entry.value, int | float) else entry.text

    def items(self, path: str) -> list[Entry]:
        found = (list(dict.fromkeys(self._matches(path, root))) for root in self.roots)
        return next(filter(None, found), [])

    def find(self, spec: Field, scope: Entry, many: bool) -> Sequence[Entry | str]:
        return _listed(self._matches(spec.path or "$", scope), many)

    def _matches(self, path: str, scope: Entry) -> Iterator[Entry]:
        most = MOST_REPEATS * len(self._entries)
        for count, node in enumerate(compiled(path).finditer(scope.value)):
            if count > most:
                raise WrapperError(f'"{path}" matches the same values over and over. Narrow it.')
            entry = scope
            for step in node.location:
                assert entry.children is not None
                is_from_end = isinstance(step, int) and step < 0
                entry = entry.children[len(entry.children) + int(step) if is_from_end else step]
            yield entry

    def has_empty(self, item: str) -> bool:
        query = compiled(item)
        holder = jsonpath.JSONPathQuery(env=query.env, segments=query.segments[:-1])
        return any(
            node.value == [] or (node.value == {} and bool(node.location))
            for root in self.roots
            for node in holder.finditer(root.value)
        )

    @cached_property
    def _maps(self) -> set[Entry]:
        """The objects that hold a list, each member under its identifier."""
        return {entry for entry in self._entries if _is_map(entry)}

    def is_listed(self, entry: Entry) -> bool:
        return entry.key is None or entry.parent in self._maps

    def shape_step(self, entry: Entry) -> str | None:
        return None if self.is_listed(entry) else entry.key

    def field_at(self, steps: Sequence[Entry], pick: Pick = "position") -> Field:
        return Field(path="$" + "".join(_step(each, pick) for each in steps)) if steps else Field()

    def list_path(self, steps: Sequence[Entry], fixed: int) -> str:
        return "$" + "".join(
            "[*]" if number >= fixed and self.is_listed(step) else _step(step, "name")
            for number, step in enumerate(steps)
        )


def _listed(found: Iterator[Entry], many: bool) -> list[Entry]:
    """The first match or, for a list field, all of them, with an array taken as its elements."""
    if not many:
        return list(islice(found, 1))
    return [
        each
        for entry in found
        for each in (entry.members if isinstance(entry.value, list) else [entry])
    ]


def _written(value: float | None) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    # Python's encoder writes NaN and Infinity, which JSON does not have.
    return (
        ""
        if value is None or (isinstance(value, float) and not math.isfinite(value))
        else repr(value)
    )


def _is_map(entry: Entry) -> bool:
    value = entry.value
    if not (value and isinstance(value, dict)) or (entry.parent and entry.key is None):
        return False
    if not all(isinstance(member, dict) for member in value.values()):
        return False
    if all(any(map(str.isdigit, key)) for key in value):
        return True
    return len(value) >= FEWEST_IN_MAP and len({tuple(each) for each in value.values()}) == 1


def _step(entry: Entry, pick: Pick) -> str:
    if entry.key is not None:
        return member(entry.key)
    if pick == "name" and (name := entry.naming_member()):
        return f"[?@{member(name.key or '')}=={_quoted(name.value)}]"
    return "[*]" if pick == "all" else f"[{entry.position}]"


def member(key: str) -> str:
    """The step to an object's member."""
    return f".{key}" if PLAIN_NAME.fullmatch(key) else f"[{_quoted(key)}]"


def _quoted(text: str) -> str:
    inner = json.dumps(text, ensure_ascii=False)[1:-1]
    return "'" + inner.replace('\\"', '"').replace("'", "\\'") + "'"
