"""Decisions that a person asks for."""

from collections.abc import Mapping
from dataclasses import replace

from sentinel.decide.inspection import Inspection
from sentinel.decide.seen import changes_since
from sentinel.decide.verdict import verdict_on
from sentinel.detect.agreement import is_same_value, quantity_of
from sentinel.detect.baseline import start_baseline
from sentinel.detect.comparison import CONFIRMED, MOVES
from sentinel.detect.join import Join
from sentinel.detect.notes import notes_on
from sentinel.detect.verify import verify
from sentinel.extract import extract_rows
from sentinel.extract.extraction import Extraction
from sentinel.model import (
    Baseline,
    Decision,
    Outcome,
    Policy,
    Record,
    Snapshot,
    SourceState,
    Verdict,
    Wrapper,
)

PAGE_CHANGED = "The page has changed since it was shown."


def commit(
    state: SourceState, wrapper: Wrapper, snapshot: Snapshot, seen: Snapshot | None = None
) -> Decision:
    """Publish and learn what `wrapper` gives, on a person's word.

    If they have `seen` another snapshot, the records must be plainly the successors of its own.
    """
    page = _inspected(state, wrapper, snapshot)
    found = page.extract(page.paged(wrapper))
    if seen and (changes := changes_since(Inspection(page.state, seen), page, found.wrapper)):
        return _refused(state, PAGE_CHANGED, *changes)
    if obstacles := _obstacles(found, state.policy):
        return replace(_refused(state, *obstacles), records=found.records)
    return _committed(page, found, *notes_on(found, state.policy.key, page.baseline))


def rehearse(
    state: SourceState, wrapper: Wrapper, snapshot: Snapshot
) -> tuple[tuple[Record, ...], tuple[str, ...]]:
    """The records that `commit` would publish, and why it would refuse to."""
    found = _inspected(state, wrapper, snapshot).extract(wrapper)
    return found.records, _obstacles(found, state.policy)


def repriced_fields(before: Baseline, after: Baseline) -> dict[str, str]:
    """The fields whose known numbers mostly changed with a person's fix, with their new labels."""
    join, fields = Join(before.rows, after.rows), after.contexts[0].fields
    return {
        name: fields[name].label
        for name in (fields if after.wrapper.has_fields_of(before.wrapper) else ())
        if (values := join.values(name)) and all(quantity_of(was) for was, _ in values)
        if (join.share(name, is_same_value) or 0) < CONFIRMED
    }


def share_fix(
    state: SourceState,
    broken: Wrapper,
    fix: Wrapper,
    snapshot: Snapshot,
    repriced: Mapping[str, str] | None = None,
) -> Decision:
    """Commit the fix for another source's `broken` wrapper, if it passes verification here.

    The person has vouched for new numbers in the `repriced` fields, so under the same label those
    may have moved here too, as far as numbers that always move.
    """
    page = Inspection(state, snapshot)
    if not (state.wrapper and state.baseline and page.good_page):
        return _refused(state, "It has no good records to verify the fix against.")
    # Two lists on one template can look alike, and the fix for one would pass as the other.
    if state.baseline.edit:
        # No page has shown yet what the edited selectors read.
        is_alike = broken.selects_like(state.wrapper)
    else:
        good_rows = extract_rows(state.baseline.wrapper, page.good_page)
        is_alike = extract_rows(broken, page.good_page) == good_rows
    if not is_alike:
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
    labels = {name: field.label for name, field in found.context.fields.items()}
    moving = {f"values {name}": MOVES for name, _ in labels.items() & (repriced or {}).items()}
    lenient = replace(state.baseline, movement={**state.baseline.movement, **moving})
    judged = Inspection(replace(state, baseline=lenient), snapshot) if moving else page
    verdict = verdict_on(judged, judged.extract(found.wrapper))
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


def _inspected(state: SourceState, wrapper: Wrapper, snapshot: Snapshot) -> Inspection:
    is_comparable = wrapper.has_fields_of(state.wrapper)
    return Inspection(state if is_comparable else replace(state, baseline=None), snapshot)


def _obstacles(found: Extraction, policy: Policy) -> tuple[str, ...]:
    """What no answer can overrule, with the settings that would have to change."""
    reasons = verify(found, policy).reasons
    if not (reasons and found.rows):
        return reasons
    settings = ["`min_records`"] * (len(found.rows) < policy.min_records)
    for name, spec in found.wrapper.fields.items():
        if spec.required and not all(row[name] for row in found.rows):
            settings.append(f"`required` of `{name}`")
        if any(f"`{name}` cannot be read" in each for each in found.conversion.problems):
            settings.append(f"the `type` of `{name}`")
    way_out = [f"If the page is right, change {' and '.join(settings)}."] * bool(settings)
    return (*reasons, *way_out)


def _committed(page: Inspection, found: Extraction, *reasons: str) -> Decision:
    outcome = Outcome.OK if found.wrapper == page.state.wrapper else Outcome.REPAIRED
    baseline = start_baseline(found, page.compare(found))
    return Decision(outcome, reasons, found.records, found.wrapper, baseline, by_person=True)


def _refused(state: SourceState, *reasons: str) -> Decision:
    return Decision(Outcome.REVIEW, reasons, trouble=state.trouble)
