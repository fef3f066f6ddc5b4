"""Sets a check that found a break beside what a person was asked, or has answered."""

from contextlib import suppress
from dataclasses import replace

from sentinel.decide import seen, share_fix
from sentinel.model import Decision, Outcome, Snapshot, SourceState
from sentinel.service.check.judge import Judge
from sentinel.service.leases import Lease
from sentinel.service.workspace import now
from sentinel.store.queries import baselines, reviews, snapshots, sources
from sentinel.store.schema import ReviewStatus, StoredReview
from sentinel.workers.runner import OverLimit


async def follow_up(
    judge: Judge, lease: Lease, state: SourceState, snapshot: Snapshot, decision: Decision
) -> Decision:
    """The decision on the page of a source with one `url`. A healthy one costs nothing here."""
    if decision.outcome in (Outcome.SUSPECT, Outcome.REVIEW):
        decision = await _with_offered_fix(judge, lease, state, snapshot) or decision
    if decision.outcome is not Outcome.REVIEW:
        return decision
    review = await lease.workspace.read(reviews.find, lease.source.review_id)
    return await beside_review(judge, lease, state, snapshot, decision, review)


async def beside_review(
    judge: Judge,
    lease: Lease,
    state: SourceState,
    snapshot: Snapshot,
    decision: Decision,
    review: StoredReview | None,
) -> Decision:
    """The decision, marked if the source's review has asked the same already."""
    if review and (number := review.first_snapshot_id or review.snapshot_id):
        first = await lease.workspace.read(snapshots.load, number)
        is_open = review.status is ReviewStatus.OPEN
        job = seen.for_open_review if is_open else seen.for_rejected_review
        with suppress(OverLimit):
            return await judge.repair(job, state, decision, review.candidates, first, snapshot)
    return decision


async def _with_offered_fix(
    judge: Judge, lease: Lease, state: SourceState, snapshot: Snapshot
) -> Decision | None:
    """The fix that was approved for the source's incident before it broke, if that holds here."""
    source, offer, read = lease.source, lease.source.offered_fix, lease.workspace.read
    if offer is None or offer.replaces != source.wrapper_version or offer.until < now():
        return None
    origin = await read(sources.find, offer.origin)
    if origin is None or origin.wrapper_version != offer.origin_version:
        return None
    state = replace(state, good_page=await read(baselines.good_page, source.id))
    with suppress(OverLimit):
        fixed = await judge.repair(
            share_fix, state, offer.broken, offer.fix, snapshot, offer.repriced
        )
        if fixed.outcome.publishes and len(fixed.records) <= lease.settings.max_records:
            why = applied_fix(offer.review_id, offer.origin)
            return replace(fixed, reasons=(why, f"{offer.actor} approved it.", *fixed.reasons))
    return None


def applied_fix(review_id: int, origin: str) -> str:
    return f'The fix of review {review_id} ("{origin}") was applied.'
