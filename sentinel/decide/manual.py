"""Decisions that a person asks for."""

from dataclasses import replace

from sentinel.decide.inspection import Inspection
from sentinel.decide.verdict import verdict_on
from sentinel.detect.baseline import start_baseline
from sentinel.detect.comparison import Comparison
from sentinel.detect.notes import notes_on
from sentinel.detect.verify import verify
from sentinel.extract import extract_rows
from sentinel.extract.extraction import Extraction
from sentinel.extract.lists import joined
from sentinel.model import (
    Baseline,
    Decision,
    Field,
    Frame,
    Health,
    Outcome,
    Policy,
    Record,
    Snapshot,
    SourceState,
    Value,
    Verdict,
    Wrapper,
)


def commit(
    state: SourceState,
    wrapper: Wrapper,
    snapshot: Snapshot,
    shown: tuple[Record, ...] | None = None,
) -> Decision:
    """Publish and learn what `wrapper` gives, on a person's word.

    If they saw records from another snapshot, those are `shown`, and these must be like them.
    """
    if not wrapper.has_fields_of(state.wrapper):
        state = replace(state, baseline=None)
    page = Inspection(state, snapshot)
    found = page.extract(page.paged(wrapper))
    if shown == () and not state.policy.filters:
        return _refused(state, "It found no records on the page that was shown.")
    if shown and (differences := _differences(found, shown, state.policy)):
        return _refused(state, "The page has changed since this candidate was found.", *differences)
    verdict = verify(found, state.policy)
    if not verdict.healthy:
        return _refused(state, *verdict.reasons)
    return _committed(page, found, *notes_on(found, state.policy.key, page.baseline))


def share_fix(state: SourceState, broken: Wrapper, fix: Wrapper, snapshot: Snapshot) -> Decision:
    """Commit the fix for another source's `broken` wrapper, if it passes verification here."""
    page = Inspection(state, snapshot)
    if not (state.wrapper and state.baseline and page.good_page):
        return _refused(state, "It has no good records to verify the fix against.")
    # Two lists on one template can look alike, and the fix for one would pass as the other.
    good_rows = extract_rows(state.baseline.wrapper, page.good_page)
    if extract_rows(broken, page.good_page) != good_rows:
        return _refused(state, "Its wrapper reads other data than the one fixed.")
    if not fix.has_fields_of(state.wrapper):
        return _refused(state, "The fix has other fields than this source.")
    own = state.wrapper.fields
    if any(spec.with_reading_of(own[name]) != spec for name, spec in fix.fields.items()):
        return _refused(state, "The fix reads its fields in another way than this source.")
    fitted = replace(fix, next=state.wrapper.next).with_rules_of(state.wrapper)
    found = page.extract(page.paged(fitted))
    if found.rows and any(page.extract(each).rows == found.rows for each in state.rejected):
        return _refused(state, "The same records were rejected for this source.")
    verdict = verdict_on(page, found)
    if not verdict.healthy:
        return _refused(state, *verdict.reasons)
    reason = "The fix passed verification against this source's own records."
    return replace(_committed(page, found, reason), outcome=Outcome.REPAIRED)


def replay(
    wrapper: Wrapper, baseline: Baseline | None, snapshot: Snapshot, policy: Policy
) -> tuple[tuple[Record, ...], Verdict]:
    """What `wrapper` gives on a stored snapshot, and the verdict. Nothing is learned."""
    if baseline and not wrapper.has_fields_of(baseline.wrapper):
        baseline = None
    page = Inspection(SourceState(wrapper, baseline, policy), snapshot)
    found = page.extract(wrapper)
    return found.records, verdict_on(page, found)


def _differences(found: Extraction, shown: tuple[Record, ...], policy: Policy) -> tuple[str, ...]:
    """What makes the records another sort than those shown. New ones of that sort are fine."""
    if found.records == shown:
        return ()
    fields = found.wrapper.fields.items()
    rows = tuple(
        {name: _as_in_row(record.get(name), spec) for name, spec in fields} for record in shown
    )
    seen = Baseline(found.wrapper, rows, rows, (len(rows),))
    verdict = verify(found, policy, Comparison(found, seen, policy, Frame()))
    return verdict.reasons if verdict.health is Health.BROKEN else ()


def _as_in_row(value: Value, spec: Field) -> str | None:
    # A converted value no longer tells how the page wrote it.
    if not value or spec.type or spec.html or spec.value is not None:
        return None
    return joined(map(str, value)) if isinstance(value, list) else str(value)


def _committed(page: Inspection, found: Extraction, *reasons: str) -> Decision:
    outcome = Outcome.OK if found.wrapper == page.state.wrapper else Outcome.REPAIRED
    baseline = start_baseline(found, page.compare(found))
    return Decision(outcome, reasons, found.records, found.wrapper, baseline, by_person=True)


def _refused(state: SourceState, *reasons: str) -> Decision:
    return Decision(Outcome.REVIEW, reasons, trouble=state.trouble)
