"""Candidates for the values that a person has clicked or pasted."""

from collections.abc import Mapping
from itertools import islice

from sentinel.decide.inspection import Inspection
from sentinel.decide.shortlist import MOST_CANDIDATES, checked_candidates
from sentinel.model import Candidate, Snapshot, SourceState
from sentinel.repair.confidence import PLAUSIBLE
from sentinel.repair.inputs.target import Target, TargetField, from_wrapper
from sentinel.repair.inputs.user_hints import pin
from sentinel.repair.search import Search


def point_at(
    state: SourceState, snapshot: Snapshot, pointers: Mapping[str, str | int]
) -> tuple[Candidate, ...]:
    """Candidates in which each field has a pasted value, or that of the node with that index."""
    page, wrapper = Inspection(state, snapshot), state.wrapper
    target = from_wrapper(wrapper) if wrapper and not state.baseline else page.target()
    found = _pinned_candidates(page, target, pointers)
    implausible = all(candidate.confidence < PLAUSIBLE for candidate in found)
    if implausible and wrapper and not wrapper.one_record and set(pointers) == set(wrapper.fields):
        # The person may mean a list that is nothing like the last good records.
        anew = Target({name: TargetField(name, spec, []) for name, spec in wrapper.fields.items()})
        fresh = _pinned_candidates(page, anew, pointers)
        found = [*fresh, *(c for c in found if all(c.records != f.records for f in fresh))]
    return tuple(found[:MOST_CANDIDATES])


def _pinned_candidates(
    page: Inspection, target: Target, pointers: Mapping[str, str | int]
) -> list[Candidate]:
    document = page.moved_json or page.documents[0]
    pin(target, document, pointers)
    found = checked_candidates(page, Search(target, document))
    return [each.candidate for each in islice(found, MOST_CANDIDATES)]
