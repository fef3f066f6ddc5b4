"""Raises the confidence of a list that has the old keys, which the fitted weights cannot value."""

from dataclasses import replace

from sentinel.detect.key_words import is_within, words_of
from sentinel.extract.formats.paths import keys_of
from sentinel.repair.confidence import PLAUSIBLE, Cap
from sentinel.repair.ranking import Ranked
from sentinel.repair.similarity.scored_page import ScoredPage

NO_RIVAL = 0.1
"""Another way to fill all fields counts from this part of the best one's share."""


def with_keys_weighed(page: ScoredPage, ranked: list[Ranked]) -> list[Ranked]:
    """Following the keys is a small edit, where the ranking prefers it and has no other way."""
    if not (ranked and page.index.document.data and page.target.count):
        return ranked
    best, *others = ranked
    rivals = sum(each.share for each in others if each.alignment.complete)
    is_alone = best.alignment.complete and best.share >= max(PLAUSIBLE, rivals / NO_RIVAL)
    if is_alone and _has_old_keys(page, best):
        return [replace(best, confidence=max(best.confidence, Cap.SMALL_EDIT.value)), *others]
    return ranked


def _has_old_keys(page: ScoredPage, best: Ranked) -> bool:
    """Whether two fields or more have their keys, and the others a shorter or longer form."""
    same = 0
    for name, choice in best.alignment.choices.items():
        specs = (page.target.fields[name].spec, choice.location.spec)
        old, new = (words_of(keys_of(spec)[-1:]) for spec in specs)
        if not (old and new and (is_within(old, new) or is_within(new, old))):
            return False
        same += old == new
    return same > 1
