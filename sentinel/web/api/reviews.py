"""The review queue, and what a person can do with a review."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Path

from sentinel.service.output.serialize import rejection_line, review_line
from sentinel.service.review.preview import on_snapshot
from sentinel.service.review.queue import load_review, with_source
from sentinel.store.queries import reviews
from sentinel.store.queries.overview.selection import Selection
from sentinel.web.api import bodies, schemas
from sentinel.web.api.cursors import USUAL_LIMIT, After, Limit, number_in, page_of
from sentinel.web.api.schemas import Collection
from sentinel.web.api.selection import Names, Tags
from sentinel.web.context import Actor, Running
from sentinel.web.rendering import Json

router = APIRouter(prefix="/reviews", tags=["reviews"])

ReviewId = Annotated[int, Path(alias="id")]


@router.get("", response_model=Collection[schemas.Review])
def list_reviews(
    daemon: Running, source: Names, tag: Tags, after: After = None, limit: Limit = USUAL_LIMIT
) -> Json:
    """The open reviews, by `id`."""
    with daemon.workspace.store.read() as db:
        stored = reviews.open_after(db, number_in(after) or 0, limit + 1, Selection(source, tag))
        found = [with_source(db, each) for each in stored]
    return page_of(found, limit, review_line, lambda review: review.stored.id)


@router.get("/{id}", response_model=schemas.Review)
async def get_review(
    daemon: Running, review_id: ReviewId, snapshot: bodies.SnapshotQuery = None
) -> Json:
    """Open or closed. With `snapshot`, the candidates' records are those of that page."""
    review = await daemon.workspace.read(load_review, review_id)
    return Json(review_line(await on_snapshot(daemon.workspace, daemon.runner, review, snapshot)))


@router.post("/{id}/approve", response_model=schemas.Approval)
async def approve_review(
    daemon: Running, actor: Actor, review_id: ReviewId, body: bodies.Approve | None = None
) -> Json:
    """Commit a candidate and publish its records, if it holds on the newest snapshot."""
    body = body or bodies.Approve()
    choice = body.wrapper.parsed() if body.wrapper else body.candidate or 1
    reviewer = daemon.reviewer(actor)
    approval = await reviewer.approve(review_id, choice, body.snapshot, incident=body.incident)
    return Json(asdict(approval.report) | {"others": [asdict(each) for each in approval.others]})


@router.post("/{id}/accept", response_model=schemas.Report)
async def accept_page(
    daemon: Running, actor: Actor, review_id: ReviewId, body: bodies.ShownSnapshot | None = None
) -> Json:
    """The page is fine: keep the wrapper, and publish and learn what it finds."""
    shown = body.snapshot if body else None
    return Json(asdict(await daemon.reviewer(actor).accept(review_id, shown)))


@router.post("/{id}/reject", response_model=schemas.Rejection)
async def reject_review(
    daemon: Running, actor: Actor, review_id: ReviewId, body: bodies.Reject | None = None
) -> Json:
    """Turn down every candidate. The last good records stay published."""
    incident = body is not None and body.incident
    return Json(rejection_line(await daemon.reviewer(actor).reject(review_id, incident=incident)))


@router.post("/{id}/reopen", response_model=schemas.Review)
async def reopen_review(daemon: Running, actor: Actor, review_id: ReviewId) -> Json:
    """Take a rejection back."""
    return Json(review_line(await daemon.reviewer(actor).reopen(review_id)))
