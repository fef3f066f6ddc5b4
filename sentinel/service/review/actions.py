"""What a person can do: approve a candidate, accept the page, reject, or give other selectors."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from sentinel import decide
from sentinel.errors import SentinelError
from sentinel.model import Candidate, Decision, Outcome, Record, Snapshot, Wrapper
from sentinel.service.check.load_state import LoadedSource, load_source
from sentinel.service.check.save_outcome import ManualAction, Report, StoredFetch, publish
from sentinel.service.check.size_limits import enforce_max_records
from sentinel.service.leases import Lease, Leases
from sentinel.service.review.many_pages import newest_version, publish_page
from sentinel.service.review.preview import snapshot_of
from sentinel.service.review.queue import Review, load_open_review, load_review, rest_of_incident
from sentinel.service.workspace import NotFound, Refusal, Workspace, now
from sentinel.store.queries import actions, check_log, reviews, snapshots, sources
from sentinel.store.queries.reviews import Waiting
from sentinel.store.schema import ActionKind, Author, ReviewStatus, StoredReview
from sentinel.workers.runner import OverLimit, Runner


@dataclass(frozen=True)
class Approval:
    report: Report
    others: tuple[Report, ...] = ()
    """Of the rest of the incident, if it was asked for: `repaired`, or still in `review`."""


@dataclass(frozen=True)
class _Case:
    """A source under its lease, and the snapshot that a person publishes from."""

    lease: Lease
    loaded: LoadedSource
    snapshot: Snapshot
    fetch: StoredFetch


class Reviewer:
    """Carries out one person's decisions. `shown` is always the snapshot that they looked at."""

    def __init__(self, workspace: Workspace, runner: Runner, actor: str) -> None:
        self._workspace = workspace
        self._runner = runner
        self._actor = actor
        self._leases = Leases(workspace)

    async def approve(
        self,
        review_id: int,
        choice: int | Wrapper = 1,
        shown: int | None = None,
        *,
        incident: bool = False,
    ) -> Approval:
        """Commit a candidate, or a wrapper of the person's own, if it holds on the newest page."""
        async with self._leases.hold(await self._source_of(review_id)) as lease:
            review = await self._workspace.read(load_open_review, review_id)
            stored = review.stored
            offered = _candidate(stored, choice) if isinstance(choice, int) else choice
            case = await self._workspace.read(_load, lease, shown=shown or stored.snapshot_id)
            if isinstance(offered, Wrapper):
                what, author = "the wrapper", Author.EDIT
                why = f"The selectors were chosen in review {review_id}."
                decision = await self._commit(case, offered, shown or stored.snapshot_id)
            else:
                what, author = f"candidate {choice}", Author.REVIEW
                why = f"Candidate {choice} of review {review_id} was approved."
                decision = await self._try_candidate(case, offered, shown)
            _require_records(decision, f"{what} does not hold on the newest page")
            decision = replace(decision, reasons=(why, *stored.reasons))
            report = await self._publish(case, decision, ReviewStatus.APPROVED, author)
        baseline, fix = case.loaded.state.baseline, decision.wrapper
        if not (incident and baseline and fix):
            return Approval(report)
        rest = await self._workspace.read(rest_of_incident, review)
        others = [await self._carry_over(other, review, baseline.wrapper, fix) for other in rest]
        return Approval(report, tuple(filter(None, others)))

    async def accept(self, review_id: int, shown: int | None = None) -> Report:
        """The page is fine: what the current wrapper finds on it is published and learned."""
        async with self._leases.hold(await self._source_of(review_id)) as lease:
            review = (await self._workspace.read(load_open_review, review_id)).stored
            if review.snapshot_id is None:
                raise Refusal(f"review {review_id} has no page to accept: none could be fetched.")
            case = await self._workspace.read(_load, lease, review.snapshot_id, shown)
            if case.loaded.state.wrapper is None:
                raise Refusal("the source has no wrapper yet. Approve a candidate instead.")
            decision = await self._commit(case, case.loaded.state.wrapper, shown)
            _require_records(decision, "the current wrapper finds nothing to publish on this page")
            decision = replace(decision, reasons=(f"The page of review {review_id} was accepted.",))
            return await self._publish(case, decision, ReviewStatus.ACCEPTED)

    async def reject(self, review_id: int) -> Review:
        """None of the candidates is offered or committed again. The source stays unhealthy."""
        async with self._leases.hold(await self._source_of(review_id)) as lease:

            def store(db: Connection) -> Review:
                offered = load_open_review(db, review_id).stored.candidates
                sources.reject(db, lease.source, [candidate.wrapper for candidate in offered])
                reviews.close(db, review_id, ReviewStatus.REJECTED, now())
                actions.add(db, lease.source.id, ActionKind.REJECTED, self._actor, now(), review_id)
                return load_review(db, review_id)

            return await lease.commit(store)

    async def edit(
        self, name: str, wrapper: Wrapper, shown: int | None = None, replaces: int | None = None
    ) -> Report:
        """Make `wrapper` the source's next version, with a review or without one."""
        self._workspace.settings_of(name)
        async with self._leases.hold(name) as lease:
            current = lease.source.wrapper_version
            if replaces not in (None, current):
                raise Refusal(f"version {replaces} is no longer the current one. Look again.")
            case = await self._workspace.read(_load, lease, shown=shown)
            if wrapper == case.loaded.state.wrapper and not lease.source.trouble:
                raise Refusal("these are the current selectors. There is nothing to change.")
            decision = await self._commit(case, wrapper, shown)
            _require_records(decision, "the wrapper does not hold on the newest page")
            decision = replace(decision, reasons=("The selectors were edited.",))
            return await self._publish(case, decision, ReviewStatus.SUPERSEDED, Author.EDIT)

    async def _try_candidate(self, case: _Case, offered: Candidate, shown: int | None) -> Decision:
        wrapper = offered.wrapper.with_rules_of(case.loaded.state.wrapper)
        # Later checks refresh a candidate's records, so a snapshot tells better what was seen.
        decision = await self._commit(case, wrapper, shown, None if shown else offered.records)
        return replace(decision, confidence=offered.confidence)

    async def _commit(
        self,
        case: _Case,
        wrapper: Wrapper,
        shown: int | None,
        records: tuple[Record, ...] | None = None,
    ) -> Decision:
        """The decision on `wrapper`, given the snapshot or the records that the person saw."""
        if missing := [name for name in case.loaded.state.policy.key if name not in wrapper.fields]:
            raise Refusal(f"the wrapper lacks `{missing[0]}`, which the source's `key` names.")
        state = case.loaded.state
        if shown not in (None, case.fetch.snapshot_id):
            shown = await self._workspace.read(snapshot_of, case.lease.source, shown)
            viewed = await self._workspace.read(snapshots.load, shown)
            records, _ = await self._runner.run(decide.replay, wrapper, None, viewed, state.policy)
        return await self._runner.run(decide.commit, state, wrapper, case.snapshot, records)

    async def _carry_over(
        self, other: Waiting, approved: Review, broken: Wrapper, fix: Wrapper
    ) -> Report | None:
        """Apply a fix to another source of the incident. None if its review has closed."""
        reasons: tuple[str, ...]
        try:
            async with self._leases.hold(other.source) as lease:
                if lease.source.review_id is None:
                    return None
                await self._workspace.read(load_open_review, lease.source.review_id)
                case = await self._workspace.read(_load, lease)
                decision = await self._runner.run(
                    decide.share_fix, case.loaded.state, broken, fix, case.snapshot
                )
                if decision.outcome.publishes:
                    why = (
                        f'The fix of review {approved.stored.id} ("{approved.source}") was applied.'
                    )
                    decision = replace(decision, reasons=(why, *decision.reasons))
                    return await self._publish(case, decision, ReviewStatus.APPROVED)
                reasons = decision.reasons
        except SentinelError as error:
            # One source's trouble never stops the rest.
            reasons = (str(error),)
        source = await self._workspace.read(sources.find, other.source)
        assert source is not None, "a source is never deleted"
        version, count = source.wrapper_version, source.record_count
        return Report(other.source, Outcome.REVIEW, version, reasons, count, source.review_id)

    async def _publish(
        self, case: _Case, decision: Decision, status: ReviewStatus, author: Author = Author.REVIEW
    ) -> Report:
        try:
            enforce_max_records(len(decision.records), case.lease.settings.max_records)
        except OverLimit as error:
            raise Refusal(str(error)) from None
        action, settings = ManualAction(self._actor, status, author), case.lease.settings
        source, kind = case.lease.source, ActionKind.EDITED
        if status is not ReviewStatus.SUPERSEDED:
            kind = ActionKind(status)

        def store(db: Connection) -> Report:
            published = (case.loaded, decision, case.snapshot, case.fetch)
            if settings.has_many_pages:
                report = publish_page(db, settings, *published, action)
            else:
                report = publish(db, *published, now(), action)
            version = report.wrapper_version
            actions.add(db, source.id, kind, self._actor, now(), source.review_id, version)
            return report

        return await case.lease.commit(store)

    async def _source_of(self, review_id: int) -> str:
        return (await self._workspace.read(load_open_review, review_id)).source


def _load(
    db: Connection, lease: Lease, snapshot_id: int | None = None, shown: int | None = None
) -> _Case:
    """Of many pages, the one that was `shown` counts, in its newest version."""
    if lease.settings.has_many_pages:
        fetch = newest_version(
            db, lease.source, snapshot_of(db, lease.source, shown or snapshot_id)
        )
    else:
        snapshot_id = snapshot_of(db, lease.source, snapshot_id)
        fetched_at = check_log.last_of_snapshot(db, lease.source.id, snapshot_id).fetched_at
        assert fetched_at is not None
        fetch = StoredFetch(snapshot_id, fetched_at)
    loaded = load_source(db, lease.source, lease.settings)
    return _Case(lease, loaded, snapshots.load(db, fetch.snapshot_id), fetch)


def _candidate(review: StoredReview, number: int) -> Candidate:
    count = len(review.candidates)
    if 1 <= number <= count:
        return review.candidates[number - 1]
    way_out = (
        f"Choose from 1 to {count}."
        if count
        else f"Edit the selectors, or accept the page: `sentinel review accept {review.id}`."
    )
    raise NotFound(f"review {review.id} has no candidate {number}. {way_out}")


def _require_records(decision: Decision, problem: str) -> None:
    if not decision.outcome.publishes:
        raise Refusal(f"{problem}, so nothing was changed. {' '.join(decision.reasons)}")
