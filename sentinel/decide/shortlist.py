"""The search's best candidates, each run over the whole snapshot and verified."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from sentinel.decide.inspection import Inspection, RepairNeeded
from sentinel.decide.verdict import faults_of_candidate
from sentinel.detect.agreement import bag_of
from sentinel.extract.extraction import Extraction
from sentinel.model import Candidate, Policy, Wrapper
from sentinel.repair.confidence import Cap, capped

if TYPE_CHECKING:
    from sentinel.repair.search import Search

MOST_CANDIDATES = 3
"""A reviewer reads no further."""


@dataclass(frozen=True)
class CheckedCandidate:
    """A candidate with its extraction, and whether that passed verification."""

    candidate: Candidate
    extraction: Extraction
    sound: bool

    def is_sure(self, policy: Policy) -> bool:
        return self.sound and self.candidate.confidence >= policy.min_confidence


def shortlist(page: Inspection, tried: Sequence[Wrapper] = ()) -> list[CheckedCandidate]:
    """The best candidate and, if it is not sure enough to commit, its runners-up."""
    if not page.may_search:
        raise RepairNeeded
    found = checked_candidates(page, page.search, tried)
    best = next(found, None)
    if best is None:
        return []
    return [best, *(() if best.is_sure(page.state.policy) else islice(found, MOST_CANDIDATES - 1))]


def checked_candidates(
    page: Inspection, search: "Search", tried: Sequence[Wrapper] = ()
) -> Iterator[CheckedCandidate]:
    """Best first, without those that give the records of a rejected or `tried` wrapper."""
    state = page.state
    refused = [bag_of(page.extract(wrapper).rows) for wrapper in (*state.rejected, *tried)]
    for proposal in search.candidates():
        found = page.extract(page.paged(proposal.wrapper.with_rules_of(state.wrapper)))
        if bag_of(found.rows) in refused:
            continue
        faults = faults_of_candidate(page, found)
        confidence = capped(proposal.confidence, Cap.FLAWED) if faults else proposal.confidence
        reasons = (*proposal.reasons, *faults)
        candidate = Candidate(found.wrapper, found.records, round(confidence, 4), reasons)
        yield CheckedCandidate(candidate, found, sound=not faults)
