"""Decisions that a person asks for."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

from sentinel.decide.inspection import MOST_CANDIDATES, PLAUSIBLE, Inspection
from sentinel.detect.baseline import start_baseline
from sentinel.detect.verify import verify
from sentinel.model import (
    Baseline,
    Candidate,
    Decision,
    Frame,
    Health,
    Outcome,
    Policy,
    Record,
    Snapshot,
    SourceState,
    Verdict,
    Wrapper,
)
from sentinel.repair.inputs.target import Target, TargetField, from_wrapper
from sentinel.repair.inputs.user_hints import pin
from sentinel.repair.search import Search


def adopt(state: SourceState, wrapper: Wrapper, snapshot: Snapshot) -> Decision:
    """A person vouches for what `wrapper` extracts from `snapshot`."""
    page = Inspection(state, snapshot)
    wrapper = page.paged(wrapper)
    found = page.extract(wrapper)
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


def apply_fix(state: SourceState, wrapper: Wrapper, snapshot: Snapshot) -> Decision:
    """Another source's fix, which nobody has seen on this page, so it is verified."""
    if state.wrapper is None or state.wrapper.fields.keys() != wrapper.fields.keys():
        return Decision(
            Outcome.REVIEW, ("The fix has other fields than this source.",), trouble=state.trouble
        )
    page = Inspection(state, snapshot)
    fields = {name: wrapper.fields[name] for name in state.wrapper.fields}
    fitted = Wrapper(wrapper.item, fields, state.wrapper.next).with_rules_of(state.wrapper)
    found = page.extract(page.paged(fitted))
    verdict = page.judge(found)
    if any(page.extract(rejected).rows == found.rows for rejected in state.rejected) and found.rows:
        verdict = Verdict(Health.BROKEN, ("The same records were rejected for this source.",))
    if not verdict.healthy:
        return Decision(Outcome.REVIEW, verdict.reasons, trouble=state.trouble)
    baseline = start_baseline(found, state.baseline)
    reasons = ("The fix passed verification against this source's own records.",)
    return Decision(Outcome.REPAIRED, reasons, found.records, found.wrapper, baseline)


def point_at(
    state: SourceState, snapshot: Snapshot, pointers: Mapping[str, str | int]
) -> tuple[Candidate, ...]:
    """Candidates in which each field has a pasted value, or that of the node with that index."""
    page = Inspection(state, snapshot)
    memory = page.memory()
    if not state.baseline and state.wrapper:
        memory = from_wrapper(state.wrapper)
    found = _pinned_candidates(page, memory, pointers)
    if state.wrapper and not state.wrapper.one_record and not any(map(_plausible, found)):
        # The person may mean a list that is nothing like the last good records.
        anew = Target({n: TargetField(n, s, []) for n, s in state.wrapper.fields.items()})
        if pointers.keys() == anew.fields.keys():
            fresh = _pinned_candidates(page, anew, pointers)
            found = [*fresh, *(c for c in found if all(c.records != f.records for f in fresh))]
    return tuple(found[:MOST_CANDIDATES])


def _pinned_candidates(
    page: Inspection, memory: Target, pointers: Mapping[str, str | int]
) -> list[Candidate]:
    pin(memory, page.documents[0], pointers)
    found = page.findings((), Search(memory, page.documents[0]))
    return [finding.candidate for finding in islice(found, MOST_CANDIDATES)]


def _plausible(candidate: Candidate) -> bool:
    return candidate.confidence >= PLAUSIBLE


def replay(
    wrapper: Wrapper, baseline: Baseline | None, snapshot: Snapshot, policy: Policy
) -> tuple[tuple[Record, ...], Verdict]:
    """What `wrapper` gives on a stored snapshot. Nothing is learned or repaired."""
    page = Inspection(SourceState(wrapper, baseline, policy), snapshot)
    found = page.extract(wrapper)
    same_fields = baseline is not None and baseline.wrapper.fields.keys() == wrapper.fields.keys()
    return found.records, page.judge(found) if same_fields else verify(found, None, policy, Frame())
