"""What an unattended check makes of a fetch: publish, wait, repair or ask."""

from dataclasses import dataclass, replace
from datetime import datetime

from sentinel.decide.confirmation import repair_or_ask
from sentinel.decide.edited import decide_edited
from sentinel.decide.findings import is_outgrown, recall, with_findings
from sentinel.decide.gc_pause import collector_paused
from sentinel.decide.inspection import Inspection
from sentinel.decide.shortlist import CheckedCandidate, shortlist
from sentinel.decide.verdict import first_verdict, is_cut_off, settled
from sentinel.detect.absence.keyed_answers import stated_absence
from sentinel.detect.absence.no_data import Absence, Cause, is_too_bare
from sentinel.detect.absence.truncation import CUT_OFF
from sentinel.detect.baseline import extend_baseline
from sentinel.detect.comparison import Comparison
from sentinel.detect.notes import notes_on
from sentinel.detect.rules.page.empty_list import (
    empty_notice,
    is_empty_list,
    is_filtered_empty,
    values_set_apart,
)
from sentinel.detect.rules.page.missed import dropped_records
from sentinel.detect.rules.signals import broken
from sentinel.detect.verify import worst
from sentinel.extract.extraction import Extraction
from sentinel.model import (
    Candidate,
    Decision,
    Failure,
    Findings,
    Outcome,
    Snapshot,
    SourceState,
    Trouble,
    Verdict,
    Wrapper,
)
from sentinel.repair.confidence import PLAUSIBLE, Cap

NOTHING_KNOWN = "The source has no wrapper and no examples."
LEARNING = "The source has no wrapper yet, so one is learned from its examples."
NEXT_MOVED = "`next` no longer matches the link to the next page."


@dataclass(frozen=True)
class _Attempt:
    """What one wrapper version finds on the page, and the verdict on that."""

    found: Extraction
    verdict: Verdict


@collector_paused()
def decide(
    state: SourceState, fetched: Snapshot | Failure, now: datetime, *, may_search: bool = True
) -> Decision:
    """Without `may_search`, raises SearchNeeded where the decision takes a search."""
    if isinstance(fetched, Failure):
        return wait(state, (fetched.reason,), now)
    page = Inspection(state, fetched, may_search=may_search)
    if state.baseline and state.baseline.edit:
        return decide_edited(page, lambda s: decide(s, fetched, now, may_search=may_search), now)
    page.findings = recall(page, now)
    decision = _decide(page, now)
    if is_outgrown(page, decision.outcome):
        page.findings = Findings()
        decision = _decide(page, now)
    return with_findings(decision, page, now)


def _decide(page: Inspection, now: datetime) -> Decision:
    state = page.state
    if is_cut_off(page):
        return wait(state, (CUT_OFF,), now)
    problem = next(filter(None, (each.problem for each in page.documents)), None)
    if problem and not page.moved_json:
        return wait(state, (problem,), now)
    if state.wrapper is None:
        return _learn(page, now)
    attempt = _try_versions(page)
    found, reasons = attempt.found, attempt.verdict.reasons
    if attempt.verdict.healthy and page.paged(found.wrapper) == found.wrapper:
        return _publish(page, found)
    if attempt.verdict.healthy:
        return repair_or_ask(page, [_with_new_next_link(page, found)], (NEXT_MOVED,), now)
    if attempt.verdict.wrong_page:
        return _wait_for_right_page(page, reasons, now)
    past = page.compare(found)
    if past and is_filtered_empty(past):
        return without_data(page, past, Absence(Cause.FILTERED), (), now)
    if not found.rows and (absence := stated_by_keys(page, found, past)):
        return without_data(page, past, absence, (), now)
    if not found.rows and (absence := _bare_error(page)):
        return without_data(page, past, absence, reasons, now)
    # A wrapper that has never worked leaves nothing to search for.
    candidates = shortlist(page, versions(state)) if state.baseline else []
    # Outages far outnumber redesigns, and an error page can hold a plausible list.
    if absence := lack_of_data(page, past, len(found.rows), candidates):
        return without_data(page, past, absence, reasons, now)
    if not state.baseline and state.policy.allow_empty and not found.rows:
        return Decision(Outcome.OK, reasons, wrapper=state.wrapper)
    return repair_or_ask(page, candidates, reasons, now)


def _bare_error(page: Inspection) -> Absence | None:
    """The trouble that the page reports, if it has no room for the data besides."""
    is_bare = page.baseline and is_too_bare(page.documents[0], page.baseline)
    absence = page.absence() if is_bare else None
    is_error = absence and absence.cause in (Cause.OUTAGE, Cause.BLOCK, Cause.LOGIN)
    return absence if is_error else None


def _learn(page: Inspection, now: datetime) -> Decision:
    """The decision for a source that has no wrapper yet."""
    state = page.state
    if not state.policy.examples:
        return Decision(Outcome.REVIEW, (NOTHING_KNOWN,), trouble=state.trouble or Trouble(now))
    candidates = shortlist(page)
    if (not_shown := page.findings.not_shown) is None:
        not_shown = tuple(page.search.fields_not_shown())
        page.findings = replace(page.findings, not_shown=not_shown)
    unseen = (f"No example of `{name}` is on the page." for name in not_shown)
    reasons = (LEARNING, *unseen)
    if absence := lack_of_data(page, None, 0, candidates):
        return wait(state, (absence.reason, *reasons), now)
    return repair_or_ask(page, candidates, reasons, now)


def _try_versions(page: Inspection) -> _Attempt:
    """The version that is right for this page, or else the one that worked last.

    One that finds everything as it did when it was last right wins over one that only matches.
    """
    attempts = []
    # An earlier version may own the next link that was followed.
    for wrapper in sorted(versions(page.state), key=lambda each: page.paged(each) != each):
        found, relinked = page.extract(wrapper), page.paged(wrapper)
        verdict = first_verdict(page, found)
        if relinked != wrapper and relinked in page.state.rejected:
            verdict = worst([verdict, broken(NEXT_MOVED)])
        if verdict.healthy:
            return _Attempt(found, verdict)
        attempts.append(_Attempt(found, verdict))
    for number, attempt in enumerate(attempts):
        attempts[number] = replace(attempt, verdict=settled(page, attempt.found, attempt.verdict))
        if attempts[number].verdict.healthy:
            return attempts[number]
    return attempts[0]


def versions(state: SourceState) -> list[Wrapper]:
    """The wrappers to try. The one that worked last goes first, so a layout may come back."""
    current, baseline = state.wrapper, state.baseline
    if current is None or baseline is None:
        return [current] if current else []
    earlier = [wrapper.with_rules_of(current) for wrapper in state.earlier]
    return sorted([current, *earlier], key=lambda w: not w.selects_like(baseline.wrapper))


def stated_by_keys(page: Inspection, found: Extraction, past: Comparison | None) -> Absence | None:
    """An error object or an empty array is no redesign, unless the known records are beside it."""
    if not found.documents[0].data or (past and any(dropped_records(past))):
        return None
    return stated_absence(found.documents[0], found.wrapper.item, page.good_page)


def lack_of_data(
    page: Inspection, past: Comparison | None, row_count: int, candidates: list[CheckedCandidate]
) -> Absence | None:
    if candidates and candidates[0].candidate.confidence >= PLAUSIBLE:
        return None
    if past and (notice := empty_notice(past)):
        return Absence(Cause.EMPTY, notice)
    absence = page.absence(values_set_apart(past) if past else frozenset())
    has_data = row_count > 1 or (past is not None and past.join.same_list)
    return absence if absence and (absence.stated or not has_data) else None


def without_data(
    page: Inspection,
    past: Comparison | None,
    absence: Absence,
    reasons: tuple[str, ...],
    now: datetime,
) -> Decision:
    state = page.state
    empty = absence.cause in (Cause.EMPTY, Cause.FILTERED)
    if empty and state.policy.allow_empty and (past is None or is_empty_list(past)):
        return Decision(Outcome.OK, (absence.reason,), wrapper=state.wrapper)
    return wait(state, (absence.reason, *reasons), now)


def _wait_for_right_page(page: Inspection, reasons: tuple[str, ...], now: datetime) -> Decision:
    """Nothing is repaired on a partial page or another one. A reviewer still gets candidates."""
    decision = wait(page.state, reasons, now)
    if decision.outcome is not Outcome.REVIEW:
        return decision
    options = shortlist(page, versions(page.state))
    return replace(decision, candidates=tuple(option.candidate for option in options))


def _with_new_next_link(page: Inspection, healthy: Extraction) -> CheckedCandidate:
    found = page.extract(page.paged(healthy.wrapper))
    reason = f'"{found.wrapper.next}" leads through {len(found.pages)} pages of verified records.'
    candidate = Candidate(found.wrapper, found.records, Cap.SMALL_EDIT.value, (reason,))
    return CheckedCandidate(candidate, found, True, replace(candidate, records=()))


def _publish(page: Inspection, found: Extraction) -> Decision:
    baseline = extend_baseline(found, page.compare(found))
    notes = notes_on(found, page.state.policy.key, page.baseline)
    if found.wrapper != page.state.wrapper:
        notes = ("The page is back in the layout of an earlier wrapper version.", *notes)
    return Decision(Outcome.OK, notes, found.records, found.wrapper, baseline)


def wait(state: SourceState, reasons: tuple[str, ...], now: datetime) -> Decision:
    """Keep the last good records, and ask a person only once `patience` has run out."""
    trouble = state.trouble or Trouble(now)
    waiting = Decision(Outcome.UNAVAILABLE, reasons, trouble=trouble)
    if now - trouble.since < state.policy.patience:
        return waiting
    lasting = f"Nothing has been published since {trouble.since:%Y-%m-%d %H:%M %Z}."
    return replace(waiting, outcome=Outcome.REVIEW, reasons=(*reasons, lasting))
