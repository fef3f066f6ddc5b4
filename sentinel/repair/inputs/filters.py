"""The parts of an item selector by which its author left entries out, such as `:not(.sold)`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import tinycss2

from sentinel.detect.filters import conditions_in, states_in
from sentinel.extract.formats.paths import is_path
from sentinel.extract.tree import Node
from sentinel.repair.inputs.page_index import Flags, Indexes, PageIndex

MOST_INNER = 20
"""So many of its elements show how an entry is built."""


@dataclass(frozen=True)
class Filters:
    """An item selector's filters. The default is a selector that has none."""

    parts: tuple[str, ...] = ()
    unfiltered: str = ""
    """The selector without them, if that still names the items."""
    left_out: bool = False
    """Whether they left out entries of the good page that are built like the items."""

    def passing(self, index: PageIndex, items: Indexes) -> Flags:
        """Which items pass. In new markup, a filter that none passes went with the old markup."""
        if index.document.data:
            return np.ones(len(items), bool)
        same_markup = bool(self.unfiltered) and index.flags(self.unfiltered)[items].all()
        kept = np.ones(len(items), bool)
        for part in self.parts:
            passes = index.flags(f"*{part}")[items]
            if passes.any() or (same_markup and not part.startswith(":has")):
                kept &= passes
        return kept

    def holding(self, index: PageIndex, items: Indexes) -> list[str]:
        """The parts that all the items pass."""
        return [part for part in self.parts if index.flags(f"*{part}")[items].all()]


def filters_in(css: str, index: PageIndex, items: Sequence[Node]) -> Filters:
    """Each `:not` and `:has` on the item, and each name that states which entries are wanted."""
    if is_path(css):
        return Filters()
    builds = set(map(_build, items))
    entries = [
        node.index
        for parent in {item.parent for item in items if item.parent}
        for node in parent.children
        if node.end > node.start and _build(node) in builds
    ]
    scope, conditions = scope_of(css), conditions_in(css)
    if len(conditions) == 1 and entries and min(entries) < items[0].index:
        entries.remove(min(entries))  # a header row, which a plain class name also leaves out
    leaving = [part for part in conditions if not index.flags(f"*{part}")[entries].all()]
    parts = tuple(
        part
        for part in conditions
        if part in leaving or part[0] == ":" or (len(conditions) > 1 and part in states_in(css))
    )
    if not parts:
        return Filters()
    rest = "".join(part for part in conditions if part not in parts)
    return Filters(parts, f"{scope}{items[0].tag}{rest}" if scope or rest else "", bool(leaving))


def _build(node: Node) -> tuple[str, ...]:
    return (node.tag, *sorted({inner.tag for inner in node.descendants()[:MOST_INNER]}))


def scope_of(css: str) -> str:
    """What leads up to the item in its selector, with the combinator."""
    scope = read = ""
    for token in tinycss2.parse_component_value_list(css.strip()):
        read += token.serialize()
        if token == ",":
            return ""
        if token.type == "whitespace" or token in (">", "+", "~"):
            scope = read
    return scope
