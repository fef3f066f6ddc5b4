"""The review queue, and a person's three answers: approve, accept and reject."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from sentinel import decide
from sentinel.model import Decision, Record, Snapshot
from sentinel.service.leases import Lease, Leases
from sentinel.service.outcomes import Report, Sighting, publish
from sentinel.service.runner import Runner
from sentinel.service.state import Known, load_known
from sentinel.service.workspace import NotFound, Refusal, Workspace, now, source_named
from sentinel.store import checks, reviews, snapshots, sources, versions
from sentinel.store.tables import ReviewStatus, StoredReview

WHY_CLOSED = {
    ReviewStatus.APPROVED: "it was approved already",
    ReviewStatus.ACCEPTED: "the page was accepted already",
    ReviewStatus.REJECTED: "it was rejected already",
    ReviewStatus.RECOVERED: "the source has recovered",
    ReviewStatus.SUPERSEDED: "the page or the source has changed since",
}


@dataclass(frozen=True)
class Review:
    source: str
    stored: StoredReview


def open_reviews(workspace: Workspace) -> list[Review]:
    with workspace.store.read() as db:
        return [Review(name, stored) for name, stored in reviews.all_open(db)]


def find_review(workspace: Workspace, review_id: int) -> Review:
    with workspace.store.read() as db:
        return _find(db, review_id)


class Reviewer:
    def __init__(self, workspace: Workspace, runner: Runner) -> None:
        self._workspace = workspace
        self._runner = runner
        self._leases = Leases(workspace)

    async def approve(self, review_id: int, number: int = 1) -> Report:
        """Commit a candidate, if it still holds on the newest snapshot."""
        async with self._leases.hold(await self._source_of(review_id)) as lease:
            review = (await self._workspace.read(_find_open, review_id)).stored
            if not 1 <= number <= len(review.candidates):
                count = len(review.candidates)
                way_out = f"Choose from 1 to {count}." if count else _without_candidates(review_id)
                raise NotFound(f"review {review_id} has no candidate {number}. {way_out}")
            candidate = review.candidates[number - 1]
            assert lease.source.snapshot_id is not None, "candidates come from a snapshot"
            known, snapshot, seen = await self._workspace.read(
                _load, lease, lease.source.snapshot_id
            )
            decision = await self._runner.run(decide.approve, known.state, candidate, snapshot)
            _require_records(decision, f"candidate {number} does not hold on the newest page")
            reasons = (f"Candidate {number} of review {review_id} was approved.", *review.reasons)
            decision = replace(decision, reasons=reasons, confidence=candidate.confidence)
            return await lease.commit(
                lambda db: publish(db, known, decision, seen, now(), ReviewStatus.APPROVED)
            )

    async def accept(self, review_id: int) -> Report:
        """The page is fine: what the current wrapper finds on it is published and learned."""
        async with self._leases.hold(await self._source_of(review_id)) as lease:
            review = (await self._workspace.read(_find_open, review_id)).stored
            if review.snapshot_id is None:
                raise Refusal(f"review {review_id} has no page to accept: none could be fetched.")
            known, snapshot, seen = await self._workspace.read(_load, lease, review.snapshot_id)
            if known.state.wrapper is None:
                raise Refusal("the source has no wrapper yet. Approve a candidate instead.")
            wrapper = known.state.wrapper
            decision = await self._runner.run(decide.adopt, known.state, wrapper, snapshot)
            _require_records(decision, "the current wrapper finds nothing to publish on this page")
            decision = replace(decision, reasons=(f"The page of review {review_id} was accepted.",))
            return await lease.commit(
                lambda db: publish(db, known, decision, seen, now(), ReviewStatus.ACCEPTED)
            )

    async def reject(self, review_id: int) -> Review:
        """None of the candidates is offered or committed again. The source stays unhealthy."""
        async with self._leases.hold(await self._source_of(review_id)) as lease:

            def store(db: Connection) -> Review:
                offered = (c.wrapper for c in _find_open(db, review_id).stored.candidates)
                sources.update(db, lease.source.id, rejected=(*lease.source.rejected, *offered))
                reviews.close(db, review_id, ReviewStatus.REJECTED, now())
                return _find(db, review_id)

            return await lease.commit(store)

    async def as_it_stands(self, review: Review) -> tuple[Record, ...]:
        """What the current wrapper finds on the review's page: what `accept` would publish."""
        snapshot_id, settings = review.stored.snapshot_id, self._workspace.config.sources
        if snapshot_id is None or review.source not in settings:
            return ()
        source = await self._workspace.read(source_named, review.source)
        wrapper = await self._workspace.read(versions.wrapper, source.id, source.wrapper_version)
        if wrapper is None:
            return ()
        snapshot = await self._workspace.read(snapshots.load, snapshot_id)
        policy = settings[review.source].policy
        records, _ = await self._runner.run(decide.replay, wrapper, None, snapshot, policy)
        return records

    async def _source_of(self, review_id: int) -> str:
        return (await self._workspace.read(_find_open, review_id)).source


def _find(db: Connection, review_id: int) -> Review:
    review = reviews.find(db, review_id)
    if review is None:
        raise NotFound(f"there is no review {review_id}. `sentinel review list` shows the queue.")
    return Review(sources.name_of(db, review.source_id), review)


def _find_open(db: Connection, review_id: int) -> Review:
    review = _find(db, review_id)
    if review.stored.status is ReviewStatus.OPEN:
        return review
    latest = reviews.find(db, source_named(db, review.source).review_id)
    is_open = latest and latest.status is ReviewStatus.OPEN
    way_out = f" See review {latest.id}." if latest and is_open else ""
    raise Refusal(f"review {review_id} is closed: {WHY_CLOSED[review.stored.status]}.{way_out}")


def _load(db: Connection, lease: Lease, snapshot_id: int) -> tuple[Known, Snapshot, Sighting]:
    fetched_at = checks.last_of_snapshot(db, lease.source.id, snapshot_id).fetched_at
    assert fetched_at is not None
    known = load_known(db, lease.source, lease.settings)
    return known, snapshots.load(db, snapshot_id), Sighting(snapshot_id, fetched_at)


def _require_records(decision: Decision, problem: str) -> None:
    if not decision.outcome.publishes:
        raise Refusal(f"{problem}, so nothing was changed. {' '.join(decision.reasons)}")


def _without_candidates(review_id: int) -> str:
    return f"Edit the selectors or, if the page is fine, run `sentinel review accept {review_id}`."
