"""Locations that pass over struck-out values, for lists in which some or all are on sale."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from sentinel.extract.tree import Node
from sentinel.model import Field
from sentinel.repair.inputs.markup import striking_mark
from sentinel.repair.inputs.target import TargetField
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage

LEAST_LIKENESS = 0.6
"""Of a node that could hold the value which replaces a struck-out one."""


def without_struck(
    page: ScoredPage,
    field: TargetField,
    location: FieldLocation,
    items: Sequence[Node],
    selectors_of: Callable[[int, Node], list[str]],
) -> FieldLocation | None:
    """The location where it is not struck out, and else the nearest value that is not.

    It also holds for the items that go on sale later, and when the sale ends.
    """
    index = page.index
    struck = index.is_struck(location.nodes)
    if not (struck.any() and location.spec.css):
        return None
    number = int(np.argmax(struck))
    node = index.nodes[location.nodes[number]]
    css = location.spec.css if "," not in location.spec.css else f":is({location.spec.css})"
    plain = f"{css}:not({_striking_selector(node)})"
    current = _nearest_current(page, field, items[number], node)
    others = selectors_of(number, current) if current else []
    for each in (plain, *(f"{other}, {plain}" for other in others)):
        found = page.run(replace(location.spec, css=each), items)
        if found.values[location.values > 0].all() and not index.is_struck(found.nodes).any():
            return found
    return next((page.run(spec, items) for spec in _cuts(field, location.spec, node)), None)


def _striking_selector(node: Node) -> str:
    forms = [
        (node, "{}"),
        *((outer, "{} *") for outer in node.ancestors()),
        *((inner, ":has({})") for inner in node.descendants()),
    ]
    return next(form.format(mark) for each, form in forms if (mark := striking_mark(each)))


def _nearest_current(page: ScoredPage, field: TargetField, item: Node, struck: Node) -> Node | None:
    inside = np.arange(item.index + 1, item.stop)
    fitting = inside[(page.measure(field)[inside] > LEAST_LIKENESS) & ~page.index.is_struck(inside)]
    return min(
        (page.index.nodes[i] for i in fitting),
        key=lambda node: max(0, node.start - struck.end, struck.start - node.end),
        default=None,
    )


def _cuts(field: TargetField, spec: Field, node: Node) -> Iterator[Field]:
    """For a value that is bare text beside the struck-out one: as many words as it had before."""
    words = r"\S+" + r" \S+" * field.values[0].count(" ")
    for inner in filter(striking_mark, node.descendants()):
        yield replace(spec, regex=f"{words}$" if inner.start == node.start else f"^{words}")
