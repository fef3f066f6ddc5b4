"""What a person can do: approve a candidate, accept the page, reject, or give other selectors."""

from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from sentinel import decide
from sentinel.errors import SentinelError
from sentinel.model import Candidate, Decision, Wrapper
from sentinel.service.check.save_outcome import Report
from sentinel.service.leases import Lease, Leases
from sentinel.service.review.case import Case, load_case
from sentinel.service.review.incident import LONGEST_INCIDENT, share_with
from sentinel.service.review.queue import Review, load_open_review, load_review
from sentinel.service.workspace import NotFound, Refusal, Workspace, now
from sentinel.store.queries import actions, reviews, sources
from sentinel.store.queries.incidents import members_beside
from sentinel.store.schema import ActionKind, Author, OfferedFix, ReviewStatus, StoredReview
from sentinel.workers.runner import Runner


@dataclass(frozen=True)
class Approval:
    report: Report
    others: tuple[Report, ...] = ()
    """Of the rest of the incident, if it was asked for: `repaired`, or as it is and why."""


@dataclass(frozen=True)
class Rejection:
    review: Review
    others: tuple[Review, ...] = ()
    """Those of the rest of the incident, if it was asked for: rejected, or still open."""


class Reviewer:
    """Carries out one person's decisions. `shown` is always the snapshot that they looked at.

    Without it, an answer is taken to have seen the page that its review opened on.
    """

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
        read = self._workspace.read
        async with self._leases.hold(await self._source_of(review_id)) as lease:
            stored = (await read(load_open_review, review_id)).stored
            offered = _candidate(stored, choice) if isinstance(choice, int) else choice
            case = await self._case_of(lease, stored, shown)
            if isinstance(offered, Wrapper):
                author, why = Author.EDIT, f"The selectors were chosen in review {review_id}."
                decision = await self._commit(case, offered, "the wrapper")
            else:
                author, why = (
                    Author.REVIEW,
                    f"Candidate {choice} of review {review_id} was approved.",
                )
                wrapper = offered.wrapper.with_rules_of(case.loaded.state.wrapper)
                decision = await self._commit(case, wrapper, f"candidate {choice}")
                decision = replace(decision, confidence=offered.confidence)
            decision = replace(decision, reasons=(why, *stored.reasons))
            # Now, while the source still has the wrapper that the others have.
            members = await read(members_beside, lease.source.id) if incident else []
            report = await case.publish(decision, self._actor, ActionKind.APPROVED, author)
        baseline, fix = case.loaded.state.baseline, decision.wrapper
        if not (members and baseline and fix and decision.baseline):
            return Approval(report)
        origin = (report.source, report.wrapper_version, review_id, self._actor)
        repriced = decide.repriced_fields(baseline, decision.baseline)
        broken = (baseline.edit and case.loaded.state.wrapper) or baseline.wrapper
        offer = OfferedFix(*origin, broken, fix, None, now() + LONGEST_INCIDENT, repriced)
        return Approval(report, await share_with(self._workspace, self._runner, members, offer))

    async def accept(self, review_id: int, shown: int | None = None) -> Report:
        """The page is fine: what the current wrapper finds on it is published and learned."""
        async with self._leases.hold(await self._source_of(review_id)) as lease:
            stored = (await self._workspace.read(load_open_review, review_id)).stored
            case = await self._case_of(lease, stored, shown)
            if case.loaded.state.wrapper is None:
                raise Refusal("the source has no wrapper yet. Approve a candidate instead.")
            empty = "the current wrapper finds nothing to publish on this page"
            wrapper = case.loaded.state.wrapper
            decision = await self._commit(case, wrapper, "the current wrapper", empty)
            why = f"The page of review {review_id} was accepted."
            return await case.publish(
                replace(decision, reasons=(why,)), self._actor, ActionKind.ACCEPTED
            )

    async def reject(self, review_id: int, *, incident: bool = False) -> Rejection:
        """None of the candidates is offered or committed again. The source stays unhealthy."""
        async with self._leases.hold(await self._source_of(review_id)) as lease:
            review = await lease.commit(self._store_rejection, lease, review_id, None)
        members = await self._workspace.read(members_beside, lease.source.id) if incident else []
        others = []
        for member in members:
            if member.review:
                # One source's trouble never stops the rest.
                with suppress(SentinelError):
                    async with self._leases.hold(member.source) as other:
                        await other.commit(
                            self._store_rejection, other, member.review, review.stored
                        )
                others.append(await self._workspace.read(load_review, member.review))
        return Rejection(review, tuple(others))

    async def reopen(self, review_id: int) -> Review:
        """Take a rejection back, while the source is still in the same trouble."""
        name = (await self._workspace.read(load_review, review_id)).source
        self._workspace.settings_of(name)
        async with self._leases.hold(name) as lease:
            source = lease.source

            def store(db: Connection) -> Review:
                review = load_review(db, review_id)
                if not review.can_reopen:
                    raise Refusal(
                        f"review {review_id} cannot be reopened: only the rejected review of a "
                        "source's present trouble can."
                    )
                offered = [each.wrapper for each in review.stored.candidates]
                sources.unreject(db, source, offered)
                reviews.reopen(db, review.stored, now())
                sources.reschedule(db, source.id, now())
                actions.add(db, source.id, ActionKind.REOPENED, self._actor, now(), review_id)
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
            case = await self._workspace.read(load_case, lease, shown)
            if wrapper == case.loaded.state.wrapper and not lease.source.trouble:
                raise Refusal("these are the current selectors. There is nothing to change.")
            decision = await self._commit(case, wrapper, "the wrapper")
            decision = replace(decision, reasons=("The selectors were edited.", *decision.reasons))
            return await case.publish(decision, self._actor, ActionKind.EDITED, Author.EDIT)

    async def _case_of(self, lease: Lease, review: StoredReview, shown: int | None) -> Case:
        seen = shown or review.first_snapshot_id or review.snapshot_id
        if seen is None:
            raise Refusal(f"review {review.id} has no page to accept: none could be fetched.")
        return await self._workspace.read(load_case, lease, seen)

    async def _commit(
        self, case: Case, wrapper: Wrapper, what: str, if_empty: str | None = None
    ) -> Decision:
        """The decision to publish what `wrapper` gives. Raises if that must not be."""
        state = case.loaded.state
        for name, setting in state.policy.lacked_by(wrapper).items():
            raise Refusal(f"the wrapper lacks `{name}`, which the source's `{setting}` names.")
        decision = await self._runner.run(decide.commit, state, wrapper, case.snapshot, case.seen)
        if decision.outcome.publishes:
            return decision
        problem, reasons = f"{what} does not hold on the newest page", decision.reasons
        if decide.PAGE_CHANGED in reasons:
            reasons += (
                f"Look at the newest page, snapshot {case.fetch.snapshot_id}, and answer on that.",
            )
        elif decision.records:
            problem = f"{what} finds records, but they cannot be published as the source is set up"
        else:
            problem = if_empty or problem
        raise Refusal(f"{problem}, so nothing was changed. {' '.join(reasons)}")

    def _store_rejection(
        self, db: Connection, lease: Lease, review_id: int, like: StoredReview | None
    ) -> Review:
        """`like` is the review that the person saw, if it was another. Only that is turned down."""
        review = load_open_review(db, review_id).stored
        offered = [each.wrapper for each in review.candidates]
        if like:
            seen = [each.wrapper for each in like.candidates]
            if not (offered[0] in seen if offered else review.cause == like.cause):
                raise Refusal(f"review {review_id} asks something else.")
            offered = [each for each in offered if each in seen]
        sources.reject(db, lease.source, offered)
        reviews.close(db, review_id, ReviewStatus.REJECTED, now())
        actions.add(db, lease.source.id, ActionKind.REJECTED, self._actor, now(), review_id)
        return load_review(db, review_id)

    async def _source_of(self, review_id: int) -> str:
        return (await self._workspace.read(load_open_review, review_id)).source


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
