"""The flaws for which a candidate must reach a person, however well it ranks."""

from collections.abc import Iterator, Sequence
from math import log

import numpy as np

from sentinel.detect.value_types import kind_of
from sentinel.model import Row, Wrapper
from sentinel.repair.candidates.substrings import removes_label
from sentinel.repair.confidence import Cap
from sentinel.repair.features.weights import Features
from sentinel.repair.inputs.context import outermost_of, skipped_share
from sentinel.repair.inputs.target import Target, TargetField, magnitude_of
from sentinel.repair.ranking import Ranked
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage

DROPS_FILTER = "The old `item` selector left some entries out, and this one has no such filter."
DEEPEST_DISCOUNT = log(0.3)
ECHO = 0.25
"""From here, much of a partial list was on the good page too, beside the whole one."""
MOSTLY_EMPTY = 0.5
BESIDE = 20
"""A reduced price stands within so many characters of the former one."""


def flaws_of(
    page: ScoredPage, ranked: Ranked, wrapper: Wrapper, rows: Sequence[Row]
) -> Iterator[tuple[Cap, str | None]]:
    """Each cap, with its reason unless the candidate's other reasons give it."""
    target = page.target
    if _drops_filter(page, wrapper):
        yield Cap.FLAWED, DROPS_FILTER
    if _cuts_by_guess(target, ranked):
        yield Cap.GUESSED_CUT, None
    # Verification asks more of a new key than this does.
    if is_unconfirmed(ranked) and not page.index.document.data:
        yield Cap.UNCONFIRMED, None
    for name, field in target.fields.items():
        if _has_lost(field, rows):
            yield Cap.FLAWED, None
        if lower := _new_lower_price(page, ranked, field):
            yield Cap.UNCONFIRMED, f"A lower price now stands beside `{name}`: {lower}."


def is_unconfirmed(ranked: Ranked) -> bool:
    """Whether one field alone has a new label, or the list is an old excerpt of the data."""
    relabelled = (_is_relabelled(choice.features) for choice in ranked.alignment.choices.values())
    return any(relabelled) or ranked.draft.features.get("echo", 0) > ECHO


def _new_lower_price(page: ScoredPage, ranked: Ranked, field: TargetField) -> str | None:
    """A price next to the field's, where the good page had one alone: it may be the one to pay."""
    target, old = page.target, field.context
    if not old or page.kind_of_field(field) != "amount":
        return None
    others = (o for o in (*target.other_columns, *target.fields.values()) if o is not field)
    if any(kind_of(value) == "amount" for other in others for value in other.values[:1]):
        return None
    if target.one_record and any(map(str.isdigit, old.label + old.label_after)):
        return None
    own = ranked.alignment.choices[field.name].location
    rivals = (choice.location for choice in ranked.draft.choices.get(field.name, ()))
    return next(filter(None, (_undercuts(page, rival, own) for rival in rivals)), None)


def _undercuts(page: ScoredPage, rival: FieldLocation, own: FieldLocation) -> str | None:
    """One of the rival's values, if all that differ from the field's read as its reductions."""
    nodes, texts, example = page.index.nodes, page.table.texts, None
    both = (rival.nodes >= 0) & (own.nodes >= 0) & (rival.values != own.values)
    for item in np.flatnonzero(both).tolist():
        example, a, b = texts[rival.values[item]], nodes[rival.nodes[item]], nodes[own.nodes[item]]
        low, high = magnitude_of(example), magnitude_of(texts[own.values[item]])
        if low is None or high is None or kind_of(example) != "amount":
            return None
        if not DEEPEST_DISCOUNT < low - high < 0 or max(a.start - b.end, b.start - a.end) > BESIDE:
            return None
    return example


def _has_lost(field: TargetField, rows: Sequence[Row]) -> bool:
    """Whether a field is gone, or was always there and now seldom is. A person should see that."""
    fill = sum(bool(row[field.name]) for row in rows) / len(rows)
    return bool(field.values) and (not fill or (field.fill > 0.9 and fill < MOSTLY_EMPTY))


def _is_relabelled(features: Features) -> bool:
    confirmed = features.get("named") or features.get("kept_values", 0) > 0.5
    return features.get("only_new_label") == 1 and not confirmed


def _drops_filter(page: ScoredPage, wrapper: Wrapper) -> bool:
    """Whether the author's filter left entries out, and a new `item` leaves out none."""
    old, was = page.target.old_list, page.target.wrapper
    if not (old and was and old.filters.left_out) or wrapper.item == was.item:
        return False
    if page.index.document.data:
        return True
    items = page.index.matches(wrapper.item)
    entries = outermost_of(page.index, items)
    positive = [part for part in old.filters.holding(page.index, items) if part[:4] != ":not"]
    return not (positive or skipped_share(page.index, entries))


def _cuts_by_guess(target: Target, ranked: Ranked) -> bool:
    """Whether text is thrown away that is neither a label nor another field's value."""
    choices = ranked.alignment.choices
    for name, choice in choices.items():
        location = choice.location
        if not location.spec.regex or location.kept or removes_label(location.spec.regex):
            continue
        # Any text can be cut down to a few old values, but not to most of the old list.
        confirmed = (choice.features or ranked.draft.features).get("known", 0) > 0.8 and (
            target.count is None or ranked.draft.features.get("recall", 1) > 0.5
        )
        shared = any(
            other != name and np.array_equal(choices[other].location.nodes, location.nodes)
            for other in choices
        )
        if not (shared or confirmed or target.fields[name].spec.regex):
            return True
    return False
