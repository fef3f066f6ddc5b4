"""Turns a ranked draft into a wrapper."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from sentinel.detect.filters import conditions_in
from sentinel.extract.formats.paths import is_path
from sentinel.extract.locators.labels import beside_label
from sentinel.extract.text import match_key
from sentinel.extract.tree import Node
from sentinel.model import WHOLE_PAGE, Field, Wrapper
from sentinel.repair.inputs.context import outermost
from sentinel.repair.inputs.filters import scope_of
from sentinel.repair.inputs.names import POSITION, TAG
from sentinel.repair.inputs.page_index import LISTS, ROWS, Flags, Indexes, PageIndex
from sentinel.repair.inputs.target import TargetField
from sentinel.repair.ranking import Ranked
from sentinel.repair.selectors.css_search import FILTER_COST, selector_for
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage, any_value

PLAIN_ENOUGH = 2.5
"""The cost of two stable names: no other level of the items is tried after such a selector."""
WHOLE_LIST_COST = 12.0
"""A table or list with one entry today would lose its next one, if it were the item."""
OUTER_BOX_COST = 2.0
"""A box around one entry may be a group as well, but more often is the entry's frame."""
AUTHORS_NAME = 0.9
"""A part of the old selector that still fits costs less than any new name."""
NOWHERE = Field(css=":not(*)")
"""For a field that has gone, where its old selector would now read a neighbour."""
FARTHEST = 99.0
"""The level of a condition that is written before all others."""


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
    present = any_value(locations.values())
    found = {
        name: _plainest(page, target.fields[name], at, items) for name, at in locations.items()
    }
    if target.wrapper:
        # Whatever still works stays as its author wrote it.
        yield target.wrapper
        matched = page.index.matches(target.wrapper.item)
        yield Wrapper(target.wrapper.item, _as_written(page, matched, found))
    written = []
    for cost, level, specs in _levels(page, items[present], locations, found, present):
        specs = _as_written(page, level, specs)
        # An item that asks for an optional field would lose the next record without it.
        always = (spec.css for name, spec in specs.items() if target.fields[name].fill == 1)
        inner = [css for css in always if css and "," not in css]
        if selector := _item_selector(page, level, _blank(page, specs), inner):
            wrapper = Wrapper(selector[1], specs)
            if cost + selector[0] <= PLAIN_ENOUGH:
                yield wrapper
            else:
                written.append((cost + selector[0], wrapper))
    for _, wrapper in sorted(written, key=lambda pair: pair[0]):
        yield wrapper
    if selector := _item_selector(page, items):
        yield Wrapper(selector[1], found)


def _item_selector(
    page: ScoredPage, items: Indexes, harmless: Flags | None = None, inner: Sequence[str] = ()
) -> tuple[float, str] | None:
    """A selector that keeps the author's filters, even those that leave nothing out today."""
    wrapper, old = page.target.wrapper, page.target.old_list
    filters = old.filters.holding(page.index, items) if old else []
    was = wrapper.item if wrapper and not is_path(wrapper.item) else ""
    scope, names = scope_of(was), conditions_in(was)
    hints = [(FILTER_COST * part.startswith(":has"), part, 0.0) for part in filters]
    hints += [(AUTHORS_NAME, name, 0.0) for name in names if name[0] != ":" and name not in filters]
    if scope.endswith(" ") and ":nth-" not in scope:
        hints.append((AUTHORS_NAME, scope.strip(), 1.0 if scope.endswith("> ") else FARTHEST))
    found = selector_for(page.index, items, harmless, inner, hints)
    if found is None:
        return None
    cost, css = found
    # A `:has` that leaves nothing out was for the header or pager of the old layout.
    missing = "".join(part for part in filters if part not in css and not part.startswith(":has"))
    return cost, f":is({css}){missing}" if missing and ", " in css else css + missing


def _as_written(page: ScoredPage, items: Indexes, specs: Mapping[str, Field]) -> dict[str, Field]:
    """Each field as its author wrote it, where that reads the same values from these items."""
    if page.target.wrapper is None or page.target.wrapper.format.is_data:
        return dict(specs)
    nodes = [page.index.nodes[i] for i in items]

    def reads_same(old: Field, new: Field) -> bool:
        return old == new or np.array_equal(
            page.run(old, nodes).values, page.run(new, nodes).values
        )

    fields = page.target.fields
    return {n: fields[n].spec if reads_same(fields[n].spec, s) else s for n, s in specs.items()}


def _levels(
    page: ScoredPage,
    items: Indexes,
    locations: Mapping[str, FieldLocation],
    specs: dict[str, Field],
    present: Flags,
) -> Iterator[tuple[float, Indexes, dict[str, Field]]]:
    """The items and other nodes that could stand for them, each with a cost."""
    index = page.index
    nodes = [location.nodes[present] for location in locations.values()]
    if (
        len(locations) > 1
        and all(np.array_equal(each, nodes[0]) for each in nodes)
        and nodes[0].min() >= 0
    ):
        yield 0.0, nodes[0], {n: Field(attr=s.attr, regex=s.regex) for n, s in specs.items()}
    outer_cost = 0.0
    if (inner := _inner_items(index, items, nodes)) is not None:
        yield 0.0, inner, specs
        outer_cost = WHOLE_LIST_COST if index.nodes[inner[0]].tag in ROWS else OUTER_BOX_COST
    yield outer_cost, items, specs
    if len(locations) == 1 and not next(iter(specs.values())).attr:
        level = [index.nodes[i] for i in items]
        top = outermost(level)[0]
        while level[0] is not top:
            level = [node.parent for node in level if node.parent]
            if level[0].tag in LISTS:
                return
            above = np.array([node.index for node in level], np.intp)
            if not np.array_equal(index.length[above], index.length[items]):
                return
            yield 0.0, above, specs


def _inner_items(index: PageIndex, items: Indexes, columns: Sequence[Indexes]) -> Indexes | None:
    """The row, list entry or named box inside each item that holds its whole record."""
    inner = []
    for number, *found in zip(items.tolist(), *(c.tolist() for c in columns), strict=True):
        item, nodes = index.nodes[number], [index.nodes[i] for i in found if i >= 0]
        if item.tag in ROWS or not nodes:
            return None
        around = [
            up
            for up in nodes[0].ancestors()
            if up.index > number and all(up.contains(n) and up is not n for n in nodes)
        ]
        boxes = (
            up
            for up in reversed(around)
            if up.text == item.text and index.tokens[up.index][0][0] < TAG
        )
        if (
            box := next((up for up in around if up.tag in ROWS), None) or next(boxes, None)
        ) is None:
            return None
        inner.append(box.index)
    return np.array(inner, np.intp) if len(set(index.path[inner].tolist())) == 1 else None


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


def _plainest(
    page: ScoredPage, field: TargetField, location: FieldLocation, items: Indexes
) -> Field:
    """The location's field, by its label if it would need a position that the next badge moves."""
    index, spec = page.index, location.spec
    if not location.values.any() and page.run(spec, [index.nodes[i] for i in items]).values.any():
        return NOWHERE
    by_position = re.search(r"(?<!td):(?:nth|last)-", spec.css or "")
    if by_position and not (location.kept or spec.attr) and location.nodes.max() >= 0:
        node = index.nodes[location.nodes.max()]
        before = index.label_before(node)
        label = before.rstrip(": ") if before.endswith(":") or not _follows_its_like(node) else ""
        labelled = Field(label=label, regex=spec.regex)
        if len(items) > 1 and label and not any(map(str.isdigit, label)):
            found = page.run(labelled, [index.nodes[i] for i in items])
            if np.array_equal(found.values, location.values) and _is_label(page, label):
                return labelled
    return _by_header(page, field, location)


def _follows_its_like(node: Node) -> bool:
    """Whether the node is one of a run of like elements, in which the one before is a value too."""
    run = node.parent.children if node.parent else []
    return len(run) > 2 and run[0] is not node and run[run.index(node) - 1].tag == node.tag


def _is_label(page: ScoredPage, text: str) -> bool:
    """Whether the text is no value of a field, such as a category that all items share today."""
    return not any(match_key(text) in field.keys for field in page.target.fields.values())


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
    if not location.values.any() and page.run(spec, [index.tree.root]).values.any():
        return NOWHERE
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
