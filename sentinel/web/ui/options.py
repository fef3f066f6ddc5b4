"""The wrappers that the review screen offers, each tried on the page that is shown."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from sqlalchemy import Connection
from starlette.concurrency import run_in_threadpool

from sentinel.errors import SentinelError
from sentinel.model import Candidate, Health, Record, Wrapper
from sentinel.service.output.published import Published, load_published
from sentinel.service.review.incident import LONGEST_INCIDENT
from sentinel.service.review.preview import Previewer, load_previewer, snapshot_of
from sentinel.service.review.sample_pages import SamplePage, page_of_snapshot, sample_pages
from sentinel.service.workspace import source_named
from sentinel.store.queries import wrapper_versions
from sentinel.store.queries.baselines import good_snapshot
from sentinel.store.schema import StoredPage
from sentinel.web.context import Daemon
from sentinel.web.ui.comparison import RecordComparison, compare, wrapper_diff

Kind = Literal["candidate", "current", "pointed", "edited", "shared"]


@dataclass(frozen=True)
class Option:
    """One wrapper that a person may choose."""

    kind: Kind
    wrapper: Wrapper
    count: int
    comparison: RecordComparison
    diff: list[tuple[str, str]]
    obstacles: Sequence[str]
    """Why its records cannot be published, whatever the person says."""
    number: int = 1
    reasons: Sequence[str] = ()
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


@dataclass(frozen=True)
class Options:
    """Makes the options for one snapshot of a source."""

    daemon: Daemon
    view: SourceView
    previewer: Previewer

    async def offered(self, kind: Kind, candidates: Sequence[Candidate]) -> list[Option]:
        options = [await self._option(kind, each.wrapper) for each in candidates]
        return [
            replace(option, number=number, reasons=each.reasons, confidence=each.confidence)
            for number, (option, each) in enumerate(zip(options, candidates, strict=True), 1)
        ]

    async def judged(self, kind: Kind, wrapper: Wrapper) -> Option:
        """With what a check would say of its records."""
        _, verdict = await self.previewer.preview(wrapper)
        option = await self._option(kind, wrapper)
        return replace(option, reasons=verdict.reasons, health=verdict.health)

    async def as_it_stands(self) -> list[Option]:
        if self.view.wrapper is None:
            return []
        try:
            return [await self.judged("current", self.view.wrapper)]
        except SentinelError:
            return [await self._option("current", self.view.wrapper)]

    async def with_shared_fix(self, options: list[Option]) -> list[Option]:
        """A source can break after the rest of its incident is fixed. Nobody should fix it anew."""
        status, current = self.view.good.status, self.view.wrapper
        if not (status.group and status.fetched_at and current):
            return options
        since = status.fetched_at - LONGEST_INCIDENT
        chosen = await self.daemon.workspace.read(
            wrapper_versions.chosen_in_group, status.group, since, status.id
        )
        if chosen is None or not chosen[1].has_fields_of(current):
            return options
        origin, fix = chosen[0], replace(chosen[1], next=current.next).with_rules_of(current)
        note = f'A person chose these selectors for "{origin}", which has the same template.'
        if any(option.wrapper == fix for option in options):
            return [
                replace(o, reasons=(note, *o.reasons)) if o.wrapper == fix else o for o in options
            ]
        with suppress(SentinelError):
            shared = await self.judged("shared", fix)
            if shared.count and fix != current:
                return [*options, replace(shared, origin=origin, reasons=(note, *shared.reasons))]
        return options

    async def on_other_pages(self, options: list[Option]) -> list[Option]:
        """The options, each tried on the view's other pages too."""
        daemon, name = self.daemon, self.view.good.status.source
        for page in self.view.other_pages:
            # A page that cannot be read, or was replaced meanwhile, must not keep the review shut.
            with suppress(SentinelError):
                stored, tried = page.stored, []
                previewer = await load_previewer(
                    daemon.workspace, daemon.runner, name, stored.snapshot_id
                )
                for option in options:
                    records, _ = await previewer.rehearse(option.wrapper)
                    found = await run_in_threadpool(compare, page.records, records, self.view.key)
                    tried.append(replace(option, elsewhere=(*option.elsewhere, (stored, found))))
                options = tried
        return options

    async def compared(self, records: Sequence[Record], start: int = 0) -> RecordComparison:
        view = self.view
        return await run_in_threadpool(compare, view.good.records, records, view.key, start)

    async def _option(self, kind: Kind, wrapper: Wrapper) -> Option:
        try:
            records, obstacles = await self.previewer.rehearse(wrapper)
        except SentinelError as error:
            # The review must open even if its page cannot be read.
            records, obstacles = (), (str(error),)
        diff = wrapper_diff(self.view.wrapper, wrapper)
        return Option(kind, wrapper, len(records), await self.compared(records), diff, obstacles)


async def options_on(daemon: Daemon, name: str, snapshot: int | None) -> Options:
    """For that snapshot, or for the newest."""
    previewer = await load_previewer(daemon.workspace, daemon.runner, name, snapshot)
    return Options(daemon, await load_view(daemon, name, previewer.snapshot_id), previewer)


async def load_view(daemon: Daemon, name: str, snapshot: int | None) -> SourceView:
    settings = daemon.workspace.config.sources.get(name)

    def load() -> SourceView:
        with daemon.workspace.store.read() as db:
            return _view(db, name, snapshot, settings.policy.key if settings else ())

    return await run_in_threadpool(load)


def _view(db: Connection, name: str, snapshot: int | None, key: tuple[str, ...]) -> SourceView:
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
