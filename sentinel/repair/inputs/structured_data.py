"""Agreement with JSON-LD: a page often states its data twice, and a redesign moves only one."""

from collections.abc import Mapping, Sequence

import numpy as np
from rapidfuzz import fuzz, process

from sentinel.extract.text import match_key
from sentinel.repair.inputs.page_index import Flags
from sentinel.sampling import evenly

CLOSE = 78
"""The edit ratio that still allows for a unit or a step's number."""
LONGEST_COMPARED = 200


def repeated_in(keys: Sequence[str], jsonld_values: Sequence[str]) -> Flags:
    """Which of the keys are among the JSON-LD values."""
    if not keys or not jsonld_values:
        return np.zeros(len(keys), bool)
    scores = process.cdist(
        [key[:LONGEST_COMPARED] for key in keys],
        [match_key(text)[:LONGEST_COMPARED] for text in jsonld_values],
        scorer=fuzz.ratio,
        score_cutoff=CLOSE,
    )
    found: Flags = scores.max(axis=1) > 0
    return found


def path_that_holds(values: Sequence[str], jsonld: Mapping[str, list[str]]) -> str | None:
    """The JSON-LD path that repeats at least half of the values, and has about as many."""
    keys = [match_key(value) for value in evenly(values, 12)]
    shares = {
        path: repeated_in(keys, jsonld_values).mean()
        for path, jsonld_values in jsonld.items()
        if keys and len(values) / 3 <= len(jsonld_values) <= 3 * len(values)
    }
    best = max(shares, key=lambda path: (shares[path], -path.count(".")), default=None)
    return best if best and shares[best] >= 0.5 else None
