"""Joins a fetch, which gets pages, to the worker, which reads where each one leads."""

from sentinel.config import Source
from sentinel.model import Page, Snapshot, SourceState
from sentinel.paging import Plan, Trail, advance
from sentinel.service.runner import Runner
from sentinel.service.screening import screen


class Pagination:
    """The `Pager` of one fetch."""

    def __init__(self, runner: Runner, settings: Source, state: SourceState) -> None:
        self._runner = runner
        self._state = state
        self._plan = Plan(
            settings.next, settings.first_pages, settings.max_pages, settings.max_records
        )
        self._trail = Trail()

    async def after(self, page: Page | None) -> str | int | None:
        if page:
            await screen(self._runner, Snapshot((page,)), None, self._plan.max_records)
        self._trail = await self._runner.run(advance, self._state, self._plan, self._trail, page)
        return self._trail.onward

    def snapshot(self, pages: list[Page]) -> Snapshot:
        trail = self._trail
        return Snapshot(tuple(pages[: trail.pages]), trail.next_for(self._state.wrapper))
