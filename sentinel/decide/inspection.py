"""One snapshot under examination."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from sentinel.decide.gc_pause import collector_paused
from sentinel.detect.no_data import Absence, diagnose
from sentinel.detect.rules.markup import left_out, markup_faults
from sentinel.detect.verify import verify
from sentinel.extract import Document, extract_rows
from sentinel.extract.extraction import Extraction
from sentinel.extract.text import match_key
from sentinel.model import Candidate, Health, Snapshot, SourceState, Verdict, Wrapper
from sentinel.repair.inputs.target import Target, from_baseline, from_examples
from sentinel.repair.search import Proposal, Search, bag_of
from sentinel.repair.second_opinion import second_opinion
from sentinel.repair.similarity.strings import NEAR

MOST_CANDIDATES = 3
PLAUSIBLE = 0.25
"""Below this confidence, a candidate does not outweigh signs that the page has no data."""
FAILED_CHECK_CAP = 0.5
LOST_FILTER = "The old wrapper left out some entries of its list, and this one takes them all."
LOST_PAGES = "There were several pages, and now no link leads on from a first page that looks full."


@dataclass(frozen=True)
class Finding:
    candidate: Candidate
    extraction: Extraction
    sound: bool
    """Whether its records pass verification. Without that, no confidence is enough."""


class Inspection:
    """The costly steps run at most once, and only if needed."""

    def __init__(self, state: SourceState, snapshot: Snapshot) -> None:
        self.state = state
        self.next = snapshot.next
        self.documents = [Document(page) for page in snapshot.pages]

    @cached_property
    def good_page(self) -> Document | None:
        return Document(self.state.good_page) if self.state.good_page else None

    @cached_property
    def search(self) -> Search:
        with collector_paused():
            return Search(self.memory(), self.documents[0])

    def memory(self) -> Target:
        state = self.state
        if state.baseline:
            return from_baseline(state.baseline, self.good_page, state.frame)
        return from_examples(state.policy.examples)

    def extract(self, wrapper: Wrapper) -> Extraction:
        return Extraction(wrapper, self.documents, self.state.baseline)

    def paged(self, wrapper: Wrapper) -> Wrapper:
        """The wrapper, with the next link that led through this snapshot."""
        return replace(wrapper, next=self.next) if self.next else wrapper

    def judge(self, found: Extraction) -> Verdict:
        """Healthy or broken: a doubt is settled by looking for something that fits better."""
        state = self.state
        verdict = verify(found, state.baseline, state.policy, state.frame)
        if verdict.health is not Health.BROKEN and self._lost_later_pages(found):
            return Verdict(Health.BROKEN, (LOST_PAGES, *verdict.reasons))
        if verdict.health is Health.DOUBTFUL:
            if faults := self._markup_faults(found):
                return Verdict(Health.BROKEN, faults)
            return second_opinion(verdict, found, self.search, state, self.good_page)
        return verdict

    def _markup_faults(self, found: Extraction) -> tuple[str, ...]:
        baseline = self.state.baseline
        if not (baseline and self.good_page):
            return ()
        return tuple(markup_faults(found, baseline.wrapper, self.good_page))

    def _lost_filter(self, found: Extraction) -> bool:
        """A wrapper may pick some entries on purpose, such as those in stock."""
        baseline = self.state.baseline
        if not (baseline and self.good_page and left_out(baseline.wrapper, self.good_page)):
            return False
        return not left_out(found.wrapper, self.documents[0])

    def _lost_later_pages(self, found: Extraction) -> bool:
        """A list that has shrunk to one page seldom fills that page exactly."""
        baseline = self.state.baseline
        if not (found.wrapper.next and baseline and self.good_page):
            return False
        if baseline.page_count == 1 or len(self.documents) > 1:
            return False
        return len(found.rows) >= len(extract_rows(baseline.wrapper, self.good_page)) or (
            found.layout not in baseline.layouts and len(found.rows) > 1
        )

    def fields_not_shown(self) -> list[str]:
        """The text fields of which the page has no known value, not even nearly."""
        reading = self.search.reading
        text = match_key(reading.view.tree.text)
        return [
            name
            for name, known in reading.memory.fields.items()
            if not known.is_link and not reading.measure(known, NEAR).any()
            if not any(key in text for key in known.keys)
        ]

    def absence(self) -> Absence | None:
        return diagnose(self.documents[0], self.state.baseline, self.good_page, self.state.frame)

    def findings(self, tried: Sequence[Wrapper], search: Search | None = None) -> Iterator[Finding]:
        """Best first, without those that give the records of a rejected or `tried` wrapper."""
        state = self.state
        refused = [self.extract(wrapper).rows for wrapper in (*state.rejected, *tried)]
        bags = [bag_of(rows) for rows in refused]
        for proposal in (search or self.search).proposals():
            wrapper = proposal.wrapper.with_rules_of(state.wrapper or proposal.wrapper)
            found = self.extract(self.paged(wrapper))
            if bag_of(found.rows) not in bags:
                yield self._finding(found, proposal)

    def _finding(self, found: Extraction, proposal: Proposal) -> Finding:
        verdict = verify(found, self.state.baseline, self.state.policy, self.state.frame)
        faults = verdict.reasons[:2] if verdict.health is Health.BROKEN else ()
        faults += self._markup_faults(found)
        faults += (LOST_FILTER,) * self._lost_filter(found)
        faults += (LOST_PAGES,) * self._lost_later_pages(found)
        confidence = min(proposal.confidence, FAILED_CHECK_CAP if faults else 1)
        reasons = (*proposal.reasons, *faults)
        candidate = Candidate(found.wrapper, found.records, round(confidence, 4), reasons)
        return Finding(candidate, found, sound=not faults)

    def shortlist(self, tried: Sequence[Wrapper]) -> list[Finding]:
        found = self.findings(tried)
        best = next(found, None)
        if best is None:
            return []
        # Runners-up matter only to a reviewer.
        return [best, *(() if self.is_sure(best) else islice(found, MOST_CANDIDATES - 1))]

    def is_sure(self, finding: Finding) -> bool:
        return finding.sound and finding.candidate.confidence >= self.state.policy.min_confidence
