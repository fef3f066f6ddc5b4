"""One repair for many pages: search a few that are broken, and try what is found on the others."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from statistics import fmean

from sentinel.decide.confirmation import UNDONE
from sentinel.decide.edited import UNPROVEN, known_part, read_as_edited, unproven, with_edit
from sentinel.decide.inspection import Inspection
from sentinel.decide.pages.new_page import verdict_on_new
from sentinel.decide.pages.page import PageInspection, shows_known_values
from sentinel.decide.pages.profile import known_profile
from sentinel.decide.shortlist import MOST_CANDIDATES, checked_candidates, shortlist
from sentinel.decide.unattended import versions
from sentinel.decide.verdict import faults_of_candidate
from sentinel.detect.agreement import bag_of, is_same_value, quantity_of, shared_members
from sentinel.detect.value_types import kind_of
from sentinel.extract.extraction import Extraction
from sentinel.extract.lists import SEPARATOR
from sentinel.extract.text import match_key
from sentinel.model import Baseline, Candidate, Decision, Health, Snapshot, SourceState, Wrapper
from sentinel.repair.confidence import Cap, capped

MOST_SAMPLES = 12
"""The broken pages that a wrapper is tried on."""
MOST_SEARCHES = 3
"""A page can be odd in its own way, but three in a row hardly are."""
CANDIDATES_OF_A_SEARCH = 6
"""More than a reviewer reads, since the other pages can tell which has a field right."""
REFORMATTED = 0.95
"""What a known date or number counts in another format: a little less than in its own."""
PARTLY = 0.7
"""What a known text counts with words added or cut off. Alone, it confirms nothing."""
KEPT = 0.9
"""The share of a field's known values that confirms its locator. A few change on any day."""
CONFIRMING_PAGES = 3
"""On so many pages, a selector does not give each page's own known value by chance."""
CONFIRMED_BY_PAGES = 0.98
"""The confidence in a wrapper that gives every field's known values on those pages."""


@dataclass(frozen=True)
class BrokenPage:
    """A page with a break. `state` has its own baseline and good page, if it has any."""

    state: SourceState
    snapshot: Snapshot


@dataclass(frozen=True)
class Repair:
    """What came of searching. Pages are numbered as they were given."""

    searches: int
    reasons: tuple[str, ...]
    shown: int = 0
    """The page that the candidates' records are from."""
    candidates: tuple[Candidate, ...] = ()
    published: Mapping[int, Decision] = field(default_factory=dict)
    """If the best candidate is to be committed: the decision on each page where it holds."""


@dataclass(frozen=True)
class _Trial:
    """A wrapper, tried on every broken page."""

    wrapper: Wrapper
    confidence: float
    reasons: tuple[str, ...]
    holds_on: tuple[int, ...]
    kept: Mapping[str, float]
    """For each field with known values, the share of them that the wrapper gives again."""


def pages_to_agree(pages: int) -> int:
    """On how many of a source's pages a new wrapper must hold, so that no odd one rewrites it."""
    return min(pages, 2 if pages < MOST_SAMPLES else CONFIRMING_PAGES)


def repair_pages(broken: Sequence[BrokenPage], profile: Baseline | None, needed: int) -> Repair:
    """Look for one wrapper that holds on most of these pages, and on `needed` at least."""
    if profile and profile.edit:
        return _after_edit(broken, profile, needed)
    pages = [PageInspection(_caught_up(each.state), each.snapshot, profile) for each in broken]
    # Pages that never had the data, or have lost it, must not outvote those that still show it.
    showing = [n for n, page in enumerate(pages) if page.own and shows_known_values(page, page.own)]
    voters = showing if len(showing) >= needed else list(range(len(pages)))
    pages = [pages[number] for number in voters]
    repair = _repair(pages, max(needed, len(pages) // 2 + 1))
    published = {voters[number]: each for number, each in repair.published.items()}
    return replace(repair, shown=voters[repair.shown], published=published)


def _repair(pages: Sequence[PageInspection], needed: int) -> Repair:
    policy, trials = pages[0].state.policy, list[_Trial]()
    waiting = sorted(range(len(pages)), key=lambda number: -_evidence(pages[number]))
    searched: list[int] = []
    while waiting and len(searched) < MOST_SEARCHES:
        searched.append(waiting.pop(0))
        for found in _candidates(pages[searched[-1]]):
            trials.append(_tried(pages, found.wrapper, found.confidence, found.reasons))
        if trials and (mixed := _best_of_each_field(pages, trials)):
            trials.append(mixed)
        trials.sort(key=lambda each: _merit(each, needed, policy.min_confidence), reverse=True)
        if trials and _is_sure(trials[0], needed, policy.min_confidence):
            # Only a page where it fails can show a wrapper that holds on more.
            waiting = [number for number in waiting if number not in trials[0].holds_on]
    shown = trials[0].holds_on[0] if trials and trials[0].holds_on else searched[0]
    is_undone = bool(pages[0].profile and pages[0].profile.undone)
    if trials and _is_sure(best := trials[0], needed, policy.min_confidence) and not is_undone:
        published = {n: pages[n].published(pages[n].extract(best.wrapper)) for n in best.holds_on}
        offered = _as_candidate(best, pages, shown, needed)
        return Repair(len(searched), offered.reasons, shown, (offered,), published)
    distinct: dict[str, Candidate] = {}
    for candidate in (_as_candidate(each, pages, shown, needed) for each in trials):
        if candidate.records:
            distinct.setdefault(repr(candidate.records), candidate)
    candidates = tuple(distinct.values())[:MOST_CANDIDATES]
    why = UNDONE if is_undone else "No candidate is sure enough on several pages."
    reason = why if candidates else "Nothing else on the pages looks like the data."
    return Repair(len(searched), (reason,), shown, candidates)


def fixes_for(held: BrokenPage, profile: Baseline | None) -> tuple[Candidate, ...]:
    """What a person may choose for one page: the version that last read it, or a new one."""
    state, own = held.state, held.state.baseline
    found = repair_pages([held], profile, 1).candidates
    last = versions(state)[0] if state.wrapper else None
    if own and last and last != state.wrapper:
        records = Inspection(state, held.snapshot).extract(last).records
        reason = "The earlier version that last read this page, as it is."
        found = (
            (Candidate(last, records, Cap.FLAWED.value, (reason,)), *found) if records else found
        )
    return found[:MOST_CANDIDATES]


def _after_edit(broken: Sequence[BrokenPage], profile: Baseline, needed: int) -> Repair:
    """The known fields are searched for. No page has borne the edit out, so a person decides."""
    edited = [replace(each.state, baseline=profile) for each in broken]
    known = []
    for each, state in zip(broken, edited, strict=True):
        own = known_profile(each.state.baseline, profile)
        good_page = None if each.state.baseline and not own else state.good_page
        unedited = replace(known_part(state), baseline=own, good_page=good_page)
        known.append(BrokenPage(unedited, each.snapshot))
    repair = repair_pages(known, replace(profile, edit=None), needed)
    shown = Inspection(edited[repair.shown], broken[repair.shown].snapshot)
    candidates = tuple(unproven(with_edit(shown, each)) for each in repair.candidates)
    return Repair(repair.searches, (*repair.reasons, UNPROVEN), repair.shown, candidates)


def _caught_up(state: SourceState) -> SourceState:
    """The state of a page that has not been published since an edit which others have borne out."""
    if not (state.baseline and state.baseline.edit):
        return state
    baseline = read_as_edited(state)
    return replace(state, baseline=baseline, good_page=state.good_page if baseline else None)


def _evidence(page: PageInspection) -> int:
    """How many fields have a value to search for: a known one, or else a user's example."""
    if page.own:
        return 1 + len({name for row in page.own.rows for name, value in row.items() if value})
    text = "" if page.profile else match_key(page.documents[0].tree.text)
    examples = (value for row in page.state.policy.examples for value in row.values() if value)
    return sum(match_key(value) in text for value in examples)


def _candidates(page: PageInspection) -> Iterator[Candidate]:
    if page.state.wrapper and not page.state.baseline:
        return  # A wrapper that has never worked leaves nothing to search for.
    tried = versions(page.state)
    options = shortlist(page, tried)
    options += islice(checked_candidates(page, page.search, tried), CANDIDATES_OF_A_SEARCH)
    for number, option in enumerate(options):
        if all(option.candidate.wrapper != each.candidate.wrapper for each in options[:number]):
            yield option.candidate


def _tried(
    pages: Sequence[PageInspection], wrapper: Wrapper, confidence: float, reasons: tuple[str, ...]
) -> _Trial:
    found = [page.extract(wrapper) for page in pages]
    holds_on = tuple(n for n, page in enumerate(pages) if _holds(page, found[n]))
    shares = [_kept_values(page, each) for page, each in zip(pages, found, strict=True)]
    known = {name: [each[name] for each in shares if name in each] for name in wrapper.fields}
    kept = {name: fmean(values) for name, values in known.items() if values}
    read = [known[name] for name, spec in wrapper.fields.items() if spec.value is None]
    if all(_confirms(each, sum(map(bool, shares))) for each in read):
        confidence = max(confidence, CONFIRMED_BY_PAGES)
    return _Trial(wrapper, confidence, reasons, holds_on, kept)


def _confirms(shares: Sequence[float], known_pages: int) -> bool:
    """A rare field needs its exact values, and must stay blank on the pages that lacked it."""
    if len(shares) >= CONFIRMING_PAGES:
        return fmean(shares) >= KEPT
    return bool(shares) and min(shares) == 1 and known_pages - len(shares) >= CONFIRMING_PAGES


def _holds(page: PageInspection, found: Extraction) -> bool:
    if not found.rows:
        return False
    refused = (*page.state.rejected, *versions(page.state))
    if any(bag_of(page.extract(each).rows) == bag_of(found.rows) for each in refused):
        return False
    if page.own:
        return not faults_of_candidate(page, found)[0]
    return verdict_on_new(page, found, page.profile).health is not Health.BROKEN


def _kept_values(page: PageInspection, found: Extraction) -> dict[str, float]:
    """For each field with known values on this page, how far they are found again."""
    if not (page.own and page.own.rows and (past := page.compare(found))):
        return {}
    old = page.own.rows
    if not found.rows:
        return {name: 0 for name in past.names if old[0].get(name)}
    pairs = [(old[0], found.rows[0])] if found.wrapper.one_record else past.join.pairs
    likeness = {
        name: [_likeness(was[name], now[name]) for was, now in pairs if was[name] or now[name]]
        for name in past.names
    }
    return {name: fmean(values) for name, values in likeness.items() if values}


def _likeness(was: str | None, now: str | None) -> float:
    if not (was and now):
        return 0
    if SEPARATOR in was or SEPARATOR in now:
        return shared_members(was, now)
    if match_key(was) == match_key(now):
        return 1
    is_typed = kind_of(was) == "date" or quantity_of(was)
    return is_same_value(was, now) * (REFORMATTED if is_typed else PARTLY)


def _best_of_each_field(pages: Sequence[PageInspection], trials: list[_Trial]) -> _Trial | None:
    """A wrapper of the locators that give the most known values, if that is a new one."""
    best = max(trials, key=lambda each: sum(each.kept.values()))
    current = pages[0].state.wrapper
    # The current locator goes first, so that a field which still works is left alone.
    standing = [_tried(pages, current, 0, ())] if current else []
    alike = [each for each in (*standing, best, *trials) if each.wrapper.item == best.wrapper.item]
    fields = dict(best.wrapper.fields)
    for name in best.kept:
        shares = [each.kept.get(name, 0) for each in alike]
        if max(shares) >= KEPT:
            fields[name] = alike[shares.index(max(shares))].wrapper.fields[name]
    mixed = replace(best.wrapper, fields=fields)
    if any(mixed == each.wrapper for each in alike):
        return None
    reason = "Each field is read where several pages have their known values."
    return _tried(pages, mixed, best.confidence, (reason,))


def _is_sure(trial: _Trial, needed: int, min_confidence: float) -> bool:
    return len(trial.holds_on) >= needed and trial.confidence >= min_confidence


def _merit(trial: _Trial, needed: int, min_confidence: float) -> tuple[float, ...]:
    """Known values come first: a sure wrapper must not beat one that gives more of them."""
    holds = len(trial.holds_on)
    sure = _is_sure(trial, needed, min_confidence)
    return holds >= needed, round(sum(trial.kept.values()), 2), sure, holds, trial.confidence


def _as_candidate(
    trial: _Trial, pages: Sequence[PageInspection], shown: int, needed: int
) -> Candidate:
    holds = len(trial.holds_on)
    confidence = trial.confidence if holds >= needed else capped(trial.confidence, Cap.FLAWED)
    reason = f"It passes verification on {holds} of {len(pages)} broken pages."
    records = pages[shown].extract(trial.wrapper).records
    return Candidate(trial.wrapper, records, confidence, (*trial.reasons, reason))
