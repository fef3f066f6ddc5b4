"""The first checks after a person has edited a wrapper. Only what they changed is trusted.

The baseline then has just the fields that they left in place. Those are checked as ever, and the
whole wrapper is published on that result.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

from sentinel.decide.inspection import Inspection
from sentinel.decide.verdict import is_cut_off
from sentinel.detect.agreement import same_rows
from sentinel.detect.baseline import start_baseline
from sentinel.detect.notes import notes_on
from sentinel.detect.partial import part_of_wrapper
from sentinel.detect.rules import OF_ANY_RECORDS, fields
from sentinel.detect.verify import signals_of, verify
from sentinel.extract import Document
from sentinel.extract.extraction import Extraction
from sentinel.model import (
    Baseline,
    Candidate,
    Decision,
    Edit,
    Outcome,
    SourceState,
    Trouble,
    Wrapper,
)
from sentinel.repair.confidence import Cap, capped

Check = Callable[[SourceState], Decision]
"""Decides on the same snapshot from another state."""

AS_WRITTEN = "With the edited `item`, the selectors hold as they are written, and not as repaired."
UNPROVEN = "The wrapper was edited as the page changed, and the edit may be meant for the old one."


def decide_edited(page: Inspection, check: Check, now: datetime) -> Decision:
    """The decision on a source whose baseline has an `edit`."""
    state = page.state
    baseline, edit, current = _parts(state)
    known = known_part(state)
    if edit.other_records:
        kept = Inspection(known, page.snapshot, may_search=page.may_search)
        for wrapper in filter(None, (current, edit.written)):
            if wrapper.has_fields_of(current) and _has_known_fields(kept, wrapper):
                return _on_trust(page, page.extract(wrapper), now)
    decision = check(known)
    if decision.outcome is not Outcome.OK:
        return _on_break(page, decision, check, now)
    if decision.baseline is None or decision.wrapper is None:
        return replace(decision, wrapper=current)
    held = decision.wrapper
    fits = (w for w in (current, *state.earlier) if _known(w, baseline).selects_like(held))
    wrapper = next(fits, current)
    # The design is the same, so the proven order of day and month still holds.
    orders = replace(baseline, wrapper=wrapper)
    return _on_trust(page, Extraction(wrapper, page.documents, orders, state.policy), now)


def known_part(state: SourceState) -> SourceState:
    """The source as if it had only the fields that its baseline knows, and had not been edited."""
    baseline, edit, current = _parts(state)
    wrappers = [_known(each, baseline) for each in (current, *state.earlier)]
    if _is_vouched_for(edit, current):
        # A field whose reading was edited is tried as it was read before, with its old rules.
        before = {
            name: spec if spec.with_rules_of(old) == old else old
            for name, old in baseline.wrapper.fields.items()
            if (spec := current.fields[name])
        }
        unedited = replace(baseline.wrapper, fields=before, next=current.next)
        wrappers = [unedited, *(each for each in wrappers if each != unedited)]
    names = baseline.wrapper.fields.keys()
    key = state.policy.key if names >= set(state.policy.key) else ()
    return replace(
        state,
        wrapper=wrappers[0],
        earlier=tuple(wrappers[1:]),
        rejected=tuple(_known(each, baseline) for each in state.rejected),
        baseline=replace(baseline, edit=None),
        policy=replace(state.policy, key=key, where={}, unless={}),
    )


def _unproven_parts(state: SourceState) -> list[str]:
    """What the person has written, and no check has borne out yet."""
    baseline, edit, current = _parts(state)
    read = (name for name, spec in current.fields.items() if spec.value is None)
    return [*["item"] * edit.other_records, *(n for n in read if n not in baseline.wrapper.fields)]


def with_edit(page: Inspection, offered: Candidate) -> Candidate:
    """A candidate for the known fields, with the edited ones as they are written."""
    baseline, edit, current = _parts(page.state)
    found, fields = offered.wrapper.fields, dict(current.fields)
    for name, old in baseline.wrapper.fields.items():
        if name in fields and name in found:
            read = found[name].with_changes(old, fields[name])
            is_edited = _is_vouched_for(edit, current)
            fields[name] = (read if is_edited else found[name]).with_rules_of(fields[name])
    wrapper = replace(offered.wrapper, fields=fields)
    return replace(offered, wrapper=wrapper, records=page.extract(wrapper).records)


def unproven(candidate: Candidate) -> Candidate:
    return replace(candidate, confidence=capped(candidate.confidence, Cap.FLAWED))


def read_as_edited(state: SourceState) -> Baseline | None:
    """What the edited wrapper would have learned from the good page, if it suits that page."""
    baseline, edit, current = _parts(state)
    if not (state.good_page and _is_vouched_for(edit, current)):
        return None
    found = Extraction(current, [Document.of(state.good_page, current)])
    if not found.rows or _blank(found, edit.moved):
        return None
    whole = replace(start_baseline(found), page_count=baseline.page_count)
    return whole if edit.other_records else replace(whole, counts=baseline.counts)


def _parts(state: SourceState) -> tuple[Baseline, Edit, Wrapper]:
    assert state.baseline and state.baseline.edit and state.wrapper
    return state.baseline, state.baseline.edit, state.wrapper


def _known(wrapper: Wrapper, baseline: Baseline) -> Wrapper:
    names = (name for name in baseline.wrapper.fields if name in wrapper.fields)
    return part_of_wrapper(wrapper, {name: name for name in names})


def _is_vouched_for(edit: Edit, current: Wrapper) -> bool:
    return edit.vouched is not None and edit.vouched.selects_like(current)


def _blank(found: Extraction, names: Sequence[str]) -> list[str]:
    read = (n for n, spec in found.wrapper.fields.items() if n in names and spec.value is None)
    return [name for name in read if not any(row.get(name) for row in found.rows)]


def _has_known_fields(page: Inspection, wrapper: Wrapper) -> bool:
    """Whether the records, whichever they are, have values like those that their fields had."""
    assert page.baseline is not None
    found = page.extract(_known(wrapper, page.baseline))
    past = page.compare(found) if found.rows and page.paged(wrapper) == wrapper else None
    if past is None or is_cut_off(page) or ((absence := page.absence()) and absence.stated):
        return False
    return not signals_of(past, (*OF_ANY_RECORDS, fields.swapped_fields))


def _on_trust(page: Inspection, found: Extraction, now: datetime) -> Decision:
    """Publish what the edited wrapper gives, unless the edit is plainly a mistake."""
    state = page.state
    baseline, edit, current = _parts(state)
    if not found.rows and state.policy.allow_empty:
        return Decision(Outcome.OK, (found.why_empty(),), wrapper=current)
    problems = verify(found, state.policy).reasons or tuple(
        f"`{name}` is empty in every record since its selector was edited."
        for name in _blank(found, edit.moved)
    )
    if problems:
        return Decision(Outcome.REVIEW, problems, trouble=_one_more_break(state, now))
    learned = replace(start_baseline(found), movement=baseline.movement)
    if not edit.other_records and baseline.counts[-1] == len(found.rows):
        learned = replace(learned, counts=baseline.counts)
    notes = notes_on(found, state.policy.key, None)
    if found.wrapper not in (current, *state.earlier):
        return Decision(Outcome.REPAIRED, (AS_WRITTEN,), found.records, found.wrapper, learned)
    return Decision(Outcome.OK, notes, found.records, found.wrapper, learned)


def _on_break(page: Inspection, decision: Decision, check: Check, now: datetime) -> Decision:
    """A repair of the known fields says nothing of the edited ones, which may have moved too."""
    state = page.state
    offered = decision.candidates
    is_sure = decision.outcome is Outcome.REPAIRED
    if is_sure and decision.wrapper:
        offered = (Candidate(decision.wrapper, (), decision.confidence or 0),)
    candidates = [with_edit(page, each) for each in offered]
    if not is_sure:
        return replace(decision, candidates=tuple(candidates))
    candidates, is_settled = _both_readings(page, candidates[0], check)
    found = page.extract(candidates[0].wrapper)
    problems = verify(found, state.policy).reasons
    if is_settled and not problems:
        return replace(
            decision, records=found.records, wrapper=found.wrapper, baseline=start_baseline(found)
        )
    return Decision(
        Outcome.REVIEW,
        (*decision.reasons, *(problems or [UNPROVEN])),
        candidates=tuple(map(unproven, candidates)),
        trouble=_one_more_break(state, now),
    )


def _both_readings(
    page: Inspection, as_written: Candidate, check: Check
) -> tuple[list[Candidate], bool]:
    """The repairs if the edit was written for the page as it was, and as it is.

    Gives them best first, and whether the first is the only one that makes sense.
    """
    state, parts = page.state, _unproven_parts(page.state)
    _, edit, current = _parts(state)
    if edit.other_records or not parts:
        return [as_written], not parts
    found, good = page.extract(as_written.wrapper), page.good_page
    blank_now = _blank(found, parts)
    if good and _blank(Extraction(current, [good]), parts) == parts:
        return [as_written], not _blank(found, edit.moved)
    if not (baseline := read_as_edited(state)):
        return [as_written], False
    # The fetches that had to agree have done so on the known fields.
    other = check(replace(state, baseline=baseline, policy=replace(state.policy, confirm=1)))
    if other.outcome is not Outcome.REPAIRED or other.wrapper is None:
        return [*other.candidates[:1], as_written], False
    followed = Candidate(other.wrapper, other.records, other.confidence or 0)
    if same_rows(page.extract(other.wrapper).rows, found.rows) or blank_now == parts:
        return [followed], True
    return [followed, as_written], False


def _one_more_break(state: SourceState, now: datetime) -> Trouble:
    trouble = state.trouble or Trouble(now)
    return replace(trouble, breaks=trouble.breaks + 1)
