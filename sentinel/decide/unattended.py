"""What an unattended check makes of a fetch: publish, wait, repair or ask."""

from dataclasses import dataclass, replace
from datetime import datetime

from sentinel.decide.confirmation import repair_or_ask
from sentinel.decide.inspection import Inspection
from sentinel.decide.shortlist import CheckedCandidate, shortlist
from sentinel.decide.verdict import CUT_OFF, is_cut_off, verdict_on
from sentinel.detect.baseline import extend_baseline
from sentinel.detect.no_data import Absence, Cause
from sentinel.extract.extraction import Extraction
from sentinel.model import (
    Candidate,
    Decision,
    Failure,
    Outcome,
    Snapshot,
    SourceState,
    Trouble,
    Wrapper,
)
from sentinel.repair.confidence import PLAUSIBLE, Cap

NOTHING_KNOWN = "The source has no wrapper and no examples."
NEXT_MOVED = "`next` no longer matches the link to the next page."


@dataclass(frozen=True)
class _Break:
    """Why the current wrapper fails, and how many rows it still gives."""

    reasons: tuple[str, ...] = ()
    row_count: int = 0


def decide(
    state: SourceState, fetched: Snapshot | Failure, now: datetime, *, may_search: bool = True
) -> Decision:
    """Without `may_search`, raises SearchNeeded for all but a plainly healthy page."""
    if isinstance(fetched, Failure):
        return _wait(state, (fetched.reason,), now)
    page = Inspection(state, fetched, may_search=may_search)
    if is_cut_off(page):
        return _wait(state, (CUT_OFF,), now)
    if not (state.wrapper or state.policy.examples):
        return Decision(Outcome.REVIEW, (NOTHING_KNOWN,), trouble=state.trouble or Trouble(now))
    found = _try_versions(page)
    if isinstance(found, Extraction):
        if page.paged(found.wrapper) == found.wrapper:
            return _publish(state, found)
        return repair_or_ask(page, [_with_new_next_link(page, found)], (NEXT_MOVED,), now)
    # A wrapper that has never worked leaves nothing to search for.
    candidates = shortlist(page, _versions(state)) if state.baseline or not state.wrapper else []
    reasons = found.reasons if state.wrapper else _why_learning(page)
    # Outages far outnumber redesigns, and an error page can hold a plausible list.
    if absence := _lack_of_data(page, found, candidates):
        if absence.cause is Cause.EMPTY and state.policy.allow_empty and state.wrapper:
            return Decision(Outcome.OK, (absence.reason,), wrapper=state.wrapper)
        return _wait(state, (absence.reason, *reasons), now)
    if state.wrapper and not state.baseline and state.policy.allow_empty and not found.row_count:
        return Decision(Outcome.OK, reasons, wrapper=state.wrapper)
    return repair_or_ask(page, candidates, reasons, now)


def _try_versions(page: Inspection) -> Extraction | _Break:
    """The extraction of the first version that is healthy on this page."""
    state, failure = page.state, _Break()
    # An earlier version may own the next link that was followed.
    for wrapper in sorted(_versions(state), key=lambda each: page.paged(each) != each):
        found = page.extract(wrapper)
        verdict = verdict_on(page, found)
        relinked = page.paged(wrapper)
        if verdict.healthy and (relinked == wrapper or relinked not in state.rejected):
            return found
        if wrapper == state.wrapper:
            failure = _Break((NEXT_MOVED,) if verdict.healthy else verdict.reasons, len(found.rows))
    return failure


def _versions(state: SourceState) -> list[Wrapper]:
    """The wrappers to try. The one that worked last goes first, so a layout may come back."""
    current, baseline = state.wrapper, state.baseline
    if current is None or baseline is None:
        return [current] if current else []
    earlier = [wrapper.with_rules_of(current) for wrapper in state.earlier]
    return sorted([current, *earlier], key=lambda w: not w.selects_like(baseline.wrapper))


def _lack_of_data(
    page: Inspection, failure: _Break, candidates: list[CheckedCandidate]
) -> Absence | None:
    if candidates and candidates[0].candidate.confidence >= PLAUSIBLE:
        return None
    absence = page.absence()
    return absence if absence and (absence.stated or failure.row_count < 2) else None


def _why_learning(page: Inspection) -> tuple[str, ...]:
    unseen = (f"No example of `{name}` is on the page." for name in page.search.fields_not_shown())
    return ("The source has no wrapper yet, so one is learned from its examples.", *unseen)


def _with_new_next_link(page: Inspection, healthy: Extraction) -> CheckedCandidate:
    found = page.extract(page.paged(healthy.wrapper))
    reason = f'"{found.wrapper.next}" leads through {len(found.pages)} pages of verified records.'
    candidate = Candidate(found.wrapper, found.records, Cap.NEW_NEXT_LINK.value, (reason,))
    return CheckedCandidate(candidate, found, sound=True)


def _publish(state: SourceState, found: Extraction) -> Decision:
    baseline = extend_baseline(found, state.baseline)
    notes = tuple(found.conversion.notes)
    if found.wrapper != state.wrapper:
        notes = ("The page is back in the layout of an earlier wrapper version.", *notes)
    return Decision(Outcome.OK, notes, found.records, found.wrapper, baseline)


def _wait(state: SourceState, reasons: tuple[str, ...], now: datetime) -> Decision:
    """Keep the last good records, and ask a person only once `patience` has run out."""
    trouble = state.trouble or Trouble(now)
    waiting = Decision(Outcome.UNAVAILABLE, reasons, trouble=trouble)
    if now - trouble.since < state.policy.patience:
        return waiting
    lasting = f"Nothing has been published since {trouble.since:%Y-%m-%d %H:%M %Z}."
    return replace(waiting, outcome=Outcome.REVIEW, reasons=(*reasons, lasting))
