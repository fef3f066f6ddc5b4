"""JSON-LD as a witness: a page often states its data twice, and a redesign moves only one."""

from collections.abc import Mapping, Sequence

import numpy as np
from rapidfuzz import fuzz, process

from sentinel.extract.text import match_key
from sentinel.repair.inputs.page_index import Flags
from sentinel.sampling import evenly

CLOSE = 78
LONGEST_COMPARED = 200


def repeated_in(keys: Sequence[str], statements: Sequence[str]) -> Flags:
    """Which of the keys are among the statements, give or take a unit or a step's number."""
    if not keys or not statements:
        return np.zeros(len(keys), bool)
    scores = process.cdist(
        [key[:LONGEST_COMPARED] for key in keys],
        [match_key(text)[:LONGEST_COMPARED] for text in statements],
        scorer=fuzz.ratio,
        score_cutoff=CLOSE,
    )
    found: Flags = scores.max(axis=1) > 0
    return found


def path_that_holds(values: Sequence[str], structured: Mapping[str, list[str]]) -> str | None:
    keys = [match_key(value) for value in evenly(values, 12)]
    shares = {
        path: repeated_in(keys, statements).mean()
        for path, statements in structured.items()
        if keys and len(values) / 3 <= len(statements) <= 3 * len(values)
    }
    best = max(shares, key=lambda path: (shares[path], -path.count(".")), default=None)
    return best if best and shares[best] >= 0.5 else None
