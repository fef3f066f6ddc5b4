"""Candidates for the values that a person has clicked or pasted."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

from sentinel.decide.inspection import Inspection
from sentinel.decide.shortlist import MOST_CANDIDATES, checked_candidates
from sentinel.model import Candidate, Snapshot, SourceState, Wrapper
from sentinel.repair.confidence import PLAUSIBLE
from sentinel.repair.inputs.target import Target
from sentinel.repair.inputs.user_hints import pin
from sentinel.repair.parts.plan import Part, Plan, plan_for
from sentinel.repair.parts.wrapper_search import WrapperSearch


def point_at(
    state: SourceState, snapshot: Snapshot, pointers: Mapping[str, str | int]
) -> tuple[Candidate, ...]:
    """Candidates in which each field has a pasted value, or that of the node with that index."""
    page, wrapper = Inspection(state, snapshot), state.wrapper
    plan = plan_for(wrapper, None, None, state.frame) if wrapper and not state.baseline else None
    found = _pinned_candidates(page, plan or page.plan(), pointers)
    implausible = all(candidate.confidence < PLAUSIBLE for candidate in found)
    if implausible and wrapper and not wrapper.one_record and _covers(pointers, wrapper):
        # The person may mean a list that is nothing like the last good records.
        plan = plan_for(wrapper, None, None, state.frame)
        first, *later = plan.parts
        anew = Part(first.scope, Target(first.target.fields))
        fresh = _pinned_candidates(page, replace(plan, parts=[anew, *later]), pointers)
        found = [*fresh, *(c for c in found if all(c.records != f.records for f in fresh))]
    return tuple(found[:MOST_CANDIDATES])


def _covers(pointers: Mapping[str, str | int], wrapper: Wrapper) -> bool:
    return all(name in pointers for name, spec in wrapper.fields.items() if spec.is_own)


def _pinned_candidates(
    page: Inspection, plan: Plan, pointers: Mapping[str, str | int]
) -> list[Candidate]:
    document = page.moved_json or page.documents[0]
    targets = {name: part.target for part in plan.parts for name in part.target.fields}
    for name, pointer in pointers.items():
        pin(targets.get(name, plan.parts[0].target), document, {name: pointer})
    found = checked_candidates(page, WrapperSearch(plan, document))
    return [each.candidate for each in islice(found, MOST_CANDIDATES)]
