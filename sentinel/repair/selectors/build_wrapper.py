"""Turns a ranked draft into a wrapper."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from sentinel.extract.locators.labels import beside_label
from sentinel.model import WHOLE_PAGE, Field, Wrapper
from sentinel.repair.inputs.page_index import Flags, Indexes
from sentinel.repair.inputs.scored_page import FieldLocation, ScoredPage, any_value
from sentinel.repair.inputs.target import TargetField, outermost
from sentinel.repair.ranking import Ranked
from sentinel.repair.selectors.css_search import selector_for
from sentinel.repair.selectors.name_costs import POSITION

PLAIN_ENOUGH = 2.5


def wrappers_for(reading: ScoredPage, ranked: Ranked) -> Iterator[Wrapper]:
    """Ways to write the draft, plainest first. The caller runs each to see that it holds."""
    memory = reading.memory
    slots = {name: choice.slot for name, choice in ranked.assignment.choices.items()}
    if memory.one_record:
        fields = {name: _single(reading, memory.fields[name], slot) for name, slot in slots.items()}
        if all(fields.values()):
            yield Wrapper(WHOLE_PAGE, {name: spec for name, spec in fields.items() if spec})
        return
    items = ranked.draft.items
    fields_now = {name: _by_header(reading, memory.fields[name], s) for name, s in slots.items()}
    if memory.wrapper:
        # Whatever still works stays as its author wrote it.
        yield memory.wrapper
        yield Wrapper(memory.wrapper.item, fields_now)
    present = any_value(slots.values())
    written = []
    for level, specs in _levels(reading, items[present], slots, fields_now, present):
        inner = [spec.css for spec in specs.values() if spec.css and "," not in spec.css]
        found = selector_for(reading.view, level, _blank(reading, specs), inner)
        if found:
            written.append((found[0], Wrapper(found[1], specs)))
            if found[0] <= PLAIN_ENOUGH:
                break
    for _, wrapper in sorted(written, key=lambda pair: pair[0]):
        yield wrapper
    if found := selector_for(reading.view, items):
        yield Wrapper(found[1], fields_now)


def _levels(
    reading: ScoredPage,
    items: Indexes,
    slots: Mapping[str, FieldLocation],
    specs: dict[str, Field],
    present: Flags,
) -> Iterator[tuple[Indexes, dict[str, Field]]]:
    """The items, and other nodes that could stand for them."""
    view = reading.view
    nodes = [slot.nodes[present] for slot in slots.values()]
    if (
        len(slots) > 1
        and all(np.array_equal(each, nodes[0]) for each in nodes)
        and nodes[0].min() >= 0
    ):
        yield nodes[0], {n: Field(attr=s.attr, regex=s.regex) for n, s in specs.items()}
    yield items, specs
    if len(slots) == 1 and not next(iter(specs.values())).attr:
        level = [view.nodes[index] for index in items]
        top = outermost(level)[0]
        while level[0] is not top:
            level = [node.parent for node in level if node.parent]
            above = np.array([node.index for node in level], np.intp)
            if not np.array_equal(view.length[above], view.length[items]):
                return
            yield above, specs


def _blank(reading: ScoredPage, specs: Mapping[str, Field]) -> Flags:
    """Nodes that would give no record, so that a selector may match them too."""
    view = reading.view
    filled = np.zeros(len(view.nodes), bool)
    for spec in specs.values():
        if spec.after or spec.above or spec.label or spec.column:
            return view.length < 0
        holds = reading.values(spec.attr) > 0 if spec.attr else view.length > 0
        if spec.css:
            matches = view.matches(spec.css)
            holds = view.around(matches[holds[matches]])
        filled |= holds
    return ~filled


def _by_header(reading: ScoredPage, known: TargetField, slot: FieldLocation) -> Field:
    """A field that was found by its column header is written that way again."""
    if not known.spec.column or slot.kept or slot.nodes.max() < 0:
        return slot.spec
    node = reading.view.nodes[slot.nodes.max()]
    header = reading.view.tables.header_over(node)
    if header is None or node.tag != "td":
        return slot.spec
    return Field(column=header.text, attr=slot.spec.attr, regex=slot.spec.regex)


def _single(reading: ScoredPage, known: TargetField, slot: FieldLocation) -> Field | None:
    view, spec = reading.view, slot.spec
    if slot.kept or slot.nodes[0] < 0 or spec.css:
        return spec
    node = view.nodes[slot.nodes[0]]
    same = [node]
    while (
        not spec.attr and (up := same[-1].parent) and (up.start, up.end) == (node.start, node.end)
    ):
        same.append(up)
    values = reading.values(spec.attr)
    # A later match does no harm while it says the same.
    repeats = values == values[node.index]
    written = [selector_for(view, np.array([each.index]), repeats) for each in same[:3]]
    best = min(filter(None, written), default=None)
    label = view.label_before(node).rstrip(": ")
    beside = beside_label(view.tree.root, label) if label and not spec.attr else None
    if (
        beside in same
        and (best is None or best[0] >= POSITION)
        and not any(map(str.isdigit, label))
    ):
        return replace(spec, label=label)
    return replace(spec, css=best[1]) if best else None
