"""Turns a ranked draft into a wrapper in its document's own language."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sentinel.model import Field, Wrapper
from sentinel.repair.candidates.key_paths import data_of, item_paths
from sentinel.repair.inputs.page_index import Indexes
from sentinel.repair.ranking import Ranked
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage


def path_wrappers_for(page: ScoredPage, ranked: Ranked) -> Iterator[Wrapper]:
    """Ways to write the draft, the author's first. The caller runs each to see that it holds."""
    target, form = page.target, page.index.document.format
    old = target.wrapper if target.wrapper and target.wrapper.format.kind == form.kind else None
    locations = {name: choice.location for name, choice in ranked.alignment.choices.items()}
    fields = {
        name: at.spec if at.values.any() or not old else old.fields[name]
        for name, at in locations.items()
    }
    if old:
        yield replace(old, format=form)
    if target.one_record:
        for name, at in locations.items():
            if not at.kept and at.nodes[0] >= 0:
                steps = data_of(page).entry_at(page.index.tree.sources[at.nodes[0]]).below()
                fields[name] = replace(data_of(page).field_at(steps, "name"), regex=at.spec.regex)
        yield Wrapper(data_of(page).list_path([], 0), fields, format=form)
        return
    paths = item_paths(page)
    if old:
        paths = {old.item: page.index.matches(old.item)} | paths
    for path, items in paths.items():
        if len(fields) > 1 and np.array_equal(items, ranked.draft.items):
            yield Wrapper(path, fields, format=form)
    if len(fields) == 1:
        ((name, location),) = locations.items()
        for path, items in sorted(paths.items(), key=lambda pair: -_depth(page, pair[1])):
            for spec in _fields_from(page, items, location):
                yield Wrapper(path, {name: spec}, format=form)


def _depth(page: ScoredPage, items: Indexes) -> int:
    return page.index.nodes[items[0]].depth if len(items) else 0


def _fields_from(page: ScoredPage, items: Indexes, location: FieldLocation) -> Iterator[Field]:
    """A draft with one field has its values as items. A person takes the entries that hold them."""
    data, index = data_of(page), page.index
    if len(items) and index.inside(items)[location.nodes].all():
        first = location.nodes[0]
        holder = items[np.searchsorted(items, first, "right") - 1]
        leaf, item = (data.entry_at(index.tree.sources[each]) for each in (first, holder))
        for pick in ("name", "position"):
            yield replace(data.field_at(leaf.below(item), pick), regex=location.spec.regex)
