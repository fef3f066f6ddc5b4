"""Settles a doubt about a wrapper: does something else on the page fit much better?"""

from collections.abc import Sequence

from sentinel.extract.extraction import Extraction
from sentinel.model import Health, Verdict, Wrapper
from sentinel.repair.ranking import SAME_RECORDS, agreement
from sentinel.repair.search import Search, bag_of


def second_opinion(
    doubt: Verdict, found: Extraction, search: Search, rejected: Sequence[Wrapper]
) -> Verdict:
    best = next(search.proposals(), None)
    if (
        best
        and best.confidence > 0.8
        and agreement(bag_of(best.rows), bag_of(found.pages[0])) < SAME_RECORDS
    ):
        return Verdict(Health.BROKEN, doubt.reasons)
    return Verdict(Health.HEALTHY)
