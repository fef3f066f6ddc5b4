"""One snapshot under examination."""

from collections.abc import Set
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from sentinel.decide.gc_pause import collector_paused
from sentinel.detect.absence.no_data import Absence, diagnose
from sentinel.detect.baseline import is_outdated, read_again
from sentinel.detect.comparison import Comparison
from sentinel.errors import SentinelError
from sentinel.extract import Document
from sentinel.extract.extraction import Extraction
from sentinel.extract.other_forms import embedded_holding
from sentinel.model import Baseline, Findings, Snapshot, SourceState, Wrapper

if TYPE_CHECKING:
    from sentinel.repair.parts.plan import Plan
    from sentinel.repair.parts.wrapper_search import WrapperSearch


class SearchNeeded(SentinelError):
    """The decision needs the good page or a search, and the caller allowed neither."""


class RepairNeeded(SearchNeeded):
    """The search is for a new wrapper, and not merely to settle a doubt."""


class Inspection:
    """A snapshot, parsed, with the source's state. Costly steps run once, and only if needed."""

    def __init__(self, state: SourceState, snapshot: Snapshot, *, may_search: bool = True) -> None:
        self.state = state
        self.snapshot = snapshot
        self.may_search = may_search
        self.documents = [Document.of(page, state.wrapper, state.format) for page in snapshot.pages]
        # No method: a cycle through the comparisons would keep the parsed pages in memory.
        self._good_page = cache(partial(_good_page, state, may_search=may_search))
        self.findings = Findings()
        """What searches have found. A step that has its answer here does not search."""
        self._extractions: list[Extraction] = []
        self._comparisons: dict[Extraction, Comparison] = {}

    @cached_property
    def baseline(self) -> Baseline | None:
        baseline = self.state.baseline
        if baseline and is_outdated(baseline, self.state.wrapper) and self.good_page:
            return read_again(baseline, self.state.wrapper, self.good_page)
        return baseline

    @property
    def good_page(self) -> Document | None:
        return self._good_page()

    @cached_property
    def search(self) -> "WrapperSearch":
        if not self.may_search:
            raise SearchNeeded
        from sentinel.repair.parts.wrapper_search import WrapperSearch

        with collector_paused():
            return WrapperSearch(self.plan(), self.moved_json or self.documents[0])

    @cached_property
    def moved_json(self) -> Document | None:
        """Where `json_in` finds no JSON: the page's other script that holds the known records."""
        first, baseline = self.documents[0], self.state.baseline
        is_lost = first.format.json_in and first.problem
        return embedded_holding(first.page, baseline.rows) if baseline and is_lost else None

    def plan(self) -> "Plan":
        """What a search looks for: the last good records, or else the user's examples."""
        from sentinel.repair.inputs.target import from_examples
        from sentinel.repair.parts.plan import Part, Plan, Scope, plan_for

        if baseline := self.baseline:
            return plan_for(baseline.wrapper, baseline, self.good_page, self.state.frame)
        return Plan([Part(Scope.ITEMS, from_examples(self.state.policy.examples))])

    def extract(self, wrapper: Wrapper) -> Extraction:
        found = next((each for each in self._extractions if each.wrapper is wrapper), None)
        if found is None:
            found = Extraction(wrapper, self.documents, self.state.baseline, self.state.policy)
            self._extractions.append(found)
        return found

    def compare(self, found: Extraction) -> Comparison | None:
        """`found` beside the last good records, if there are any with these fields."""
        state, baseline = self.state, self.baseline
        if not (baseline and baseline.rows and found.wrapper.has_fields_of(baseline.wrapper)):
            return None
        if found not in self._comparisons:
            self._comparisons[found] = Comparison(
                found, baseline, state.policy, state.frame, self._good_page
            )
        return self._comparisons[found]

    def absence(self, no_news: Set[str] = frozenset()) -> Absence | None:
        """Why the page has no data, if it looks that way."""
        usual = self.state.frame.texts | no_news
        return diagnose(self.documents[0], self.state.baseline, self.good_page, usual)

    def paged(self, wrapper: Wrapper) -> Wrapper:
        """The wrapper, with the next link that led through this snapshot."""
        return replace(wrapper, next=self.snapshot.next) if self.snapshot.next else wrapper


def _good_page(state: SourceState, *, may_search: bool) -> Document | None:
    if state.good_page:
        return Document.of(state.good_page, state.baseline.wrapper if state.baseline else None)
    if state.baseline and not may_search:
        raise SearchNeeded
    return None
