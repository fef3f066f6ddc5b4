"""The review screen. With no review, the same screen edits a source's selectors."""

import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from sentinel.config.toml.writer import wrapper_from_toml
from sentinel.errors import SentinelError, WrapperError
from sentinel.model import Candidate, Health, Record, Wrapper
from sentinel.service.output.published import Published, load_published
from sentinel.service.review.incident import LONGEST_INCIDENT
from sentinel.service.review.preview import load_previewer, snapshot_of
from sentinel.service.review.queue import WHY_CLOSED, count_incidents, load_review
from sentinel.service.review.sample_pages import SamplePage, page_of_snapshot, sample_pages
from sentinel.service.workspace import source_named
from sentinel.store.queries import wrapper_versions
from sentinel.store.queries.baselines import good_snapshot
from sentinel.store.queries.incidents import members_beside
from sentinel.store.schema import ReviewStatus, StoredPage
from sentinel.web.api.bodies import OnSnapshot, Pointers, refuse_broken_text
from sentinel.web.context import Daemon, Running
from sentinel.web.rendering import render
from sentinel.web.ui.comparison import RecordComparison, compare, wrapper_diff

router = APIRouter()

Kind = Literal["candidate", "current", "pointed", "edited", "shared"]


class TypedWrapper(OnSnapshot):
    toml: str


@dataclass(frozen=True)
class Option:
    """One wrapper that a person may choose."""

    kind: Kind
    number: int
    wrapper: Wrapper
    count: int
    comparison: RecordComparison
    diff: list[tuple[str, str]]
    reasons: Sequence[str]
    confidence: float | None = None
    health: Health | None = None
    origin: str = ""
    """The source whose fix this is."""
    elsewhere: Sequence[tuple[StoredPage, RecordComparison]] = ()
    """What it gives on other pages of a source that has many."""


@dataclass(frozen=True)
class SourceView:
    """A source's last good records and its wrapper, which each option is compared with.

    Of a source with many pages, `good` has the records and the address of the page that is shown.
    """

    good: Published
    wrapper: Wrapper | None
    key: tuple[str, ...]
    good_snapshot: int | None
    good_wrapper: Wrapper | None
    other_pages: Sequence[SamplePage] = ()

    def option(
        self, kind: Kind, number: int, wrapper: Wrapper, records: Sequence[Record], **more: Any
    ) -> Option:
        comparison = compare(self.good.records, records, self.key)
        diff = wrapper_diff(self.wrapper, wrapper)
        return Option(kind, number, wrapper, len(records), comparison, diff, **more)

    def offers(self, kind: Kind, candidates: Sequence[Candidate]) -> list[Option]:
        return [
            self.option(kind, n, c.wrapper, c.records, reasons=c.reasons, confidence=c.confidence)
            for n, c in enumerate(candidates, 1)
        ]


@router.get("/reviews/{review_id}")
async def review_page(request: Request, daemon: Running, review_id: int) -> Response:
    review = await daemon.workspace.read(load_review, review_id)
    others = await daemon.workspace.read(members_beside, review.stored.source_id)
    waiting = await daemon.workspace.read(count_incidents)
    stored = review.stored
    view = await run_in_threadpool(_load_view, daemon, review.source, stored.snapshot_id)
    if stored.status is not ReviewStatus.OPEN:
        why = WHY_CLOSED[stored.status]
        return render(
            request,
            "closed.html",
            review=review,
            why=why,
            status=view.good.status,
            waiting=waiting,
        )
    options = await run_in_threadpool(view.offers, "candidate", stored.candidates)
    if stored.snapshot_id is not None:
        options = await _with_shared_fix(daemon, view, stored.snapshot_id, options)
        current = await _as_it_stands(daemon, view, stored.snapshot_id)
        options += [option for option in current if option.count or not options]
    return render(
        request,
        "workbench.html",
        review=review,
        others=others,
        waiting=waiting,
        view=view,
        options=await _on_other_pages(daemon, view, options),
        snapshot=stored.snapshot_id,
    )


@router.get("/sources/{name}/edit")
async def edit_page(request: Request, daemon: Running, name: str) -> Response:
    daemon.workspace.settings_of(name)
    snapshot = await daemon.workspace.read(lambda db: snapshot_of(db, source_named(db, name), None))
    view = await run_in_threadpool(_load_view, daemon, name, snapshot)
    options = await _as_it_stands(daemon, view, snapshot)
    return render(
        request,
        "workbench.html",
        review=None,
        others=(),
        waiting=await daemon.workspace.read(count_incidents),
        view=view,
        options=await _on_other_pages(daemon, view, options),
        snapshot=snapshot,
    )


@router.post("/sources/{name}/edit/typed")
async def typed_option(
    request: Request, daemon: Running, name: str, body: TypedWrapper
) -> Response:
    view = await run_in_threadpool(_load_view, daemon, name, body.snapshot)
    option = await _tried(daemon, view, "edited", _wrapper_in(body.toml), body.snapshot)
    options = await _on_other_pages(daemon, view, [option])
    return render(request, "options.html", view=view, options=options)


@router.post("/sources/{name}/edit/pointed")
async def pointed_options(request: Request, daemon: Running, name: str, body: Pointers) -> Response:
    view = await run_in_threadpool(_load_view, daemon, name, body.snapshot)
    previewer = await load_previewer(daemon.workspace, daemon.runner, name, body.snapshot)
    if not (found := await previewer.point_at(body.pointers)):
        raise SentinelError("no wrapper was found for that. Try another value, or edit selectors.")
    options = await run_in_threadpool(view.offers, "pointed", found)
    options = await _on_other_pages(daemon, view, options)
    return render(request, "options.html", view=view, options=options)


def _load_view(daemon: Daemon, name: str, snapshot: int | None) -> SourceView:
    settings = daemon.workspace.config.sources.get(name)
    key = settings.policy.key if settings else ()
    with daemon.workspace.store.read() as db:
        source = source_named(db, name)
        version = partial(wrapper_versions.wrapper, db, source.id)
        wrapper = version(source.wrapper_version)
        good = load_published(db, source, limit=0 if source.crawl else None)
        page = snapshot and page_of_snapshot(db, source, snapshot_of(db, source, snapshot))
        if not page:
            before = good_snapshot(db, source.id)
            return SourceView(good, wrapper, key, before, version(source.published_version))
        shown, *others = sample_pages(db, page)
        status = replace(good.status, url=page.url, fetched_at=page.published_at)
        good = replace(good, status=status, records=shown.records)
        good_wrapper = version(page.published_version)
        return SourceView(good, wrapper, key, page.good_snapshot_id, good_wrapper, others)


async def _on_other_pages(daemon: Daemon, view: SourceView, options: list[Option]) -> list[Option]:
    """The options, each tried on the view's other pages too."""
    name = view.good.status.source
    for page in view.other_pages:
        # A page that cannot be read, or was replaced meanwhile, must not keep the review shut.
        with suppress(SentinelError):
            stored, tried = page.stored, []
            previewer = await load_previewer(
                daemon.workspace, daemon.runner, name, stored.snapshot_id
            )
            for option in options:
                records, _ = await previewer.rehearse(option.wrapper)
                found = await run_in_threadpool(compare, page.records, records, view.key)
                tried.append(replace(option, elsewhere=(*option.elsewhere, (stored, found))))
            options = tried
    return options


async def _as_it_stands(daemon: Daemon, view: SourceView, snapshot: int) -> list[Option]:
    if view.wrapper is None:
        return []
    try:
        return [await _tried(daemon, view, "current", view.wrapper, snapshot)]
    except SentinelError as error:
        # The review must open even if its page cannot be read.
        return [view.option("current", 1, view.wrapper, (), reasons=[str(error)])]


async def _with_shared_fix(
    daemon: Daemon, view: SourceView, snapshot: int, options: list[Option]
) -> list[Option]:
    """A source can break after the rest of its incident is fixed. Nobody should fix it twice."""
    status, current = view.good.status, view.wrapper
    if not (status.group and status.fetched_at and current):
        return options
    since = status.fetched_at - LONGEST_INCIDENT
    chosen = await daemon.workspace.read(
        wrapper_versions.chosen_in_group, status.group, since, status.id
    )
    if chosen is None or not chosen[1].has_fields_of(current):
        return options
    origin, fix = chosen[0], replace(chosen[1], next=current.next).with_rules_of(current)
    note = f'A person chose these selectors for "{origin}", which has the same template.'
    if any(option.wrapper == fix for option in options):
        return [replace(o, reasons=(note, *o.reasons)) if o.wrapper == fix else o for o in options]
    with suppress(SentinelError):
        shared = await _tried(daemon, view, "shared", fix, snapshot)
        if shared.count and fix != current:
            return [*options, replace(shared, origin=origin, reasons=(note, *shared.reasons))]
    return options


async def _tried(
    daemon: Daemon, view: SourceView, kind: Kind, wrapper: Wrapper, snapshot: int | None
) -> Option:
    previewer = await load_previewer(
        daemon.workspace, daemon.runner, view.good.status.source, snapshot
    )
    records, verdict = await previewer.preview(wrapper)
    return await run_in_threadpool(
        view.option, kind, 1, wrapper, records, reasons=verdict.reasons, health=verdict.health
    )


def _wrapper_in(text: str) -> Wrapper:
    """Takes what `wrapper_toml` writes."""
    try:
        data = tomllib.loads(text)
        refuse_broken_text(data)
    except (ValueError, RecursionError) as error:
        raise WrapperError(f"this is not valid TOML: {error}.") from error
    return wrapper_from_toml(data)
