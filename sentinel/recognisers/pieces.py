"""Wrapper pieces, and the wrappers that they and their unions stand for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

from tinycss2.serializer import serialize_identifier

from sentinel.extract import Document, extract_rows
from sentinel.extract.tree import Node
from sentinel.model import Field, Row, Wrapper

Kind = Literal["list", "hotlist"]
Method = Literal["fruitful", "anchorlike", "rlike", "backoff"]

LEAST_LIKENESS = 0.5
"""An item that scores less against the examples does not count as like them."""


@dataclass(frozen=True)
class Piece:
    to_item: tuple[str, ...]
    """The tags from the root to the item."""
    to_anchor: tuple[str, ...] | None = None
    """For a hotlist, the tags from below the item to its anchor: none if it is the anchor."""

    @classmethod
    def of(cls, item: Node, anchor: Node | None = None) -> Self:
        return cls(tags_to(item), tags_to(anchor)[item.depth + 1 :] if anchor else None)

    def overlaps(self, other: "Piece") -> bool:
        """Whether an item of one can lie in an item of the other."""
        shared = min(len(self.to_item), len(other.to_item))
        return self.to_item[:shared] == other.to_item[:shared]

    def wrapper(self) -> Wrapper:
        """An item with several anchors on the path gives one record, with the first."""
        item = _selector(self.to_item)
        if self.to_anchor is None:
            return Wrapper(item, {"text": Field()})
        if not self.to_anchor:
            return Wrapper(f"{item}[href]", {"text": Field(), "url": Field(attr="href")})
        anchor = f"{_selector(self.to_anchor)}[href]"
        # Only the whole path is sure to pass over anchors that lie deeper in the item.
        url = Field(css=f"{item} > {anchor}", attr="href")
        return Wrapper(f"{item}:has(> {anchor})", {"text": Field(), "url": url})


class ScoredPiece(NamedTuple):
    score: float
    piece: Piece


def tags_to(node: Node) -> tuple[str, ...]:
    return (*(ancestor.tag for ancestor in reversed(list(node.ancestors()))), node.tag)


def union_of(wrappers: Sequence[Wrapper], document: Document) -> Wrapper | None:
    """One wrapper that gives the records of all, or None if no wrapper on this page does."""
    first = wrappers[0]
    if any(wrapper.fields.keys() != first.fields.keys() for wrapper in wrappers):
        return None
    fields = {
        name: replace(spec, css=_either(wrapper.fields[name].css for wrapper in wrappers) or None)
        for name, spec in first.fields.items()
    }
    union = Wrapper(_either(wrapper.item for wrapper in wrappers), fields, first.next)
    apart = [row for wrapper in wrappers for row in extract_rows(wrapper, document)]
    return union if _distinct(extract_rows(union, document)) == _distinct(apart) else None


def _distinct(rows: Iterable[Row]) -> set[frozenset[tuple[str, str | None]]]:
    return {frozenset(row.items()) for row in rows}


def _either(selectors: Iterable[str | None]) -> str:
    return ", ".join(dict.fromkeys(filter(None, selectors)))


def _selector(tags: Sequence[str]) -> str:
    return " > ".join(map(serialize_identifier, tags))
