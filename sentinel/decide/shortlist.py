"""The search's best candidates, each run over the whole snapshot and verified."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TYPE_CHECKING

from sentinel.decide.inspection import Inspection, RepairNeeded
from sentinel.decide.verdict import faults_of_candidate
from sentinel.detect.agreement import bag_of
from sentinel.extract.extraction import Extraction
from sentinel.model import Candidate, Policy, Wrapper
from sentinel.repair.confidence import Cap, capped

if TYPE_CHECKING:
    from sentinel.repair.parts.wrapper_search import WrapperSearch

MOST_CANDIDATES = 3
"""A reviewer reads no further."""
SHARED = "The selectors are those of another source with this preset."


@dataclass(frozen=True)
class CheckedCandidate:
    """A candidate with its extraction, and whether that passed verification."""

    candidate: Candidate
    extraction: Extraction
    sound: bool
    proposal: Candidate
    """The candidate before verification, without its records."""

    def is_sure(self, policy: Policy) -> bool:
        return self.sound and self.candidate.confidence >= policy.min_confidence


def shortlist(page: Inspection, tried: Sequence[Wrapper] = ()) -> list[CheckedCandidate]:
    """The best candidate and, if it is not sure enough to commit, its runners-up."""
    shared = list(_shared(page, tried))
    if fix := next((each for each in shared if _gives_known_records(page, each)), None):
        return [fix]
    if (proposals := page.findings.proposals) is None:
        options = _searched(page, tried, shared)
        proposals = tuple(option.proposal for option in options)
        page.findings = replace(page.findings, proposals=proposals)
    else:
        refused = _refused(page, tried)
        again = (_checked(page, proposal) for proposal in proposals)
        options = [o for o in again if (rows := o.extraction.rows) and bag_of(rows) not in refused]
    return sorted(options, key=lambda option: -option.candidate.confidence)


def _searched(
    page: Inspection, tried: Sequence[Wrapper], shared: Sequence[CheckedCandidate]
) -> list[CheckedCandidate]:
    if not page.may_search:
        raise RepairNeeded
    edited = next(_edited(page, tried), None)
    if edited and edited.is_sure(page.state.policy):
        return [edited]
    found = chain([edited] if edited else [], checked_candidates(page, page.search, tried))
    best = next(found, None)
    if best is None:
        return []
    best = _in_shared_selectors(page, best, shared)
    if best.is_sure(page.state.policy):
        return [best]
    return [best, *islice(found, MOST_CANDIDATES - 1)]


def _shared(page: Inspection, tried: Sequence[Wrapper]) -> Iterator[CheckedCandidate]:
    """The wrappers of the preset's other sources, where they pass verification here."""
    for other in page.state.shared if tried else ():
        own = tried[0]
        if other.format.kind != own.format.kind:
            continue
        fields = {
            name: theirs.with_reading_of(spec).with_rules_of(spec)
            if (theirs := other.fields.get(name)) and spec.value is None
            else spec
            for name, spec in own.fields.items()
        }
        fitted = replace(other, fields=fields, next=own.next)
        option = _checked(page, Candidate(fitted, (), Cap.SMALL_EDIT.value, (SHARED,)))
        if option.sound and bag_of(option.extraction.rows) not in _refused(page, tried):
            yield option


def _gives_known_records(page: Inspection, option: CheckedCandidate) -> bool:
    """Whether it needs no search: each field has its known values again, or is still empty."""
    past = page.compare(option.extraction)
    if past is None or not (past.join.same_list and option.is_sure(page.state.policy)):
        return False
    return all(
        past.is_confirmed(name) or not (past.last[name].values or past.new[name].values)
        for name in past.names
    )


def _in_shared_selectors(
    page: Inspection, found: CheckedCandidate, shared: Sequence[CheckedCandidate]
) -> CheckedCandidate:
    """Of two wrappers that give the same records, the one that the preset can have for all."""
    for option in shared:
        if found.sound and option.extraction.rows == found.extraction.rows:
            return _checked(page, replace(found.proposal, wrapper=option.candidate.wrapper))
    return found


def _edited(page: Inspection, tried: Sequence[Wrapper]) -> Iterator[CheckedCandidate]:
    """The small edits to the wrapper that worked last, where they pass verification."""
    from sentinel.repair.edits import EDITS, edits_of

    broken = page.extract(tried[0]) if tried else None
    past = page.compare(broken) if broken and broken.rows else None
    for wrapper, reason in edits_of(past, EDITS) if past and past.proven else ():
        option = _checked(page, Candidate(wrapper, (), Cap.SMALL_EDIT.value, (reason,)))
        if option.sound and bag_of(option.extraction.rows) not in _refused(page, tried):
            yield option


def checked_candidates(
    page: Inspection, search: "WrapperSearch", tried: Sequence[Wrapper] = ()
) -> Iterator[CheckedCandidate]:
    """Best first, without those that give the records of a rejected or `tried` wrapper."""
    refused = _refused(page, tried)
    for proposal in search.candidates():
        option = _touched_up(page, _checked(page, proposal), proposal)
        if bag_of(option.extraction.rows) not in refused:
            yield option


def _refused(page: Inspection, tried: Sequence[Wrapper]) -> list[Counter[tuple[str, ...]]]:
    return [bag_of(page.extract(wrapper).rows) for wrapper in (*page.state.rejected, *tried)]


def _touched_up(
    page: Inspection, option: CheckedCandidate, proposal: Candidate
) -> CheckedCandidate:
    from sentinel.repair.edits import TOUCH_UPS, edits_of

    past = page.compare(option.extraction) if not option.sound and option.extraction.rows else None
    for wrapper, reason in edits_of(past, TOUCH_UPS) if past else ():
        reasons = (*proposal.reasons, reason)
        if (better := _checked(page, replace(proposal, wrapper=wrapper, reasons=reasons))).sound:
            return better
    return option


def _checked(page: Inspection, proposal: Candidate) -> CheckedCandidate:
    found = page.extract(page.paged(proposal.wrapper.with_rules_of(page.state.wrapper)))
    faults, cap = faults_of_candidate(page, found)
    confidence = capped(proposal.confidence, cap) if faults else proposal.confidence
    reasons = (*proposal.reasons, *faults)
    candidate = Candidate(found.wrapper, found.records, round(confidence, 4), reasons)
    return CheckedCandidate(candidate, found, not faults, replace(proposal, records=()))
