"""Drafts: candidates that have nodes, values and features, but no selectors yet."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from sentinel.model import Field
from sentinel.repair.candidates.alignment import Alignment, Choice, align, choices_for
from sentinel.repair.candidates.field_locations import LocationFinder
from sentinel.repair.candidates.item_sets import ItemScores, item_sets
from sentinel.repair.candidates.key_paths import KeyFinder, item_sets_by_keys
from sentinel.repair.candidates.single_record import single_locations
from sentinel.repair.candidates.substrings import parts_of
from sentinel.repair.features.list_features import ListFeatures
from sentinel.repair.features.overlap_features import overlap_features
from sentinel.repair.features.weights import Features, Weights
from sentinel.repair.inputs.context import outermost_of
from sentinel.repair.inputs.page_index import Flags, Floats, Indexes
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage, any_value

LIST_SETS, RECORD_SETS = 28, 7
"""How many sets of items are ranked in full. One with several fields costs far more."""
LIKELY_ALIGNMENT = 0.2
"""From here, an alignment with all fields stands for its items, though a likelier lacks one."""
LEAST_LEFT = 0.2
"""The share of a set that must remain when its incomplete items are dropped."""
ALWAYS_FILLED = 0.97
"""An item without a field that was filled this often may be a header row or a notice."""


@dataclass(frozen=True)
class Draft:
    """One set of items, with the ways to find the fields in them."""

    items: Indexes
    choices: Mapping[str, list[Choice]]
    """Every location that was weighed for each field."""
    alignments: list[Alignment]
    """Likeliest first."""
    features: Features
    """For the items, with the likeliest alignment."""

    @property
    def takes_unwanted(self) -> bool:
        """Whether it has entries of a sort that the old wrapper left out."""
        return bool(self.features.get("runs_on") or self.features.get("ignores_filter"))


def drafts_for(page: ScoredPage, weights: Weights) -> list[Draft]:
    target = page.target
    if not page.index.tree.text and not any(k.spec.attr for k in target.fields.values()):
        return []
    if target.one_record:
        locations = {name: single_locations(page, field) for name, field in target.fields.items()}
        options = choices_for(page, locations, 1)
        return [Draft(np.zeros(1, np.intp), options, align(page, options, weights), {})]
    drafter = _list_drafts if len(target.fields) == 1 else _record_drafts
    drafts = list(drafter(page, ListFeatures(page), weights))
    main = [draft.alignments[0].choices[target.main_field.name].location for draft in drafts]
    fair = [at for at, draft in zip(main, drafts, strict=True) if not draft.takes_unwanted]
    return [
        replace(draft, features=draft.features | overlap_features(page, own, fair))
        for draft, own in zip(drafts, main, strict=True)
    ]


def _current_items(page: ScoredPage) -> Indexes:
    wrapper = page.target.wrapper
    return page.index.matches(wrapper.item) if wrapper else np.zeros(0, np.intp)


def _width(page: ScoredPage) -> int:
    """How many times wider to search: a few examples say less than a whole old list."""
    return 2 if page.word_overlap else 1


def _main_field_scores(page: ScoredPage) -> ItemScores:
    target, main_field = page.target, page.target.main_field
    known_count = max(len(main_field.values), len(page.jsonld_values(main_field)))
    likeness = page.measure(main_field)
    if page.word_overlap:
        likeness = np.maximum(likeness, page.recalled)
    return ItemScores(likeness, page.recalled, page.pinned(main_field), known_count, target.count)


def _list_drafts(
    page: ScoredPage, list_features: ListFeatures, weights: Weights
) -> Iterator[Draft]:
    """Drafts for one field, whose own nodes are the items."""
    field, index = page.target.main_field, page.index
    width = _width(page)
    if index.document.data:
        sets = item_sets_by_keys(page, _main_field_scores(page), of_values=True)
    else:
        sets = item_sets(index, _main_field_scores(page), breadth=18 * width, reach=0.45 * width)
    current = page.run(field.spec, [index.nodes[i] for i in _current_items(page)])
    seen = set()
    filtered = [kept for items in sets[:3] for kept in _wanted(page, list_features, items)]
    for items in [current.nodes[current.nodes >= 0], *filtered, *sets]:
        attr = max(page.attributes_for(field), key=lambda a: page.values_at(items, a).any())
        values = page.values_at(items, attr)
        items, values = items[values > 0], values[values > 0]
        identity = index.start[items].tobytes() + values.tobytes()
        if not len(items) or identity in seen:
            continue
        seen.add(identity)
        whole = FieldLocation(Field(attr=attr), items, values)
        cuts = [] if field.is_link or len(seen) > 3 else parts_of(page, field, [whole], whole)
        for location in [whole, *cuts]:
            choices = {field.name: Choice(location, {})}
            yield Draft(
                items,
                {},
                [Alignment(choices, 1.0)],
                list_features.features(items, {field.name: location}, {}),
            )
        if len(seen) == LIST_SETS * width:
            return


def _record_drafts(
    page: ScoredPage, list_features: ListFeatures, weights: Weights
) -> Iterator[Draft]:
    """Drafts for several fields. The old wrapper's items go first, if it still has any."""
    likeness = _record_likeness(page)
    current = _current_items(page)
    width, lifted = _width(page), _record_sets(page, likeness)
    queue = [current] if len(current) else []
    seen: set[bytes] = set()
    results: set[bytes] = set()
    searched: list[tuple[Indexes, dict[str, list[FieldLocation]]]] = []
    while len(seen) < RECORD_SETS * width or queue:
        items = queue.pop() if queue else next(lifted, None)
        if items is None:
            return
        if items.tobytes() in seen:
            continue
        seen.add(items.tobytes())
        locations = _locations_in(page, items, current, likeness, searched)
        options = choices_for(page, locations, len(items))
        alignments = align(page, options, weights)
        full = (
            each for each in alignments if each.complete and each.probability > LIKELY_ALIGNMENT
        )
        choices = next(full, alignments[0]).choices
        best = {name: choice.location for name, choice in choices.items()}
        present = any_value(best.values())
        result = b"".join(location.nodes[present].tobytes() for location in best.values())
        if not present.any() or result in results:
            continue
        results.add(result)
        if len(seen) < 2 * RECORD_SETS and not page.index.document.data:
            queue += [*_trimmed(page, items, best, likeness), *_wanted(page, list_features, items)]
        placed = {name: choice.features for name, choice in choices.items()}
        kept = {name: location.only(present) for name, location in best.items()}
        features = list_features.features(items[present], kept, placed)
        yield Draft(items, options, alignments, features)


def _record_sets(page: ScoredPage, likeness: Floats) -> Iterator[Indexes]:
    """Sets of nodes that could each hold a whole record, best first."""
    index = page.index
    main = _main_field_scores(page)
    needed = main.needed | index.around(np.flatnonzero(main.needed))
    whole = replace(
        main, likeness=likeness, recalled=page.best_inside(main.recalled), needed=needed
    )
    if index.document.data:
        return iter(item_sets_by_keys(page, whole, of_values=False))
    width = _width(page)
    sets = item_sets(index, whole, breadth=12 * width, reach=0.2 * width**2)
    # Items of a record that spans siblings hold only some fields, so the main field proposes too.
    main_sets = item_sets(index, main, breadth=4, reach=0.1)
    return (outermost_of(index, items) for items in [*sets[:3], *main_sets[:2], *sets[3:]])


def _locations_in(
    page: ScoredPage,
    items: Indexes,
    current: Indexes,
    likeness: Floats,
    searched: list[tuple[Indexes, dict[str, list[FieldLocation]]]],
) -> dict[str, list[FieldLocation]]:
    """Each field's locations. Most of a set that was searched before has the same ones."""
    for larger, locations in searched:
        wanted = np.isin(larger, items)
        # What follows an item depends on which item is next.
        spanning = any(
            location.spec.after for found in locations.values() for location in found[:1]
        )
        if wanted.sum() == len(items) > len(larger) / 2 and not spanning:
            return {name: _narrowed(found, wanted) for name, found in locations.items()}
    finder = (KeyFinder if page.index.document.data else LocationFinder)(page, items, likeness)
    same_items = len(current) > 0 and bool(np.isin(items, current).all())
    locations = {
        name: finder.locations(field, same_items) for name, field in page.target.fields.items()
    }
    searched.append((items, locations))
    return locations


def _narrowed(locations: list[FieldLocation], wanted: Flags) -> list[FieldLocation]:
    distinct: dict[bytes, FieldLocation] = {}
    for location in sorted(locations, key=lambda each: not each.kept):
        if not location.spec.after:
            distinct.setdefault(location.values[wanted].tobytes(), location.only(wanted))
    return list(distinct.values())


def _record_likeness(page: ScoredPage) -> Floats:
    """How well each node's contents cover the fields, less a charge for being far too big."""
    target, index = page.target, page.index
    fields = [field for field in target.fields.values() if field.values] or [target.main_field]
    best = [page.best_inside(page.measure(field)) for field in fields]
    covered = np.average(best, axis=0, weights=[field.fill for field in fields])
    shown = sum(
        np.mean([len(v) for v in field.values or [""]]) for field in fields if not field.is_link
    )
    room = 4 * ((target.old_list and target.old_list.item_length) or shown) + 200
    likeness: Floats = covered * np.minimum(1.0, room / np.maximum(index.length, 1)) ** 0.15
    for field in target.fields.values():
        if field.is_link and not field.values:
            likeness = likeness * (page.best_inside(page.measure(field)) > 0)
    return likeness


def _trimmed(
    page: ScoredPage, items: Indexes, locations: Mapping[str, FieldLocation], likeness: Floats
) -> list[Indexes]:
    """The items without those that look like a header row, a notice or a pager."""
    fields = page.target.fields
    needed = [
        location.values > 0
        for name, location in locations.items()
        if fields[name].fill > ALWAYS_FILLED
    ]
    present = any_value(locations.values())
    complete = np.all([present, *(filled for filled in needed if filled.any())], axis=0)
    usual = likeness[items] > min(0.5, 0.75 * float(np.median(likeness[items])))
    keeps = [complete, usual & present]
    main_field = page.target.main_field
    if main_field.context and main_field.context.linked == 1:
        keeps.append(present & (page.index.linked[locations[main_field.name].nodes] > 0))
    old = page.target.old_list
    least = 1 if old and old.filters.parts else present.sum() * LEAST_LEFT
    return [items[keep] for keep in keeps if least <= keep.sum() < present.sum()]


def _wanted(page: ScoredPage, list_features: ListFeatures, items: Indexes) -> list[Indexes]:
    """The items in the old list's section that pass its filters, if that leaves any out."""
    passing = list_features.old.filters.passing(page.index, outermost_of(page.index, items))
    kept = passing & ~list_features.other_sections[items]
    return [items[kept]] if kept.any() and not kept.all() else []
