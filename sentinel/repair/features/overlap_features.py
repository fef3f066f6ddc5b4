"""The features of a set beside the other sets that hold all of it, or that it holds."""

from collections.abc import Sequence

import numpy as np

from sentinel.repair.features.weights import Features
from sentinel.repair.inputs.page_index import PageIndex
from sentinel.repair.similarity.scored_page import FieldLocation, ScoredPage
from sentinel.repair.similarity.strings import LIKE

CLEAR_GAP = 0.15
"""The difference in likeness from which some values are plainly of another sort."""


def overlap_features(
    page: ScoredPage, own: FieldLocation, others: Sequence[FieldLocation]
) -> Features:
    """Each location is that of the main field in one set."""
    like = page.table.measures[page.target.main_field.name][:, LIKE]
    values = np.unique(own.values[own.values > 0])
    part, padded = 0.0, 0.0
    for other in others if len(values) else ():
        theirs = np.unique(other.values[other.values > 0])
        small, large = sorted((values, theirs), key=len)
        rest = np.setdiff1d(large, small, assume_unique=True)
        if len(small) and len(rest) == len(large) - len(small) > 0 and _meet(page, own, other):
            gap = float(np.clip((like[small].mean() - like[rest].mean()) / CLEAR_GAP, 0, 1))
            if small is values:
                part = max(part, (1 - gap) * (len(rest) / len(large)) ** 0.5)
            elif len(small) > len(rest):
                padded = max(padded, gap)
    around = (other for other in others if _lies_within(page.index, own, other))
    lead = min((like[own.values].mean() - like[o.values].mean() for o in around), default=CLEAR_GAP)
    cut_short = float(np.clip(1 - lead / CLEAR_GAP, 0, 1))
    return {"part_of_list": part, "padded": padded, "part_of_values": cut_short}


def _meet(page: ScoredPage, one: FieldLocation, other: FieldLocation) -> bool:
    """Whether they share a place. Another table may well list the same names and more."""
    mine, theirs = (page.index.start[each.nodes[each.nodes >= 0]] for each in (one, other))
    return bool(np.isin(mine, theirs).any())


def _lies_within(index: PageIndex, inner: FieldLocation, outer: FieldLocation) -> bool:
    """Whether each value is inside one of the other set, and most are only a part of it."""
    mine, theirs = inner.nodes, outer.nodes
    if len(mine) != len(theirs) or min(mine.min(), theirs.min()) < 0:
        return False
    inside = (theirs <= mine) & (mine < index.stop[theirs])
    return bool(inside.all() and (index.length[mine] < index.length[theirs]).mean() > 0.5)
