"""Proposals become candidates once they have run over the whole snapshot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from sentinel.detect.verify import verify
from sentinel.extract import Document
from sentinel.extract.extraction import Extraction
from sentinel.model import Candidate, Health, SourceState, Wrapper
from sentinel.repair.memory import from_baseline, from_examples
from sentinel.repair.ranking import SAME_RECORDS, agreement
from sentinel.repair.search import Search, bag_of

FAILED_CHECK_CAP = 0.5


@dataclass(frozen=True)
class Finding:
    candidate: Candidate
    extraction: Extraction
    sound: bool
    """Whether its records pass verification. Without that, no confidence is enough."""


def same_rows(first: Extraction, second: Extraction, *, least: float = SAME_RECORDS) -> bool:
    return agreement(bag_of(first.rows), bag_of(second.rows)) >= least


def search_for(state: SourceState, document: Document, good_page: Document | None) -> Search:
    if state.baseline:
        return Search(from_baseline(state.baseline, good_page, state.frame), document)
    return Search(from_examples(state.policy.examples), document)


def findings(
    search: Search, state: SourceState, documents: Sequence[Document], tried: Sequence[Wrapper]
) -> Iterator[Finding]:
    """Best first, without those that give the records of a rejected or `tried` wrapper."""
    refused = [Extraction(wrapper, documents) for wrapper in chain(state.rejected, tried)]
    for proposal in search.proposals():
        wrapper = proposal.wrapper.with_rules_of(state.wrapper or proposal.wrapper)
        found = Extraction(wrapper, documents, state.baseline)
        if any(same_rows(found, other, least=1.0) for other in refused):
            continue
        verdict = verify(found, state.baseline, state.policy, state.frame)
        sound = verdict.health is not Health.BROKEN
        confidence = proposal.confidence if sound else min(proposal.confidence, FAILED_CHECK_CAP)
        reasons = (*proposal.reasons, *(() if sound else verdict.reasons[:2]))
        yield Finding(
            Candidate(wrapper, found.records, round(confidence, 4), reasons), found, sound
        )
