"""What a check makes of one page among many: publish, wait, or note a break. It never repairs."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sentinel.decide.edited import decide_edited
from sentinel.decide.gc_pause import collector_paused
from sentinel.decide.inspection import Inspection
from sentinel.decide.pages.new_page import blank_fields, settled_new, verdict_on_new
from sentinel.decide.pages.profile import as_borne_out, known_profile, seen_elsewhere, with_profile
from sentinel.decide.unattended import LEARNING, stated_by_keys, versions, wait, without_data
from sentinel.decide.verdict import first_verdict, is_cut_off, settled
from sentinel.detect.absence.no_data import Absence, Cause
from sentinel.detect.absence.truncation import CUT_OFF
from sentinel.detect.agreement import is_same_value
from sentinel.detect.baseline import extend_baseline, start_baseline
from sentinel.detect.comparison import Comparison
from sentinel.detect.field_profile import SAMPLE
from sentinel.detect.notes import notes_on
from sentinel.detect.rules import FLAWS, MISREADINGS, NOT_THE_DATA, meaning
from sentinel.detect.rules.page.empty_list import empty_notice, is_filtered_empty, values_set_apart
from sentinel.detect.verify import signals_of, verify, worst
from sentinel.errors import SentinelError
from sentinel.extract.extraction import Extraction
from sentinel.extract.lists import members_of
from sentinel.extract.text import match_key
from sentinel.model import (
    Baseline,
    Decision,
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
from sentinel.sampling import evenly

AFTER_A_REDESIGN = tuple(
    rule
    for rule in (*NOT_THE_DATA, *MISREADINGS, *FLAWS)
    if rule not in (meaning.moved_value, meaning.changed_label)
)
"""That values have moved, and under which labels, was settled on the pages of the repair."""


class PageInspection(Inspection):
    """A page under examination. `state` has the page's own baseline and trouble, if it has any."""

    def __init__(
        self,
        state: SourceState,
        snapshot: Snapshot,
        profile: Baseline | None,
        *,
        may_search: bool = True,
    ) -> None:
        self.own, self.profile = state.baseline, profile
        baseline = with_profile(self.own, profile) if self.own else profile
        super().__init__(replace(state, baseline=baseline), snapshot, may_search=may_search)

    def verdict_on(self, found: Extraction) -> Verdict:
        """What the rules say, with any doubt still open."""
        if self.own is None:
            return verdict_on_new(self, found, self.profile)
        verdict = first_verdict(self, found)
        past = self.compare(found) if found.rows else None
        if verdict.healthy or past is None:
            return verdict
        if past.proven:
            return self._with_values_of_others(past) or verdict
        # The page has changed over to a version that other pages have proved.
        among_others = verdict_on_new(self, found, self.profile)
        if verdict.health is Health.DOUBTFUL and all(map(past.is_confirmed, past.names)):
            return among_others if among_others.health is Health.BROKEN else worst([])
        if not among_others.healthy or _passes_over_known_value(past):
            return verdict
        signals = signals_of(past, AFTER_A_REDESIGN)
        return worst(each for each in signals if each.health is Health.BROKEN)

    def _with_values_of_others(self, past: Comparison) -> Verdict | None:
        """The verdict if what is new to this page, such as a blank, is not new to the source."""
        found, own, state = past.found, past.baseline, self.state
        if not (self.profile and found.wrapper.one_record and past.markup_is_known):
            return None
        if not (allowed := seen_elsewhere(found.rows[0], own.rows, self.profile)):
            return None
        usual = replace(own, reference=tuple(row | allowed for row in own.reference))
        past = Comparison(found, usual, state.policy, state.frame, lambda: self.good_page)
        return verify(found, state.policy, past)

    def fuller(self, found: Extraction) -> Extraction:
        """What the current wrapper finds, if that is the same with blanks filled, and healthy.

        An earlier version that has lost only an optional field still passes on a page without it.
        """
        current, blank = self.state.wrapper, blank_fields(found)
        if not (blank and current and current is not found.wrapper):
            return found
        other = self.extract(current)
        is_same = [row | dict.fromkeys(blank) for row in other.rows] == list(found.rows)
        is_fuller = is_same and blank_fields(other) != blank
        return other if is_fuller and self.verdict_on(other).healthy else found

    def settled(self, found: Extraction, doubt: Verdict) -> Verdict:
        return (settled if self.own else settled_new)(self, found, doubt)

    def published(self, found: Extraction) -> Decision:
        """The decision to publish, with the page's next baseline."""
        own, state = self.own, self.state
        has_past = own and own.rows and found.wrapper.has_fields_of(own.wrapper)
        past = Comparison(found, own, state.policy, state.frame) if own and has_past else None
        learn = extend_baseline if past and past.proven else start_baseline
        notes = notes_on(found, state.policy.key, self.profile)
        return Decision(Outcome.OK, notes, found.records, found.wrapper, learn(found, past))


def decide_page(
    state: SourceState,
    snapshot: Snapshot,
    now: datetime,
    *,
    profile: Baseline | None,
    settle: bool = False,
    may_search: bool = True,
) -> Decision:
    """A break is `suspect`. So is a doubt, unless `settle` allows the search that settles it."""
    if (measure := state.baseline or profile) and measure.edit:

        def check(known: SourceState) -> Decision:
            own = known.baseline if state.baseline else None
            usual = known_profile(profile, measure)
            unedited = replace(known, baseline=own)
            return decide_page(
                unedited, snapshot, now, profile=usual, settle=settle, may_search=may_search
            )

        edited = replace(state, baseline=as_borne_out(measure, profile))
        return decide_edited(Inspection(edited, snapshot, may_search=may_search), check, now)
    page = PageInspection(state, snapshot, profile, may_search=may_search)
    problem = CUT_OFF if is_cut_off(page) else page.documents[0].problem
    if problem and page.moved_json:
        return suspect(state, (problem,), now)
    if problem:
        return _at_most_unavailable(wait(state, (problem,), now))
    if state.wrapper is None:
        return suspect(state, (LEARNING,), now)
    attempts = []
    for wrapper in versions(page.state):
        found = page.extract(wrapper)
        verdict = page.verdict_on(found)
        if verdict.healthy and not _is_notice(page, found):
            return page.published(page.fuller(found))
        attempts.append((found, verdict))
    doubts = [each for each in attempts if each[1].health is Health.DOUBTFUL]
    for found, doubt in doubts if settle else ():
        verdict = doubt if _is_notice(page, found) else page.settled(found, doubt)
        if verdict.healthy:
            return page.published(found)
        attempts[attempts.index((found, doubt))] = found, verdict
    # Of a page in a newer design, the version that no longer fits it has the least to say.
    found, verdict = min(attempts, key=lambda each: len(blank_fields(each[0])))
    if verdict.wrong_page:
        waiting = wait(state, verdict.reasons, now)
        may_be_right = waiting.outcome is Outcome.REVIEW and not blank_fields(found)
        return replace(waiting, outcome=Outcome.UNAVAILABLE, may_be_right=may_be_right)
    past = page.compare(found) if page.own else None
    if absence := _lack_of_data(page, found, past):
        return _at_most_unavailable(without_data(page, past, absence, verdict.reasons, now))
    return replace(suspect(state, verdict.reasons, now), in_doubt=bool(doubts) and not settle)


@collector_paused()
def decide_plain_pages(
    pages: Sequence[tuple[SourceState, Snapshot]], now: datetime, profile: Baseline | None
) -> list[Decision | None]:
    """The decision on each page, or None where that takes a search or ends in an error."""

    def plainly(state: SourceState, snapshot: Snapshot) -> Decision | None:
        try:
            return decide_page(state, snapshot, now, profile=profile, may_search=False)
        except SentinelError:
            return None

    return [plainly(*page) for page in pages]


def replay_page(
    wrapper: Wrapper,
    own: Baseline | None,
    snapshot: Snapshot,
    policy: Policy,
    profile: Baseline | None,
) -> tuple[tuple[Record, ...], Verdict]:
    """What `wrapper` gives on a stored page, and the verdict. Nothing is learned."""
    own, profile = (
        each if each and wrapper.has_fields_of(each.wrapper) else None for each in (own, profile)
    )
    page = PageInspection(SourceState(wrapper, own, policy), snapshot, profile)
    found = page.extract(wrapper)
    verdict = page.verdict_on(found)
    return found.records, page.settled(
        found, verdict
    ) if verdict.health is Health.DOUBTFUL else verdict


def _passes_over_known_value(past: Comparison) -> bool:
    """Whether a field has another value, although its last one is still on the page."""
    changed = [
        was
        for name in past.names
        for was, now in past.join.values(name)
        if not is_same_value(was, now)
    ]
    text = match_key(past.found.documents[0].tree.text) if changed else ""
    return any(all(match_key(each) in text for each in members_of(was)) for was in changed)


def _is_notice(page: PageInspection, found: Extraction) -> bool:
    """Whether a new page's record is only the heading of an error page or a wall."""
    absence = page.absence() if page.own is None and blank_fields(found) else None
    return absence is not None and absence.stated


def _lack_of_data(
    page: PageInspection, found: Extraction, past: Comparison | None
) -> Absence | None:
    """Only what the page states counts: with no search, a short page may be a redesigned one."""
    if past and is_filtered_empty(past):
        return Absence(Cause.FILTERED)
    if not found.rows and (absence := stated_by_keys(page, found, past)):
        return absence
    if past and (notice := empty_notice(past)):
        return Absence(Cause.EMPTY, notice)
    if page.own and shows_known_values(page, page.own):
        return None
    absence = page.absence(values_set_apart(past) if past else frozenset())
    is_empty_list = not (found.rows or found.wrapper.one_record)
    is_sure = absence and (absence.stated or (absence.cause is Cause.EMPTY and is_empty_list))
    return absence if is_sure else None


def shows_known_values(page: PageInspection, own: Baseline) -> bool:
    """Whether most of what the page last gave is still on it, so that it is no error page."""
    values = [
        each for row in evenly(own.rows, SAMPLE) for v in row.values() for each in members_of(v)
    ]
    text = match_key(page.documents[0].tree.text)
    return 2 * sum(match_key(value) in text for value in values) > len(values)


def suspect(state: SourceState, reasons: tuple[str, ...], now: datetime) -> Decision:
    trouble = state.trouble or Trouble(now)
    return Decision(Outcome.SUSPECT, reasons, trouble=replace(trouble, breaks=trouble.breaks + 1))


def _at_most_unavailable(decision: Decision) -> Decision:
    """A page without the data leaves a person nothing to decide."""
    is_review = decision.outcome is Outcome.REVIEW
    return replace(decision, outcome=Outcome.UNAVAILABLE) if is_review else decision
