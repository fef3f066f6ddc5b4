"""Finds the fields of a list's records when there is no example to go by."""

import re
from collections.abc import Sequence
from itertools import count

import numpy as np

from sentinel.detect.value_types import kind_of
from sentinel.model import Field, Wrapper
from sentinel.repair.candidates.field_locations import LocationFinder
from sentinel.repair.inputs.page_index import HEADINGS, Indexes
from sentinel.repair.inputs.scored_page import FieldLocation, ScoredPage
from sentinel.repair.inputs.target import outermost
from sentinel.repair.selectors.css_search import selector_for
from sentinel.repair.selectors.name_costs import UTILITY, name_cost

MOST_FIELDS = 12
INLINE_STYLES = frozenset({"b", "i", "em", "strong", "u", "sup", "sub", "abbr", "code"})
KIND_NAMES = {"date": "date", "amount": "price"}


def record_wrapper(reading: ScoredPage, values: Indexes) -> Wrapper | None:
    """A wrapper for the records around `values`, if they have more than one field."""
    view = reading.view
    items = np.array([node.index for node in outermost([view.nodes[i] for i in values])], np.intp)
    finder = LocationFinder(reading, items, view.length * 1.0)
    texts = _separate(reading, items, finder.every_slot(None))
    links = [slot for slot in finder.every_slot("href") if _informative(slot)]
    fields: dict[str, Field] = {}
    for slot in texts[:MOST_FIELDS]:
        fields[_unused(_name_for(reading, slot), fields)] = slot.spec
    if links:
        fields[_unused("url", fields)] = max(links, key=lambda s: len(set(s.values.tolist()))).spec
    if len(fields) < 2:
        return None
    found = selector_for(view, items, inner=[spec.css for spec in fields.values() if spec.css])
    return Wrapper(found[1], fields) if found else None


def _informative(slot: FieldLocation) -> bool:
    filled = slot.values[slot.values > 0]
    return 2 * len(filled) > len(slot.values) and len(set(filled.tolist())) > 1


def _separate(
    reading: ScoredPage, items: Indexes, slots: Sequence[FieldLocation]
) -> list[FieldLocation]:
    """The smallest pieces that do not overlap, in page order."""
    view = reading.view
    useful = [slot for slot in slots if _informative(slot)]
    row = int(np.argmax(np.sum([slot.values > 0 for slot in useful], axis=0))) if useful else 0
    chosen: list[FieldLocation] = []
    for slot in sorted(
        useful, key=lambda s: (view.length[s.nodes[row]], -np.count_nonzero(s.values))
    ):
        node = view.nodes[slot.nodes[row]]
        parent = node.parent
        emphasis = (
            node.tag in INLINE_STYLES and parent and parent.index != items[row] and not node.classes
        )
        others = (view.nodes[other.nodes[row]] for other in chosen)
        if (
            slot.values[row]
            and not emphasis
            and not any(node.contains(o) or o.contains(node) for o in others)
        ):
            chosen.append(slot)
    return sorted(chosen, key=lambda slot: slot.nodes[row])


def _name_for(reading: ScoredPage, slot: FieldLocation) -> str:
    view = reading.view
    node = view.nodes[slot.nodes.max()]
    header = view.tables.header_over(node)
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
