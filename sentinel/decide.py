"""The pure middle of a check: (state, snapshot, now) to a decision."""

from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import islice

from sentinel.detect.absence import Absence, Cause, diagnose
from sentinel.detect.baseline import extend_baseline, start_baseline
from sentinel.detect.verify import verify
from sentinel.extract import Document
from sentinel.extract.extraction import Extraction
from sentinel.model import (
    Baseline,
    Candidate,
    Decision,
    Failure,
    Frame,
    Health,
    Outcome,
    Policy,
    Record,
    Snapshot,
    SourceState,
    Trouble,
    Verdict,
    Wrapper,
)
from sentinel.repair.candidates import Finding, findings, same_rows, search_for
from sentinel.repair.rivals import second_opinion
from sentinel.repair.search import Search

MOST_CANDIDATES = 3
PLAUSIBLE = 0.25
"""Below this confidence, a candidate does not outweigh signs that the page has no data."""


class Inspection:
    """One snapshot under examination. The costly steps run at most once, and only if needed."""

    def __init__(self, state: SourceState, snapshot: Snapshot) -> None:
        self.state = state
        self.documents = [Document(page) for page in snapshot.pages]

    @cached_property
    def good_page(self) -> Document | None:
        return Document(self.state.good_page) if self.state.good_page else None

    @cached_property
    def search(self) -> Search:
        return search_for(self.state, self.documents[0], self.good_page)

    def extract(self, wrapper: Wrapper) -> Extraction:
        return Extraction(wrapper, self.documents, self.state.baseline)

    def judge(self, found: Extraction) -> Verdict:
        """Healthy or broken: a doubt is settled by looking for something that fits better."""
        state = self.state
        verdict = verify(found, state.baseline, state.policy, state.frame)
        if verdict.health is Health.DOUBTFUL:
            return second_opinion(verdict, found, self.search, state.rejected)
        return verdict

    def absence(self) -> Absence | None:
        return diagnose(self.documents[0], self.state.baseline, self.good_page, self.state.frame)

    def findings(self, tried: list[Wrapper]) -> list[Finding]:
        if not self.state.baseline and not self.state.policy.examples:
            return []
        found = findings(self.search, self.state, self.documents, tried)
        best = next(found, None)
        if best is None:
            return []
        # Runners-up matter only to a reviewer.
        others = () if self.is_sure(best) else islice(found, MOST_CANDIDATES - 1)
        return [best, *others]

    def is_sure(self, finding: Finding) -> bool:
        return finding.sound and finding.candidate.confidence >= self.state.policy.min_confidence


def decide(state: SourceState, fetched: Snapshot | Failure, now: datetime) -> Decision:
    trouble = state.trouble or Trouble(now)
    if isinstance(fetched, Failure):
        return _wait((fetched.reason,), state.policy, trouble, now)
    page = Inspection(state, fetched)
    versions = _versions(state)
    reasons: tuple[str, ...] = ()
    for wrapper in versions:
        found = page.extract(wrapper)
        verdict = page.judge(found)
        if verdict.healthy:
            return _publish(found, state)
        if wrapper == state.wrapper:
            reasons = verdict.reasons
    if not versions:
        reasons = ("The source has no wrapper yet, so one is learned from its examples.",)

    options = page.findings(versions) if state.baseline or not versions else []
    plausible = bool(options) and options[0].candidate.confidence >= PLAUSIBLE
    # Outages far outnumber redesigns, and an error page can hold a plausible list.
    if not plausible and (absence := page.absence()):
        if absence.cause is Cause.EMPTY and state.policy.allow_empty and state.wrapper:
            return Decision(Outcome.OK, (absence.reason,), wrapper=state.wrapper)
        return _wait((absence.reason, *reasons), state.policy, trouble, now)
    if versions and not state.baseline and state.policy.allow_empty and not found.rows:
        return Decision(Outcome.OK, reasons, wrapper=state.wrapper)
    return _choose(page, options, reasons, trouble)


def _versions(state: SourceState) -> list[Wrapper]:
    """The wrappers to try. The one that worked last goes first, so a layout may come back."""
    current, baseline = state.wrapper, state.baseline
    if current is None or baseline is None:
        return [current] if current else []
    earlier = [wrapper.with_rules_of(current) for wrapper in state.earlier]
    return sorted([current, *earlier], key=lambda w: not w.selects_like(baseline.wrapper))


def _publish(found: Extraction, state: SourceState) -> Decision:
    before = state.baseline
    baseline = extend_baseline(found, before) if before else start_baseline(found)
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
        agrees = trouble.proposal and same_rows(page.extract(trouble.proposal), best.extraction)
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


def adopt(state: SourceState, wrapper: Wrapper, snapshot: Snapshot) -> Decision:
    """A person vouches for what `wrapper` extracts from `snapshot`."""
    found = Inspection(state, snapshot).extract(wrapper)
    verdict = verify(found, None, state.policy, Frame())
    if not verdict.healthy:
        return Decision(Outcome.REVIEW, verdict.reasons, trouble=state.trouble)
    outcome = Outcome.OK if wrapper == state.wrapper else Outcome.REPAIRED
    baseline = start_baseline(found, state.baseline)
    return Decision(outcome, tuple(found.conversion.notes), found.records, wrapper, baseline)


def approve(state: SourceState, candidate: Candidate, snapshot: Snapshot) -> Decision:
    """As `adopt`, provided that the snapshot still gives records like those the person saw."""
    wrapper = candidate.wrapper.with_rules_of(state.wrapper or candidate.wrapper)
    found = Inspection(state, snapshot).extract(wrapper)
    if found.records != candidate.records:
        untyped = [name for name, spec in wrapper.fields.items() if not spec.type]
        seen = tuple(
            {name: str(record[name]) if record.get(name) else None for name in untyped}
            for record in candidate.records
        )
        verdict = verify(found, Baseline(wrapper, seen, seen, (len(seen),)), state.policy, Frame())
        if verdict.health is Health.BROKEN:
            changed = "The page has changed since this candidate was found."
            return Decision(Outcome.REVIEW, (changed, *verdict.reasons), trouble=state.trouble)
    decision = adopt(state, wrapper, snapshot)
    return replace(decision, confidence=candidate.confidence)


def replay(
    wrapper: Wrapper, baseline: Baseline | None, snapshot: Snapshot, policy: Policy
) -> tuple[tuple[Record, ...], Verdict]:
    """What `wrapper` gives on a stored snapshot. Nothing is learned or repaired."""
    page = Inspection(SourceState(wrapper, baseline, policy), snapshot)
    found = page.extract(wrapper)
    same_fields = baseline is not None and baseline.wrapper.fields.keys() == wrapper.fields.keys()
    return found.records, page.judge(found) if same_fields else verify(found, None, policy, Frame())
