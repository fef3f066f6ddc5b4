"""Candidates for the values that a person has clicked or pasted."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

from sentinel.decide.inspection import Inspection
from sentinel.decide.shortlist import MOST_CANDIDATES, checked_candidates
from sentinel.detect.baseline import start_baseline
from sentinel.extract.extraction import Extraction
from sentinel.extract.lists import members_of
from sentinel.extract.text import match_key
from sentinel.model import Candidate, Snapshot, SourceState, Wrapper
from sentinel.repair.confidence import PLAUSIBLE
from sentinel.repair.inputs.target import Target
from sentinel.repair.inputs.user_hints import pin
from sentinel.repair.parts.plan import Part, Plan, plan_for
from sentinel.repair.parts.wrapper_search import WrapperSearch

Pointers = Mapping[str, str | int]

OTHER_ITEMS = "That is not in the items of the tab you started from, so all fields were found anew."


def point_at(
    state: SourceState, snapshot: Snapshot, pointers: Pointers, base: Wrapper | None = None
) -> tuple[Candidate, ...]:
    """Candidates in which each field has a pasted value, or that of the node with that index.

    They keep the other fields of `base`, the wrapper that the person had before them.
    """
    # What a person points at is offered, whatever was rejected before.
    state = replace(state, rejected=())
    if base is None:
        return tuple(_searched(Inspection(state, snapshot), pointers)[:MOST_CANDIDATES])
    if not base.has_fields_of(state.wrapper):
        state = replace(state, baseline=None)
    page = Inspection(replace(state, wrapper=base), snapshot)
    shown = page.extract(base)
    found = _searched(page, pointers)
    if not shown.rows:
        return tuple(found[:MOST_CANDIDATES])
    kept = list(_grafted(page, shown, found, pointers))
    if not kept:
        # The tab's own records lead the search to its items.
        plan = plan_for(base, start_baseline(shown), page.documents[0], state.frame)
        kept = list(_grafted(page, shown, _pinned_candidates(page, plan, pointers), pointers))
    anew = [replace(each, reasons=(OTHER_ITEMS, *each.reasons)) for each in found]
    options = _full_first(page, kept, pointers)
    if not (options and _is_full(page, options[0], pointers)):
        options = _full_first(page, [*kept, *anew], pointers)
    return tuple(options[:MOST_CANDIDATES])


def _searched(page: Inspection, pointers: Pointers) -> list[Candidate]:
    state, wrapper = page.state, page.state.wrapper
    plan = plan_for(wrapper, None, None, state.frame) if wrapper and not state.baseline else None
    found = _pinned_candidates(page, plan or page.plan(), pointers)
    full = [each for each in found if _is_full(page, each, pointers)]
    if not wrapper or wrapper.one_record or any(each.confidence >= PLAUSIBLE for each in full):
        return _full_first(page, found, pointers)
    # The person may mean a list that is nothing like the last good records.
    plan, fresh = plan_for(wrapper, None, None, state.frame), []
    if _covers(pointers, wrapper):
        first, *later = plan.parts
        anew = Part(first.scope, Target(first.target.fields))
        fresh = _pinned_candidates(page, replace(plan, parts=[anew, *later]), pointers)
    elif state.baseline and not full:
        fresh = _pinned_candidates(page, plan, pointers)
    found = [*fresh, *(c for c in found if all(c.records != f.records for f in fresh))]
    return _full_first(page, found, pointers)


def _is_full(page: Inspection, candidate: Candidate, pointers: Pointers) -> bool:
    """Whether it is still a list, whose records mostly have the usual fields pointed at."""
    known = page.state.baseline.rows if page.state.baseline else ()
    rows = page.extract(candidate.wrapper).rows
    is_list = len(rows) > 1 or len(known) <= 1
    return is_list and all(
        2 * sum(bool(row[name]) for row in rows) >= len(rows)
        or 2 * sum(bool(row.get(name)) for row in known) < len(known)
        for name in pointers
    )


def _full_first(page: Inspection, found: list[Candidate], pointers: Pointers) -> list[Candidate]:
    return sorted(found, key=lambda each: not _is_full(page, each, pointers))


def _grafted(
    page: Inspection, shown: Extraction, found: list[Candidate], pointers: Pointers
) -> Iterator[Candidate]:
    """The shown wrapper with each candidate's locators for the fields that were pointed at."""
    base, known = shown.wrapper, []
    names = [name for name, pointer in pointers.items() if not _has(shown, name, pointer)]
    for candidate in found:
        wrapper = replace(
            base,
            fields={**base.fields, **{n: candidate.wrapper.fields[n] for n in names or pointers}},
        )
        grafted, own = page.extract(wrapper), page.extract(candidate.wrapper)
        fits = all(_column(grafted, name) == _column(own, name) for name in names or pointers)
        if fits and grafted.rows not in known:
            known.append(grafted.rows)
            reasons = (
                each for each in candidate.reasons if any(f"`{n}`" in each for n in pointers)
            )
            yield Candidate(wrapper, grafted.records, candidate.confidence, tuple(reasons))


def _has(shown: Extraction, name: str, pointer: str | int) -> bool:
    """Whether an earlier pick is part of the wrapper already."""
    if isinstance(pointer, str):
        values = (each for text in _column(shown, name) for each in members_of(text))
        return match_key(pointer) in map(match_key, values)
    return any((node := nodes.get(name)) and node.index == pointer for _, nodes in shown.located(0))


def _column(found: Extraction, name: str) -> list[str]:
    return [value for row in found.rows if (value := row[name])]


def _covers(pointers: Pointers, wrapper: Wrapper) -> bool:
    return all(name in pointers for name, spec in wrapper.fields.items() if spec.is_own)


def _pinned_candidates(page: Inspection, plan: Plan, pointers: Pointers) -> list[Candidate]:
    document = page.moved_json or page.documents[0]
    targets = {name: part.target for part in plan.parts for name in part.target.fields}
    for name, pointer in pointers.items():
        pin(targets.get(name, plan.parts[0].target), document, {name: pointer})
    found = checked_candidates(page, WrapperSearch(plan, document))
    return [each.candidate for each in islice(found, MOST_CANDIDATES)]
