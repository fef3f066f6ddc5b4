"""Some pages of one source, on their way from a fetch to the store."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from sentinel.config import Source
from sentinel.decide import advance
from sentinel.decide.pages.page import suspect
from sentinel.decide.pages.profile import restarted, widened
from sentinel.decide.pages.side_by_side import KnownPage, odd_ones, shared_faults
from sentinel.fetch import Fetched, NotModified
from sentinel.model import (
    Baseline,
    Decision,
    Failure,
    Outcome,
    Page,
    Snapshot,
    SourceState,
    Wrapper,
)
from sentinel.service.check.load_state import LoadedSource
from sentinel.store.schema import LastVerifiedFetch, StoredPage

WAIT_FOR_OTHER_PUSHES = timedelta(minutes=10)
"""They may bring a repair. Then a held page is read again, so that a person hears of it."""


@dataclass
class Visit:
    """One page, with what was fetched or pushed for it and the decision on that."""

    page: StoredPage
    fetched: Fetched | NotModified | Failure
    at: datetime
    decision: Decision | None = None
    """None for the last verified version again."""
    latest: LastVerifiedFetch | None = None
    good_page: Page | None = None
    """Its own, if that was loaded."""

    @property
    def snapshot(self) -> Snapshot:
        assert isinstance(self.fetched, Fetched)
        return self.fetched.snapshot

    @property
    def is_new_version(self) -> bool:
        last = self.page.shortcut
        return self.latest is not None and not (last and last.digest == self.latest.digest)

    @property
    def fails(self) -> bool:
        return self.decision is not None and not self.decision.outcome.publishes

    @property
    def is_broken(self) -> bool:
        """Whether the page came, and no wrapper holds on it."""
        decision = self.decision
        has_break = decision is not None and decision.outcome in (Outcome.SUSPECT, Outcome.REVIEW)
        return has_break and isinstance(self.fetched, Fetched)

    @property
    def is_in_doubt(self) -> bool:
        return self.decision is not None and self.decision.in_doubt

    def needs_person(self, settings: Source, now: datetime) -> bool:
        """Whether it is held for something that more waiting is unlikely to settle."""
        if not (self.decision and (trouble := self.decision.trouble)):
            return False
        has_waited = not settings.push or now - trouble.since >= WAIT_FOR_OTHER_PUSHES
        is_confirmed = self.is_broken and trouble.breaks >= settings.confirm and has_waited
        return is_confirmed or self.decision.may_be_right

    @property
    def learned(self) -> Baseline | None:
        """The page's next baseline, if this version was verified."""
        return self.decision.baseline if self.decision else None

    @property
    def good_snapshot(self) -> int | None:
        return self.page.good_snapshot_id if self.page.baseline else None

    def predates(self, wrapper: Wrapper | None) -> bool:
        """Whether the page has good records, and has never given any under this wrapper."""
        own = self.page.baseline
        return bool(own and wrapper and not any(each.is_for(wrapper) for each in own.contexts))

    def state_in(self, source: SourceState) -> SourceState:
        """The source's wrappers, with this page's own past."""
        good_page = self.good_page if self.page.baseline else source.good_page
        page = self.page
        return replace(source, baseline=page.baseline, trouble=page.trouble, good_page=good_page)


@dataclass
class Batch:
    """The visits, and the source's state as their decisions have moved it on."""

    loaded: LoadedSource
    state: SourceState
    visits: list[Visit] = field(default_factory=list)
    good: Visit | None = None
    """The page that has become the source's good page."""
    shown: Visit | None = None
    """The page that `finding` is about."""
    finding: Decision | None = None
    """A repair, or the candidates for one."""
    searches: int = 0
    question: tuple[Visit, Decision] | None = None
    """A held page to ask a person about while the source is healthy, and what they are offered."""

    @property
    def mend(self) -> Decision | None:
        """The repair or the person's decision that was committed, if there is one."""
        return self.finding if self.finding and self.finding.outcome.publishes else None

    def changed_over(self) -> dict[int, int]:
        """For each fix of one page, how many pages have come to need it, this batch's included."""
        source = self.loaded.source
        counts = dict(source.crawl.changed_over) if source.crawl else {}
        for number in counts:
            counts[number] += len(self.first_read_by(number))
        return counts

    def first_read_by(self, version: int) -> list[Visit]:
        """The visits that this version publishes, of pages that it did not publish before."""
        wrapper = self.loaded.versions.get(version)
        return [
            visit
            for visit in self.visits
            if visit.decision and visit.learned and visit.decision.wrapper == wrapper
            if visit.page.published_version != version
        ]

    def learn(self, visit: Visit) -> None:
        """Take what a verified page shows into the source's profile."""
        profile, own = self.state.baseline, visit.learned
        if own and profile and not profile.edit:
            self.state = replace(self.state, baseline=widened(profile, own))
        elif own:
            first = restarted(None, own)
            self.state = replace(self.state, baseline=first, good_page=visit.snapshot.pages[0])
            self.good = visit

    def set_aside_odd_ones(self) -> list[Visit]:
        """Of a source's first pages: take back the trust in those that are unlike the rest."""
        trusted = [(visit, visit.learned) for visit in self.visits if visit.learned]
        odd = [trusted[number][0] for number in odd_ones([own for _, own in trusted])]
        for visit in odd:
            visit.decision = None
        return odd

    def hold_shared_faults(self) -> None:
        """Hold the pages that have all changed in one unlikely way, and unlearn them."""
        profile, known = self.loaded.state.baseline, []
        for visit in self.visits:
            own = visit.page.baseline
            if own and own.rows and own.wrapper.one_record and not visit.fails:
                rows, page = (visit.learned or own).rows, visit.page
                known.append((visit, KnownPage(own.rows[0], rows[0], page.reasons)))
        faults = shared_faults([page for _, page in known], profile) if profile else {}
        # The page of a repair was compared with the others then.
        held = [(known[n][0], why) for n, why in faults.items() if known[n][0] is not self.good]
        for visit, reason in held:
            visit.decision = suspect(visit.state_in(self.state), (reason,), visit.at)
        if held and not self.good:
            self.state = replace(self.state, baseline=profile)
            for visit in self.visits:
                self.learn(visit)

    def commit(self, visit: Visit, decision: Decision) -> None:
        """Move on by a repair, or by a person's decision, that was made on this page."""
        assert decision.baseline is not None
        profile = restarted(self.state.baseline, decision.baseline)
        after = advance(self.state, replace(decision, baseline=profile), visit.snapshot)
        self.state, self.finding, self.good, self.shown = after, decision, visit, visit
