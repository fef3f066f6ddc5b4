"""The repair search on its own, with no detection before it and no verification after."""

from sentinel.extract import Document, extract_rows
from sentinel.model import Frame
from sentinel.repair.inputs.target import from_baseline
from sentinel.repair.search import Search
from tests.support.pages import Watched, snapshot

SURE = 0.9
"""The default `min_confidence`."""


def document(html):
    return Document(snapshot(html).pages[0])


def candidates(wrapper, old, new):
    target = from_baseline(Watched(wrapper, old).state.baseline, document(old), Frame())
    return list(Search(target, document(new)).candidates())


def sure_repair(wrapper, old, new):
    best = candidates(wrapper, old, new)[0]
    assert best.confidence >= SURE, best
    return best


def is_unsure(wrapper, old, new):
    return all(candidate.confidence < SURE for candidate in candidates(wrapper, old, new))


def rows_on(html, candidate):
    return tuple(extract_rows(candidate.wrapper, document(html)))
