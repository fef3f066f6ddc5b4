"""Joins a fetch, which gets pages, to the worker, which reads where each one leads."""

from dataclasses import fields

from sentinel.model import Page, Snapshot, SourceState
from sentinel.pagination import Onward, PageSettings, Walk, start_walk, step
from sentinel.service.check.judge import Judge
from sentinel.service.check.size_limits import enforce_max_records, refuse_oversized
from sentinel.service.leases import Lease
from sentinel.workers.runner import Runner


class PageWalker:
    def __init__(
        self, runner: Runner, judge: Judge, lease: Lease, state: SourceState, may_postpone: bool
    ) -> None:
        source = lease.settings
        self._lease = lease
        self._runner = runner
        self._judge = judge
        self._state = state
        self._may_postpone = may_postpone
        self._settings = PageSettings(
            **{f.name: getattr(source, f.name) for f in fields(PageSettings)}
        )
        self._max_records = source.max_records
        self._walk = Walk()

    async def after(self, page: Page | None, link: str | None) -> Onward | None:
        """The way to the page after this one, or None at the end of the list."""
        if page:
            await refuse_oversized(self._runner, Snapshot((page,)), None, self._max_records)
        if self._walk.pages:
            self._walk = await self._runner.run(
                step, self._state, self._settings, self._walk, page, link
            )
        else:
            # After a redesign the first page needs a search, which must wait its turn.
            self._walk = await self._judge.run(
                self._lease,
                start_walk,
                self._state,
                self._settings,
                page,
                link,
                may_postpone=self._may_postpone,
            )
        enforce_max_records(self._walk.records, self._max_records)
        return self._walk.onward

    def snapshot(self, pages: list[Page]) -> Snapshot:
        return Snapshot(tuple(pages[: self._walk.pages]), self._walk.next_for(self._state.wrapper))
