"""What an unattended check makes of a fetch: publish, wait, repair or ask."""

from dataclasses import replace
from datetime import datetime

from sentinel.decide.inspection import PLAUSIBLE, Finding, Inspection
from sentinel.detect.baseline import extend_baseline, start_baseline
from sentinel.detect.no_data import Cause
from sentinel.extract.extraction import Extraction
from sentinel.model import (
    Candidate,
    Decision,
    Failure,
    Health,
    Outcome,
    Policy,
    Snapshot,
    SourceState,
    Trouble,
    Verdict,
    Wrapper,
)
from sentinel.repair.search import same_rows

NEXT_MOVED = "`next` no longer matches the link to the next page."
RELINK_CONFIDENCE = 0.95
"""Not fitted: the pages behind the new link have passed verification, which a wrong link fails."""


def decide(state: SourceState, fetched: Snapshot | Failure, now: datetime) -> Decision:
    trouble = state.trouble or Trouble(now)
    if isinstance(fetched, Failure):
        return _wait((fetched.reason,), state.policy, trouble, now)
    page = Inspection(state, fetched)
    versions = _versions(state)
    reasons: tuple[str, ...] = ()
    row_count = 0
    # An earlier version may own the next link that was followed.
    for wrapper in sorted(versions, key=lambda each: page.paged(each) != each):
        found = page.extract(wrapper)
        verdict = page.judge(found)
        if verdict.healthy:
            if page.paged(wrapper) == wrapper:
                return _publish(found, state)
            if page.paged(wrapper) not in state.rejected:
                return _choose(page, [_relinked(page, wrapper)], (NEXT_MOVED,), trouble)
            verdict = Verdict(Health.BROKEN, (NEXT_MOVED,))
        if wrapper == state.wrapper:
            reasons, row_count = verdict.reasons, len(found.rows)
    if not versions and not state.policy.examples:
        return Decision(
            Outcome.REVIEW, ("The source has no wrapper and no examples.",), trouble=trouble
        )
    if not versions:
        learning = "The source has no wrapper yet, so one is learned from its examples."
        unseen = (f"No example of `{name}` is on the page." for name in page.fields_not_shown())
        reasons = (learning, *unseen)

    options = page.shortlist(versions) if state.baseline or not versions else []
    plausible = bool(options) and options[0].candidate.confidence >= PLAUSIBLE
    # Outages far outnumber redesigns, and an error page can hold a plausible list.
    if not plausible and (absence := page.absence()) and (absence.stated or row_count < 2):
        if absence.cause is Cause.EMPTY and state.policy.allow_empty and state.wrapper:
            return Decision(Outcome.OK, (absence.reason,), wrapper=state.wrapper)
        return _wait((absence.reason, *reasons), state.policy, trouble, now)
    if versions and not state.baseline and state.policy.allow_empty and not row_count:
        return Decision(Outcome.OK, reasons, wrapper=state.wrapper)
    return _choose(page, options, reasons, trouble)


def _versions(state: SourceState) -> list[Wrapper]:
    """The wrappers to try. The one that worked last goes first, so a layout may come back."""
    current, baseline = state.wrapper, state.baseline
    if current is None or baseline is None:
        return [current] if current else []
    earlier = [wrapper.with_rules_of(current) for wrapper in state.earlier]
    return sorted([current, *earlier], key=lambda w: not w.selects_like(baseline.wrapper))


def _relinked(page: Inspection, wrapper: Wrapper) -> Finding:
    found = page.extract(page.paged(wrapper))
    reason = f'"{page.next}" leads through {len(found.pages)} pages of verified records.'
    return Finding(
        Candidate(found.wrapper, found.records, RELINK_CONFIDENCE, (reason,)), found, True
    )


def _publish(found: Extraction, state: SourceState) -> Decision:
    baseline = extend_baseline(found, state.baseline)
    notes = tuple(found.conversion.notes)
    if found.wrapper != state.wrapper:
        notes = ("The page is back in the layout of an earlier wrapper version.", *notes)
    return Decision(Outcome.OK, notes, found.records, found.wrapper, baseline)


def _wait(reasons: tuple[str, ...], policy: Policy, trouble: Trouble, now: datetime) -> Decision:
    if now - trouble.since < policy.patience:
        return Decision(Outcome.UNAVAILABLE, reasons, trouble=trouble)
    lasting = f"Nothing has been published since {trouble.since:%Y-%m-%d %H:%M %Z}."
    return Decision(Outcome.REVIEW, (*reasons, lasting), trouble=trouble)


def _choose(
    page: Inspection, options: list[Finding], reasons: tuple[str, ...], trouble: Trouble
) -> Decision:
    state, policy = page.state, page.state.policy
    candidates = tuple(option.candidate for option in options)
    trouble = replace(trouble, breaks=trouble.breaks + 1)
    if options and page.is_sure(best := options[0]):
        agrees = trouble.proposal and same_rows(
            page.extract(trouble.proposal).rows, best.extraction.rows
        )
        sightings = trouble.sightings + 1 if agrees else 1
        if sightings >= policy.confirm:
            return Decision(
                Outcome.REPAIRED,
                (*reasons, *best.candidate.reasons),
                best.candidate.records,
                best.candidate.wrapper,
                start_baseline(best.extraction, state.baseline),
                best.candidate.confidence,
            )
        trouble = replace(trouble, proposal=best.candidate.wrapper, sightings=sightings)
        if trouble.breaks - sightings < 2 * policy.confirm:
            step = f"A repair is ready; {sightings} of {policy.confirm} fetches agree on it."
            return Decision(
                Outcome.SUSPECT, (*reasons, step), candidates=candidates, trouble=trouble
            )
        why = "Successive fetches do not agree on a repair."
    else:
        trouble = replace(trouble, proposal=None, sightings=0)
        why = _why_unsure(candidates, policy) if state.baseline or not state.wrapper else ""
    # A wrapper that has never worked is a mistake in the config, and a second look will not help.
    outcome = Outcome.REVIEW if trouble.breaks >= policy.confirm or not why else Outcome.SUSPECT
    return Decision(
        outcome, tuple(filter(None, (*reasons, why))), candidates=candidates, trouble=trouble
    )


def _why_unsure(candidates: tuple[Candidate, ...], policy: Policy) -> str:
    if not candidates:
        return "Nothing else on the page looks like the data."
    confidence = candidates[0].confidence
    if confidence >= policy.min_confidence:
        return "The best candidate's records do not pass verification."
    return (
        f"The best candidate has a confidence of {int(confidence * 100)}%, "
        f"and a repair needs {policy.min_confidence:.0%}."
    )
