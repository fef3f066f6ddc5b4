"""Drafts: candidates that have nodes, values and evidence, but no selectors yet."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import exp, log

import numpy as np

from sentinel.extract.tree import Node
from sentinel.model import Field
from sentinel.repair.candidates.field_locations import LocationFinder
from sentinel.repair.candidates.item_sets import ItemScores, item_sets
from sentinel.repair.candidates.single_record import single_slots
from sentinel.repair.candidates.substrings import parts_of
from sentinel.repair.features.field_features import slot_evidence
from sentinel.repair.features.list_features import ListFeatures
from sentinel.repair.features.weights import Features, Weights, score
from sentinel.repair.inputs.page_index import Flags, Floats, Indexes
from sentinel.repair.inputs.scored_page import FieldLocation, ScoredPage, any_value
from sentinel.repair.inputs.target import Target, TargetField, outermost

LIST_SETS, RECORD_SETS = 28, 7
ASSIGNMENTS = 12
RULED_OUT = 10.0
OVERLAP_COST = 3.0
SAME_NODE_COST = 8.0


@dataclass(frozen=True)
class Choice:
    """One slot for one field."""

    slot: FieldLocation
    evidence: Features


@dataclass(frozen=True)
class Assignment:
    choices: Mapping[str, Choice]
    probability: float
    """That each field has the right slot, if the items are right."""

    @property
    def complete(self) -> bool:
        return all(choice.slot.values.any() for choice in self.choices.values())


@dataclass(frozen=True)
class Draft:
    items: Indexes
    options: Mapping[str, list[Choice]]
    """Every slot that was weighed for each field."""
    assignments: list[Assignment]
    """Likeliest first."""
    evidence: Features
    """For the items, with the likeliest assignment."""


def drafts_for(reading: ScoredPage, weights: Weights) -> list[Draft]:
    memory = reading.memory
    if not reading.view.tree.text and not any(k.spec.attr for k in memory.fields.values()):
        return []
    if memory.one_record:
        slots = {name: single_slots(reading, known) for name, known in memory.fields.items()}
        options = _options(reading, slots, 1)
        return [Draft(np.zeros(1, np.intp), options, assign(reading, options, weights), {})]
    drafter = _list_drafts if len(memory.fields) == 1 else _record_drafts
    return list(drafter(reading, ListFeatures(reading), weights))


def _current_items(reading: ScoredPage) -> Indexes:
    wrapper = reading.memory.wrapper
    return reading.view.matches(wrapper.item) if wrapper else np.zeros(0, np.intp)


def _width(reading: ScoredPage) -> int:
    """A few examples say less about which sets are worth a look than a whole old list does."""
    return 2 if reading.traces else 1


def _anchor_quarry(reading: ScoredPage) -> ItemScores:
    memory, anchor = reading.memory, reading.memory.anchor
    known_count = max(len(anchor.values), len(reading.statements(anchor)))
    promise = reading.measure(anchor)
    if reading.traces:
        promise = np.maximum(promise, reading.recalled)
    return ItemScores(promise, reading.recalled, reading.pinned(anchor), known_count, memory.count)


def _list_drafts(reading: ScoredPage, judge: ListFeatures, weights: Weights) -> Iterator[Draft]:
    """With one field, the item is the value's own node."""
    known, view = reading.memory.anchor, reading.view
    width = _width(reading)
    sets = item_sets(view, _anchor_quarry(reading), breadth=18 * width, reach=0.45 * width)
    current = reading.run(known.spec, [view.nodes[index] for index in _current_items(reading)])
    seen = set()
    for items in [current.nodes[current.nodes >= 0], *sets]:
        attr = max(reading.attributes_for(known), key=lambda a: reading.values_at(items, a).any())
        values = reading.values_at(items, attr)
        items, values = items[values > 0], values[values > 0]
        identity = view.start[items].tobytes() + values.tobytes()
        if not len(items) or identity in seen:
            continue
        seen.add(identity)
        whole = FieldLocation(Field(attr=attr), items, values)
        cuts = [] if known.is_link or len(seen) > 3 else parts_of(reading, known, [whole], whole)
        for slot in [whole, *cuts]:
            choices = {known.name: Choice(slot, {})}
            yield Draft(
                items, {}, [Assignment(choices, 1.0)], judge.evidence(items, {known.name: slot}, {})
            )
        if len(seen) == LIST_SETS * width:
            return


def _record_drafts(reading: ScoredPage, judge: ListFeatures, weights: Weights) -> Iterator[Draft]:
    view = reading.view
    promise = _record_promise(reading)
    current = _current_items(reading)
    anchor = _anchor_quarry(reading)
    needed = anchor.needed | view.around(np.flatnonzero(anchor.needed))
    whole = replace(
        anchor, promise=promise, recalled=reading.best_inside(anchor.recalled), needed=needed
    )
    width = _width(reading)
    sets = item_sets(view, whole, breadth=12 * width, reach=0.2 * width**2)
    # Items of a record that spans siblings hold only some fields, so the anchor proposes too.
    anchors = item_sets(view, anchor, breadth=4, reach=0.1)
    lifted = (_lifted(reading, items) for items in [*sets[:3], *anchors[:2], *sets[3:]])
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
        slots = _slots_in(reading, items, current, promise, searched)
        options = _options(reading, slots, len(items))
        assignments = assign(reading, options, weights)
        full = (each for each in assignments if each.complete and each.probability > 0.05)
        choices = next(full, assignments[0]).choices
        best = {name: choice.slot for name, choice in choices.items()}
        present = any_value(best.values())
        result = b"".join(slot.nodes[present].tobytes() for slot in best.values())
        if not present.any() or result in results:
            continue
        results.add(result)
        if len(seen) < 2 * RECORD_SETS:
            queue += _trimmed(reading, items, best, promise)
        placed = {name: choice.evidence for name, choice in choices.items()}
        kept = {name: slot.only(present) for name, slot in best.items()}
        yield Draft(items, options, assignments, judge.evidence(items[present], kept, placed))


def _slots_in(
    reading: ScoredPage,
    items: Indexes,
    current: Indexes,
    promise: Floats,
    searched: list[tuple[Indexes, dict[str, list[FieldLocation]]]],
) -> dict[str, list[FieldLocation]]:
    """Each field's slots. Most of a set that was searched before has the same ones."""
    for larger, slots in searched:
        wanted = np.isin(larger, items)
        # What follows an item depends on which item is next.
        spanning = any(slot.spec.after for found in slots.values() for slot in found[:1])
        if wanted.sum() == len(items) > len(larger) / 2 and not spanning:
            return {name: _narrowed(found, wanted) for name, found in slots.items()}
    finder = LocationFinder(reading, items, promise)
    same_items = len(current) > 0 and bool(np.isin(items, current).all())
    slots = {name: finder.slots(known, same_items) for name, known in reading.memory.fields.items()}
    searched.append((items, slots))
    return slots


def _narrowed(slots: list[FieldLocation], wanted: Flags) -> list[FieldLocation]:
    distinct: dict[bytes, FieldLocation] = {}
    for slot in sorted(slots, key=lambda each: not each.kept):
        if not slot.spec.after:
            distinct.setdefault(slot.values[wanted].tobytes(), slot.only(wanted))
    return list(distinct.values())


def _record_promise(reading: ScoredPage) -> Floats:
    """How well each node's contents cover the fields, less a charge for being far too big."""
    memory, view = reading.memory, reading.view
    fields = [known for known in memory.fields.values() if known.values] or [memory.anchor]
    best = [reading.best_inside(reading.measure(known)) for known in fields]
    covered = np.average(best, axis=0, weights=[known.fill for known in fields])
    shown = sum(
        np.mean([len(v) for v in known.values or [""]]) for known in fields if not known.is_link
    )
    room = 4 * (memory.item_length or shown) + 200
    promise: Floats = covered * np.minimum(1.0, room / np.maximum(view.length, 1)) ** 0.15
    for known in memory.fields.values():
        if known.is_link and not known.values:
            promise = promise * (reading.best_inside(reading.measure(known)) > 0)
    return promise


def _lifted(reading: ScoredPage, items: Indexes) -> Indexes:
    nodes: list[Node] = [reading.view.nodes[index] for index in items]
    return np.array([node.index for node in outermost(nodes)], np.intp)


def _trimmed(
    reading: ScoredPage, items: Indexes, slots: Mapping[str, FieldLocation], promise: Floats
) -> list[Indexes]:
    """The items without those that look like a header row, a notice or a pager."""
    fields = reading.memory.fields
    needed = [slot.values > 0 for name, slot in slots.items() if fields[name].fill > 0.97]
    present = any_value(slots.values())
    complete = np.all([present, *(filled for filled in needed if filled.any())], axis=0)
    usual = promise[items] > min(0.5, 0.75 * float(np.median(promise[items])))
    keeps = [complete, usual & present]
    anchor = reading.memory.anchor
    if anchor.setting and anchor.setting.linked == 1:
        keeps.append(present & (reading.view.linked[slots[anchor.name].nodes] > 0))
    return [items[keep] for keep in keeps if present.sum() / 3 <= keep.sum() < present.sum()]


def _options(
    reading: ScoredPage, slots: Mapping[str, list[FieldLocation]], size: int
) -> dict[str, list[Choice]]:
    options = {}
    for name, known in reading.memory.fields.items():
        absent = FieldLocation(known.spec, np.full(size, -1), np.zeros(size, np.intp))
        options[name] = [
            *(
                Choice(slot, slot_evidence(reading, known, slot, alone=len(slots[name]) == 1))
                for slot in slots[name]
                if slot.values.any() and _honours_pin(reading, known, slot)
            ),
            Choice(absent, _absence_evidence(known)),
        ]
    return options


def _honours_pin(reading: ScoredPage, known: TargetField, slot: FieldLocation) -> bool:
    if known.pinned is None:
        return True
    at_pin = known.pinned_node is None or reading.pinned(known)[slot.nodes[slot.nodes >= 0]].any()
    return bool(at_pin) and known.is_pinned_among(reading.table.texts[v] for v in slot.values)


def _absence_evidence(known: TargetField) -> Features:
    if known.pinned:
        return {"absent_optional": -RULED_OUT}
    return {"absent_optional": 1 - known.fill if known.column else 0.0}


def field_table(memory: Target, name: str) -> str:
    """The table of weights that judges a field's slots."""
    return "single" if memory.one_record else "link" if memory.fields[name].is_link else "field"


def assign(
    reading: ScoredPage, options: Mapping[str, list[Choice]], weights: Weights
) -> list[Assignment]:
    """The likeliest ways to give each field a slot, such that fields do not share a value."""
    beam: list[tuple[float, dict[str, Choice]]] = [(0.0, {})]
    retained = 1.0
    for name, choices in options.items():
        table = weights[field_table(reading.memory, name)]
        scored = sorted(((score(c.evidence, table), c) for c in choices), key=lambda pair: -pair[0])
        grown = [
            (total + own - _clash(reading, name, choice, chosen), {**chosen, name: choice})
            for total, chosen in beam
            for own, choice in scored[:8]
        ]
        grown.sort(key=lambda pair: -pair[0])
        beam = grown[:ASSIGNMENTS]
        retained *= exp(_log_sum([t for t, _ in beam]) - _log_sum([t for t, _ in grown]))
    whole = _log_sum([total for total, _ in beam])
    return [Assignment(chosen, retained * exp(total - whole)) for total, chosen in beam]


def _log_sum(scores: list[float]) -> float:
    top = max(scores)
    return top + log(sum(exp(each - top) for each in scores))


def _clash(reading: ScoredPage, name: str, choice: Choice, chosen: Mapping[str, Choice]) -> float:
    memory, nodes = reading.memory, reading.view.nodes
    slot, cost = choice.slot, 0.0
    row = (
        int(np.argmax(slot.nodes >= 0))
        if slot.nodes[len(slot.nodes) // 2] < 0
        else len(slot.nodes) // 2
    )
    for other_name, other in chosen.items():
        if slot.nodes[row] < 0 or other.slot.nodes[row] < 0:
            continue
        mine, theirs = nodes[slot.nodes[row]], nodes[other.slot.nodes[row]]
        overlap = mine.contains(theirs) or theirs.contains(mine)
        were_nested = frozenset((name, other_name)) in memory.nested
        if slot.spec.attr != other.slot.spec.attr:
            # A link that was on the title is most likely still there.
            unseen = not (memory.fields[name].values and memory.fields[other_name].values)
            cost -= overlap * (3.0 if unseen else 2.0 * (were_nested or memory.items is None))
        elif overlap and not were_nested:
            if slot.values[row] == other.slot.values[row]:
                cost += SAME_NODE_COST
            elif not (slot.spec.regex and other.slot.spec.regex):
                cost += OVERLAP_COST
    return cost
