"""Item sets and field locations in JSON, XML and tables, where keys lead to every value.

They stand in for those that are found by markup, and are scored and ranked in the same way.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from sentinel.errors import WrapperError
from sentinel.extract.formats.data_tree import DataTree, Entry
from sentinel.extract.formats.paths import QUOTED, keys_of, split_filter
from sentinel.extract.text import match_key
from sentinel.model import Field
from sentinel.repair.candidates.field_locations import LocationFinder
from sentinel.repair.candidates.item_sets import ItemScores
from sentinel.repair.features.field_features import label_likeness
from sentinel.repair.inputs.page_index import Indexes
from sentinel.repair.inputs.target import Target, TargetField
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage

MOST_LISTS = 6
"""Of one document, by their rough score."""
MOST_POSITIONS = 3
"""Further elements of an array inside a record are no fields."""
MOST_PATHS = 400
DISTINCTIVE, MOSTLY_KNOWN, CLEAR_LEAD = 0.5, 0.6, 0.1
"""A column of mostly different values is the field if it has most of the old ones, and no other
has nearly as many."""
CLEAR_LOSS = 0.2
"""An old key whose values are this much less alike than another's may now hold something else."""
FILTER_KEY = re.compile(rf"{QUOTED}|(?<=@)((?:\.\w+)+)|(?<=\[)(@?[\w:-]+)(?=\s*!?=)")

Steps = tuple[tuple[str | None, int], ...]


def item_paths(page: ScoredPage) -> dict[str, Indexes]:
    """Every list by its path. Where the old wrapper's filter applies to one, it is kept."""
    data, wrapper = data_of(page), page.target.wrapper
    wanted = split_filter(wrapper.item)[1] if wrapper and wrapper.format.is_data else ""
    paths = {}
    for path, entries in data.lists():
        filtered = (each for each in _filtered(page, path, entries, wanted) if each)
        if kept := next(filtered, None) if wanted else None:
            paths[kept] = page.index.matches(kept)
        else:
            paths[path] = _indexes(page, entries)
    return paths


def _filtered(page: ScoredPage, path: str, entries: Sequence[Entry], old: str) -> Iterator[str]:
    """The path with the old filter, and then with its key replaced by one that has its values."""
    data, stem = data_of(page), path.removesuffix("[*]")
    literals = {text[1:-1] for text in re.findall(QUOTED, old)}
    tested = {each[0] for each in FILTER_KEY.finditer(old) if each[1] or each[2]}
    leaves = [(item, leaf) for item in entries[:MOST_PATHS] for leaf in _leaves(item)]
    paths = {leaf: data.field_at(leaf.below(item)).path or "" for item, leaf in leaves}
    keys = {leaf: re.sub(r"^(?:\$|\./)", "", path) for leaf, path in paths.items()}
    filters = [old] if tested <= set(keys.values()) else []
    if len(tested) == 1:
        (key,) = tested
        fitting = (
            each
            for leaf, each in keys.items()
            if leaf.text in literals or match_key(each).endswith(match_key(key))
        )
        filters += [old.replace(key, each) for each in dict.fromkeys(fitting)]
    for each in filters:
        try:
            yield stem + each if len(page.index.matches(stem + each)) else ""
        except WrapperError:
            continue


def item_sets_by_keys(page: ScoredPage, scores: ItemScores, *, of_values: bool) -> list[Indexes]:
    """The lists, best first. With `of_values`, each column of each list is a set of its own."""
    sets, field = _lists_in_question(page), page.target.main_field
    if of_values:
        finders = (KeyFinder(page, items, scores.likeness) for items in sets)
        columns = (at for finder in finders for at in finder.columns_for(field))
        sets = [at.nodes[at.nodes >= 0] for at in columns]
    distinct = {items.tobytes(): items for items in sets if scores.needed[items].any()}
    return sorted(distinct.values(), key=lambda items: -scores.score(items))[
        : None if of_values else MOST_LISTS
    ]


def _lists_in_question(page: ScoredPage) -> list[Indexes]:
    """All lists or, if one has the old list's key, only that and those around or inside it."""
    paths = {path: items for path, items in item_paths(page).items() if len(items)}
    wrapper, index = page.target.wrapper, page.index
    old = _spelled(Field(path=wrapper.item)) if wrapper and wrapper.format.is_data else []
    same = [items for path, items in paths.items() if old and _spelled(Field(path=path)) == old]
    if not same or any(field.pinned for field in page.target.fields.values()):
        return list(paths.values())
    named = np.unique(np.concatenate(same))
    near = index.inside(named) | index.around(named)
    return [items for items in paths.values() if near[items].all()]


def _spelled(spec: Field) -> list[str]:
    """A path's keys, whatever their case and the signs between their words."""
    return [match_key(key) for key in keys_of(spec)]


class KeyFinder(LocationFinder):
    """Proposes each path that leads from the items to a value."""

    @cached_property
    def _places(self) -> list[tuple[Sequence[Entry], FieldLocation]]:
        data, page = data_of(self.page), self.page
        places = []
        for steps, nodes in _columns(page, self.items):
            spec, named = data.field_at(steps), data.field_at(steps, "name")
            places.append((steps, FieldLocation(spec, nodes, page.values_at(nodes, None))))
            if named != spec:
                # A name outlasts a position, unless it is a piece of this one record's data.
                location = page.run(named, self.item_nodes)
                if 2 * np.count_nonzero(location.values) > np.count_nonzero(nodes >= 0):
                    places.insert(-1, (steps, location))
        return places

    def locations(self, field: TargetField, same_items: bool) -> list[FieldLocation]:
        label = field.context.label if field.context else match_key(field.name)
        data = data_of(self.page)

        def cost(steps: Sequence[Entry]) -> float:
            own = match_key(data.label_of(steps[-1])) if steps else ""
            return 1 - label_likeness(label, own) + len(steps) / 100

        costed = [(cost(steps), location) for steps, location in self._places]
        wrapper = self.page.target.wrapper
        if wrapper and wrapper.format.kind == self.index.document.format.kind:
            costed.append((-1, replace(self.page.run(field.spec, self.item_nodes), kept=True)))
        # Weights that were fitted on markup do not know how much more a key says than a class.
        if same := self._under_old_key(field, [at for _, at in costed]):
            return [same]
        found = self._shortlist(field, costed)
        return found if field.pinned or not found else self._with_known_values(field, found)

    def columns_for(self, field: TargetField) -> list[FieldLocation]:
        """For a search whose one field has its values as items."""
        columns = [at for _, at in self._places if at.values.any()]
        return [same] if (same := self._under_old_key(field, columns)) else columns

    def _under_old_key(
        self, field: TargetField, locations: Sequence[FieldLocation]
    ) -> FieldLocation | None:
        """The field's own key, in any spelling and however nested, if its values still fit."""
        old, filled = _spelled(field.spec), [at for at in locations if at.values.any()]
        if field.pinned or not old:
            return None
        ranked = [
            (not at.kept, abs(len(new) - len(old)), at)
            for at in filled
            if (new := _spelled(at.spec))
            if new[-len(old) :] == old[-len(new) :] and (at.kept or not field.spec.regex)
        ]
        nearest = min((each[:2] for each in ranked), default=None)
        same = {at.values.tobytes(): at for *rank, at in ranked[::-1] if tuple(rank) == nearest}
        if len(same) != 1:
            return None
        (location,) = same.values()
        bar = max(self._quality(field, at) for at in filled) - CLEAR_LOSS
        return location if self._quality(field, location) >= bar else None

    def _with_known_values(
        self, field: TargetField, found: list[FieldLocation]
    ) -> list[FieldLocation]:
        """One location alone, where the known values leave no doubt."""
        shares = [self._known_share(field, location) for location in found]
        *_, second, best = sorted([0, *shares])
        if field.distinct > DISTINCTIVE and best >= MOSTLY_KNOWN and best - second >= CLEAR_LEAD:
            return [found[shares.index(best)]]
        return found

    def _known_share(self, field: TargetField, location: FieldLocation) -> float:
        keys = {self.page.table.keys[value] for value in location.values.tolist() if value}
        return len(keys & field.keys) / max(1, min(len(field.keys), len(location.values)))

    def every_location(self, attr: str | None) -> list[FieldLocation]:
        distinct = {at.values.tobytes(): at for _, at in reversed(self._places) if not attr}
        return list(distinct.values())[::-1]

    def _labelled(self, field: TargetField, best: FieldLocation) -> list[FieldLocation]:
        return []


def _columns(page: ScoredPage, items: Indexes) -> list[tuple[Sequence[Entry], Indexes]]:
    """For each way down from the items: its steps in one of them, and where it ends in each."""
    data, tree = data_of(page), page.index.tree
    examples: dict[Steps, Sequence[Entry]] = {}
    columns: dict[Steps, Indexes] = defaultdict(lambda: np.full(len(items), -1, np.intp))
    for number, index in enumerate(items.tolist()):
        item = data.entry_at(tree.sources[index])
        for leaf in _leaves(item):
            steps = leaf.below(item)
            way = tuple((step.key, step.position) for step in steps)
            if way in examples or len(examples) < MOST_PATHS:
                examples.setdefault(way, steps)
                columns[way][number] = tree.by_id[leaf.node.mem_id].index
    return [(examples[way], nodes) for way, nodes in columns.items()]


def _leaves(entry: Entry, depth: int = 0) -> Iterator[Entry]:
    if entry.children is None:
        yield entry
    for each in entry.members:
        # A row that is an array has a field in each position, and so has a list of named values.
        most = MOST_POSITIONS if each.children is None else 1
        if not depth or each.position < most or each.is_named_value:
            yield from _leaves(each, depth + 1)


def data_of(page: ScoredPage) -> DataTree:
    assert page.index.document.data is not None
    return page.index.document.data


def _indexes(page: ScoredPage, entries: Sequence[Entry]) -> Indexes:
    by_id = page.index.tree.by_id
    return np.array([by_id[entry.node.mem_id].index for entry in entries], np.intp)


def without_attributes(target: Target) -> Target:
    """The target for a document in which a link is a value like any other."""
    fields = {n: replace(f, spec=replace(f.spec, attr=None)) for n, f in target.fields.items()}
    return replace(target, fields=fields)
