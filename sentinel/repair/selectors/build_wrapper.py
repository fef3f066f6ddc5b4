"""Turns a ranked draft into a wrapper."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from sentinel.extract.locators.labels import beside_label
from sentinel.model import WHOLE_PAGE, Field, Wrapper
from sentinel.repair.inputs.names import POSITION
from sentinel.repair.inputs.page_index import Flags, Indexes
from sentinel.repair.inputs.target import TargetField, outermost
from sentinel.repair.ranking import Ranked
from sentinel.repair.selectors.css_search import selector_for
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage, any_value

PLAIN_ENOUGH = 2.5
"""The cost of two stable names: no other level of the items is tried after such a selector."""


def wrappers_for(page: ScoredPage, ranked: Ranked) -> Iterator[Wrapper]:
    """Ways to write the draft, plainest first. The caller runs each to see that it holds."""
    target = page.target
    locations = {name: choice.location for name, choice in ranked.alignment.choices.items()}
    if target.one_record:
        fields = {
            name: _single(page, target.fields[name], location)
            for name, location in locations.items()
        }
        if all(fields.values()):
            yield Wrapper(WHOLE_PAGE, {name: spec for name, spec in fields.items() if spec})
        return
    items = ranked.draft.items
    fields_now = {name: _by_header(page, target.fields[name], s) for name, s in locations.items()}
    if target.wrapper:
        # Whatever still works stays as its author wrote it.
        yield target.wrapper
        yield Wrapper(target.wrapper.item, fields_now)
    present = any_value(locations.values())
    written = []
    for level, specs in _levels(page, items[present], locations, fields_now, present):
        inner = [spec.css for spec in specs.values() if spec.css and "," not in spec.css]
        found = selector_for(page.index, level, _blank(page, specs), inner)
        if found:
            written.append((found[0], Wrapper(found[1], specs)))
            if found[0] <= PLAIN_ENOUGH:
                break
    for _, wrapper in sorted(written, key=lambda pair: pair[0]):
        yield wrapper
    if found := selector_for(page.index, items):
        yield Wrapper(found[1], fields_now)


def _levels(
    page: ScoredPage,
    items: Indexes,
    locations: Mapping[str, FieldLocation],
    specs: dict[str, Field],
    present: Flags,
) -> Iterator[tuple[Indexes, dict[str, Field]]]:
    """The items, and other nodes that could stand for them."""
    index = page.index
    nodes = [location.nodes[present] for location in locations.values()]
    if (
        len(locations) > 1
        and all(np.array_equal(each, nodes[0]) for each in nodes)
        and nodes[0].min() >= 0
    ):
        yield nodes[0], {n: Field(attr=s.attr, regex=s.regex) for n, s in specs.items()}
    yield items, specs
    if len(locations) == 1 and not next(iter(specs.values())).attr:
        level = [index.nodes[i] for i in items]
        top = outermost(level)[0]
        while level[0] is not top:
            level = [node.parent for node in level if node.parent]
            above = np.array([node.index for node in level], np.intp)
            if not np.array_equal(index.length[above], index.length[items]):
                return
            yield above, specs


def _blank(page: ScoredPage, specs: Mapping[str, Field]) -> Flags:
    """Nodes that would give no record, so that a selector may match them too."""
    index = page.index
    filled = np.zeros(len(index.nodes), bool)
    for spec in specs.values():
        if spec.after or spec.above or spec.label or spec.column:
            return index.length < 0
        holds = page.values(spec.attr) > 0 if spec.attr else index.length > 0
        if spec.css:
            matches = index.matches(spec.css)
            holds = index.around(matches[holds[matches]])
        filled |= holds
    return ~filled


def _by_header(page: ScoredPage, field: TargetField, location: FieldLocation) -> Field:
    """The location's field, by its column header if the old one was written that way."""
    if not field.spec.column or location.kept or location.nodes.max() < 0:
        return location.spec
    node = page.index.nodes[location.nodes.max()]
    header = page.index.tables.header_over(node)
    if header is None or node.tag != "td":
        return location.spec
    return Field(column=header.text, attr=location.spec.attr, regex=location.spec.regex)


def _single(page: ScoredPage, field: TargetField, location: FieldLocation) -> Field | None:
    index, spec = page.index, location.spec
    if location.kept or location.nodes[0] < 0 or spec.css:
        return spec
    node = index.nodes[location.nodes[0]]
    same = [node]
    while (
        not spec.attr and (up := same[-1].parent) and (up.start, up.end) == (node.start, node.end)
    ):
        same.append(up)
    values = page.values(spec.attr)
    # A later match does no harm while it says the same.
    repeats = values == values[node.index]
    written = [selector_for(index, np.array([each.index]), repeats) for each in same[:3]]
    best = min(filter(None, written), default=None)
    label = index.label_before(node).rstrip(": ")
    beside = beside_label(index.tree.root, label) if label and not spec.attr else None
    if (
        beside in same
        and (best is None or best[0] >= POSITION)
        and not any(map(str.isdigit, label))
    ):
        return replace(spec, label=label)
    return replace(spec, css=best[1]) if best else None
