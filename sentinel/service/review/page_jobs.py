"""What a person's questions ask of a page. Each parses one, so each runs in a worker."""

from collections.abc import Sequence
from dataclasses import replace

from sentinel import decide
from sentinel.extract import Document, extract_rows
from sentinel.extract.safe_html import display
from sentinel.model import Candidate, Decision, Outcome, Page, Row, Snapshot, SourceState, Wrapper
from sentinel.repair.suggest import suggest_best

MOST_SUGGESTIONS = 3


def show_page(page: Page, wrapper: Wrapper | None) -> str:
    return display(Document(page), wrapper)


def suggest(page: Page, examples: Sequence[Row]) -> list[Candidate]:
    return suggest_best(Document(page), None, examples, MOST_SUGGESTIONS)


def vouch(state: SourceState, wrapper: Wrapper, seen: Snapshot, newest: Snapshot) -> Decision:
    """Adopt `wrapper` on the newest snapshot, if it gives records like those a person saw."""
    records, _ = decide.replay(wrapper, None, seen, state.policy)
    if not records and seen != newest:
        return Decision(Outcome.REVIEW, ("It found no records on the page that was shown.",))
    # With no wrapper in the state, the types and rules are those that the person wrote.
    blank = replace(state, wrapper=None, baseline=state.baseline if fits(state, wrapper) else None)
    decision = decide.approve(blank, Candidate(wrapper, records, 1), newest)
    if decision.wrapper and decision.wrapper == state.wrapper:
        decision = replace(decision, outcome=Outcome.OK)
    return replace(decision, confidence=None)


def carry_over(state: SourceState, broken: Wrapper, fix: Wrapper, snapshot: Snapshot) -> Decision:
    """Apply the fix for another source's `broken` wrapper to this source.

    Two lists on one template can look alike, and then the fix for one would pass verification as
    the other. So the broken wrapper must have found this very source's data.
    """
    if state.baseline is None or state.good_page is None:
        return Decision(Outcome.REVIEW, ("It has no good records to verify the fix against.",))
    good = Document(state.good_page)
    if extract_rows(broken, good) != extract_rows(state.baseline.wrapper, good):
        return Decision(Outcome.REVIEW, ("Its wrapper reads other data than the one fixed.",))
    return decide.apply_fix(state, fix, snapshot)


def fits(state: SourceState, wrapper: Wrapper) -> bool:
    """Whether the wrapper has the fields that the source has now."""
    return state.wrapper is not None and state.wrapper.fields.keys() == wrapper.fields.keys()
