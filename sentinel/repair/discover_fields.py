"""Finds the fields of a list's records when there is no example to go by."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from sentinel.detect.value_types import kind_of
from sentinel.model import Field, Wrapper
from sentinel.repair.candidates.field_locations import LocationFinder
from sentinel.repair.candidates.key_paths import KeyFinder
from sentinel.repair.inputs.context import outermost
from sentinel.repair.inputs.names import UTILITY, name_cost
from sentinel.repair.inputs.page_index import HEADINGS, Indexes
from sentinel.repair.selectors.css_search import selector_for
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage

MOST_FIELDS = 12
INLINE_STYLES = frozenset({"b", "i", "em", "strong", "u", "sup", "sub", "abbr", "code"})
KIND_NAMES = {"date": "date", "amount": "price"}


def record_wrapper(page: ScoredPage, values: Indexes) -> Wrapper | None:
    """A wrapper for the records around `values`, if they have more than one field."""
    index = page.index
    items = np.array([node.index for node in outermost([index.nodes[i] for i in values])], np.intp)
    finder = LocationFinder(page, items, index.length * 1.0)
    texts = _separate(page, items, finder.every_location(None))
    links = [location for location in finder.every_location("href") if _informative(location)]
    fields: dict[str, Field] = {}
    for location in texts[:MOST_FIELDS]:
        fields[_unused(_name_for(page, location), fields)] = location.spec
    if links:
        fields[_unused("url", fields)] = max(links, key=lambda s: len(set(s.values.tolist()))).spec
    if len(fields) < 2:
        return None
    found = selector_for(index, items, inner=[spec.css for spec in fields.values() if spec.css])
    return Wrapper(found[1], fields) if found else None


def with_every_key(page: ScoredPage, wrapper: Wrapper) -> Wrapper:
    """The same items of JSON, XML or a table, with a field for each key whose values vary."""
    items = page.index.matches(wrapper.item)
    fields: dict[str, Field] = {}
    for location in KeyFinder(page, items, page.index.length * 1.0).every_location(None):
        if (_informative(location) or len(items) == 1) and len(fields) < MOST_FIELDS:
            key = page.index.document.key_of(page.index.nodes[location.nodes.max()])
            words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", key).casefold().strip("_")
            fields[_unused(words[:30] or "text", fields)] = location.spec
    return replace(wrapper, fields=fields) if len(fields) > 1 else wrapper


def _informative(location: FieldLocation) -> bool:
    filled = location.values[location.values > 0]
    return 2 * len(filled) > len(location.values) and len(set(filled.tolist())) > 1


def _separate(
    page: ScoredPage, items: Indexes, locations: Sequence[FieldLocation]
) -> list[FieldLocation]:
    """The smallest pieces that do not overlap, in page order."""
    index = page.index
    useful = [location for location in locations if _informative(location)]
    row = (
        int(np.argmax(np.sum([location.values > 0 for location in useful], axis=0)))
        if useful
        else 0
    )
    chosen: list[FieldLocation] = []
    for location in sorted(
        useful, key=lambda s: (index.length[s.nodes[row]], -np.count_nonzero(s.values))
    ):
        node = index.nodes[location.nodes[row]]
        parent = node.parent
        emphasis = (
            node.tag in INLINE_STYLES and parent and parent.index != items[row] and not node.classes
        )
        others = (index.nodes[other.nodes[row]] for other in chosen)
        if (
            location.values[row]
            and not emphasis
            and not any(node.contains(o) or o.contains(node) for o in others)
        ):
            chosen.append(location)
    return sorted(chosen, key=lambda location: location.nodes[row])


def _name_for(page: ScoredPage, location: FieldLocation) -> str:
    index = page.index
    node = index.nodes[location.nodes.max()]
    header = index.tables.header_over(node)
    lineage = [
        node,
        *(n for n in [node.parent] if n and n.start == node.start and n.end == node.end),
    ]
    classes = [name for each in lineage for name in each.classes if name_cost(name) < UTILITY]
    kind = KIND_NAMES.get(kind_of(node.text))
    heading = "title" if any(each.tag in (*HEADINGS, "a") for each in lineage) else None
    named = re.split("__|--|-field-", classes[0])[-1] if classes else None
    name = header.text if header else node.attrs.get("itemprop") or named or kind or heading or ""
    return re.sub(r"\W+", "_", name.casefold()).strip("_")[:30] or "text"


def _unused(name: str, taken: dict[str, Field]) -> str:
    numbered = (f"{name}_{number}" for number in count(2))
    return name if name not in taken else next(each for each in numbered if each not in taken)
