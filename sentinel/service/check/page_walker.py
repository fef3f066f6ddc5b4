"""Joins a fetch, which gets pages, to the worker, which reads where each one leads."""

from sentinel.config import Source
from sentinel.model import Page, Snapshot, SourceState
from sentinel.pagination import PageSettings, Walk, advance
from sentinel.service.check.size_limits import screen
from sentinel.workers.runner import Runner


class PageWalker:
    """The `Pager` of one fetch."""

    def __init__(self, runner: Runner, settings: Source, state: SourceState) -> None:
        self._runner = runner
        self._state = state
        self._plan = PageSettings(
            settings.next, settings.first_pages, settings.max_pages, settings.max_records
        )
        self._trail = Walk()

    async def after(self, page: Page | None) -> str | int | None:
        if page:
            await screen(self._runner, Snapshot((page,)), None, self._plan.max_records)
        self._trail = await self._runner.run(advance, self._state, self._plan, self._trail, page)
        return self._trail.onward

    def snapshot(self, pages: list[Page]) -> Snapshot:
        trail = self._trail
        return Snapshot(tuple(pages[: trail.pages]), trail.next_for(self._state.wrapper))
