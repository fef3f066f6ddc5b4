"""Record identity: whether records that are still listed have kept their other values."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import log
from statistics import median

from sentinel.detect.value_types import kind_of
from sentinel.extract.text import match_key
from sentinel.extract.values.dates import readings
from sentinel.repair.features.weights import Features
from sentinel.repair.inputs.target import Mode, TargetField, magnitude_of
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage
from sentinel.sampling import evenly

ITEMS_TRIED, PAIRS_COMPARED = 400, 16
"""These bound the work on a long list."""
ENOUGH_PAIRS = 3
"""Fewer joined records count in proportion: one may have changed by chance."""
USUAL_MOVE = log(1.25)
"""Prices and counts move this much between two checks without being another quantity."""
TICK = 0.005
"""Rates and quotes move by this share, and their neighbouring columns differ by more."""
COINCIDENCE = 0.25
"""Where a smaller share of the list is joined, the keys may be equal by chance."""


@dataclass(frozen=True)
class Join:
    """The items that are records of the last good check."""

    pairs: Sequence[tuple[int, int]] = ()
    """An item's number, and that of its old record."""
    trust: float = 0.0


def join_records(page: ScoredPage, locations: Mapping[str, Sequence[FieldLocation]]) -> Join:
    """Joins on the main field or on a link, at whichever location holds the most old values."""
    target = page.target
    if target.mode is not Mode.BASELINE or target.one_record:
        return Join()
    joins = (
        _join_on(page, field, location)
        for field in (target.main_field, *(f for f in target.fields.values() if f.is_link))
        for location in locations[field.name]
    )
    return max(joins, key=lambda join: (join.trust, len(join.pairs)), default=Join())


def _join_on(page: ScoredPage, field: TargetField, location: FieldLocation) -> Join:
    tried = evenly(range(len(location.values)), ITEMS_TRIED)
    keys = [page.table.keys[location.values[item]] for item in tried]
    counts = Counter(keys)
    # A value that a person has pointed at follows the old ones, and is in no old record.
    rows = len(field.column) - (field.pinned is not None)
    pairs = [
        (item, field.unique_rows[key])
        for item, key in zip(tried, keys, strict=True)
        if counts[key] == 1 and field.unique_rows.get(key, rows) < rows
    ]
    share = len(pairs) / max(1, min(len(tried), len(field.column)))
    return Join(evenly(pairs, PAIRS_COMPARED), min(1.0, share / COINCIDENCE) ** 2)


def record_features(
    page: ScoredPage, field: TargetField, location: FieldLocation, join: Join, same_label: float
) -> Features:
    texts = page.table.texts
    pairs = [
        (old, new)
        for item, row in join.pairs
        if (old := field.column[row]) and (new := texts[location.values[item]])
    ]
    if not pairs:
        return {}
    weight = join.trust / max(len(pairs), ENOUGH_PAIRS)
    # Any record may be edited, so only a change to most of them tells of another field.
    changed = (sum(_is_another(*pair) for pair in pairs) * weight) ** 2
    features = {
        "kept_values": sum(_is_same(*pair) for pair in pairs) * weight,
        "changed_numbers" if field.magnitudes else "changed_values": changed,
        "changed_unlabelled": changed * (same_label < 1),
    }
    sizes = [(magnitude_of(old), magnitude_of(new)) for old, new in pairs]
    if moves := [abs(new - old) for old, new in sizes if old is not None and new is not None]:
        features["rescaled"] = min(1.0, max(0.0, median(moves) - USUAL_MOVE)) * len(moves) * weight
        moved = log(1 + median(moves) / TICK) / log(1 + 1 / TICK)
        features["numbers_moved"] = min(1.0, moved) * len(moves) * weight
    return features


@lru_cache(maxsize=4096)
def _is_same(old: str, new: str) -> bool:
    """Whether two values are equal, in whatever format."""
    if kind_of(old) == kind_of(new) == "date" and old != new:
        return not set(readings(old).values()).isdisjoint(readings(new).values())
    sizes = magnitude_of(old), magnitude_of(new)
    return match_key(old) == match_key(new) if None in sizes else sizes[0] == sizes[1]


def _is_another(old: str, new: str) -> bool:
    """A text that only gained or lost some words is neither the same nor another."""
    if _is_same(old, new):
        return False
    short, long = sorted(map(match_key, (old, new)), key=len)
    return magnitude_of(old) is not None or short not in long
