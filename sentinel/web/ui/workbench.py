"""The review screen. With no review, the same screen edits a source's selectors."""

import tomllib
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import Connection

from sentinel.config.toml.writer import wrapper_from_toml
from sentinel.errors import SentinelError, WrapperError
from sentinel.model import Outcome, Wrapper
from sentinel.service.review.queue import Review, count_incidents, load_review, newest_snapshot
from sentinel.service.workspace import source_named
from sentinel.store.queries import check_log, snapshots
from sentinel.store.queries.incidents import members_beside
from sentinel.store.queries.overview import statuses
from sentinel.store.queries.overview.statuses import Status
from sentinel.store.schema import ReviewStatus
from sentinel.web.api.bodies import OnSnapshot, Pointers, SnapshotQuery, refuse_broken_text
from sentinel.web.api.wrappers import wrapper_in_query
from sentinel.web.context import Running
from sentinel.web.rendering import render
from sentinel.web.ui.options import load_view, options_on

router = APIRouter()

NewsKind = Literal["closed", "version", "pruned", "newer", "outage"]


class TypedWrapper(OnSnapshot):
    toml: str


@dataclass(frozen=True)
class News:
    """What has happened to a source since the screen was drawn, which it never redraws itself."""

    kind: NewsKind | None
    status: Status
    review: Review | None
    newest: int | None


@router.get("/reviews/{review_id}")
async def review_page(
    request: Request, daemon: Running, review_id: int, snapshot: SnapshotQuery = None
) -> Response:
    read = daemon.workspace.read
    review, waiting = await read(load_review, review_id), await read(count_incidents)
    stored, name = review.stored, review.source
    if stored.status is not ReviewStatus.OPEN:
        status = await read(statuses.of_source, stored.source_id)
        return render(request, "closed.html", review=review, status=status, waiting=waiting)
    if snapshot is None or not await read(snapshots.belongs_to, snapshot, stored.source_id):
        snapshot = stored.snapshot_id
    if snapshot is None:
        view, options = await load_view(daemon, name, None), []
    else:
        tried = await options_on(daemon, name, snapshot)
        options = await tried.with_shared_fix(await tried.offered("candidate", stored.candidates))
        options += [each for each in await tried.as_it_stands() if each.count or not options]
        view, options = tried.view, await tried.on_other_pages(options)
    return render(
        request,
        "workbench.html",
        review=review,
        others=await read(members_beside, stored.source_id),
        waiting=waiting,
        view=view,
        options=options,
        snapshot=snapshot,
        news=await read(_news, name, snapshot, review_id),
    )


@router.get("/sources/{name}/edit")
async def edit_page(request: Request, daemon: Running, name: str) -> Response:
    tried = await options_on(daemon, name, None)
    snapshot = tried.previewer.snapshot_id
    return render(
        request,
        "workbench.html",
        review=None,
        others=(),
        waiting=await daemon.workspace.read(count_incidents),
        view=tried.view,
        options=await tried.on_other_pages(await tried.as_it_stands()),
        snapshot=snapshot,
        news=await daemon.workspace.read(_news, name, snapshot, None),
    )


@router.get("/sources/{name}/edit/news")
async def news_since(
    request: Request,
    daemon: Running,
    name: str,
    snapshot: SnapshotQuery = None,
    review: int | None = None,
    version: int | None = None,
    refused: bool = False,
) -> Response:
    news = await daemon.workspace.read(_news, name, snapshot, review, version, refused)
    return render(request, "news.html", news=news)


@router.get("/sources/{name}/edit/rows")
async def further_rows(
    request: Request,
    daemon: Running,
    name: str,
    wrapper: str,
    start: Annotated[int, Query(ge=1)],
    snapshot: SnapshotQuery = None,
) -> Response:
    tried = await options_on(daemon, name, snapshot)
    records, _ = await tried.previewer.rehearse(await wrapper_in_query(daemon, wrapper))
    found = await tried.compared(records, start)
    return render(request, "further_rows.html", found=found)


@router.post("/sources/{name}/edit/typed")
async def typed_option(
    request: Request, daemon: Running, name: str, body: TypedWrapper
) -> Response:
    tried = await options_on(daemon, name, body.snapshot)
    options = await tried.on_other_pages([await tried.judged("edited", _wrapper_in(body.toml))])
    return render(request, "options.html", view=tried.view, options=options)


@router.post("/sources/{name}/edit/pointed")
async def pointed_options(request: Request, daemon: Running, name: str, body: Pointers) -> Response:
    tried = await options_on(daemon, name, body.snapshot)
    base = body.wrapper.parsed() if body.wrapper else None
    if not (found := await tried.previewer.point_at(body.pointers, base)):
        raise SentinelError("no wrapper was found for that. Try another value, or edit selectors.")
    options = await tried.on_other_pages(await tried.offered("pointed", found))
    return render(request, "options.html", view=tried.view, options=options)


def _news(
    db: Connection,
    name: str,
    shown: int | None,
    review_id: int | None,
    version: int | None = None,
    refused: bool = False,
) -> News:
    source = source_named(db, name)
    review = load_review(db, review_id) if review_id else None
    is_kept = shown is None or snapshots.belongs_to(db, shown, source.id)
    newest = (
        review.newest_snapshot
        if review
        else newest_snapshot(db, source, shown if is_kept else None)
    )
    # Most pages differ in some byte at each check. That is news only if it stands in the way.
    stands_in_way = refused or (review is not None and newest != review.stored.snapshot_id)
    last = next(iter(check_log.newest_first(db, source.id, 1)), None)
    has_no_page = last and last.snapshot_id is None and source.crawl is None
    kinds: dict[NewsKind, object] = {
        "closed": review and review.stored.status is not ReviewStatus.OPEN,
        "version": version not in (None, source.wrapper_version),
        "pruned": not is_kept,
        "newer": shown and newest not in (None, shown) and stands_in_way,
        "outage": shown and has_no_page and source.outcome in (Outcome.UNAVAILABLE, Outcome.REVIEW),
    }
    kind = next((kind for kind, holds in kinds.items() if holds), None)
    return News(kind, statuses.of_source(db, source.id), review, newest)


def _wrapper_in(text: str) -> Wrapper:
    """Takes what `wrapper_toml` writes."""
    try:
        data = tomllib.loads(text)
        refuse_broken_text(data)
    except (ValueError, RecursionError) as error:
        raise WrapperError(f"this is not valid TOML: {error}.") from error
    return wrapper_from_toml(data)
