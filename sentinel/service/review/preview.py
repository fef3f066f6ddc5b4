"""Trying wrappers on a stored snapshot. Nothing here changes the store."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from sentinel import decide
from sentinel.config import Source
from sentinel.decide.pointing import point_at
from sentinel.model import Candidate, Record, Snapshot, SourceState, Verdict, Wrapper
from sentinel.service.check.load_state import load_source
from sentinel.service.review import page_jobs
from sentinel.service.review.queue import Review
from sentinel.service.review.sample_pages import page_of_snapshot
from sentinel.service.workspace import NotFound, Workspace, source_named
from sentinel.store.queries import baselines, snapshots
from sentinel.store.schema import StoredSource
from sentinel.workers.runner import Runner


@dataclass(frozen=True)
class Previewer:
    """Tries wrappers on one snapshot of a source, against the source's present state."""

    runner: Runner
    state: SourceState
    snapshot: Snapshot
    snapshot_id: int

    async def preview(self, wrapper: Wrapper) -> tuple[tuple[Record, ...], Verdict]:
        """The records, and what a check would say of them."""
        state = self.state
        return await self.runner.run(
            decide.replay, wrapper, state.baseline, self.snapshot, state.policy
        )

    async def rehearse(self, wrapper: Wrapper) -> tuple[tuple[Record, ...], tuple[str, ...]]:
        """The records that an answer would publish, and why it would be refused."""
        return await self.runner.run(decide.rehearse, self.state, wrapper, self.snapshot)

    async def point_at(
        self, pointers: Mapping[str, str | int], base: Wrapper | None = None
    ) -> tuple[Candidate, ...]:
        return await self.runner.run(point_at, self.state, self.snapshot, pointers, base)

    async def show(self, wrapper: Wrapper | None) -> str:
        """The first page as inert HTML, with the wrapper's nodes marked."""
        first = self.snapshot.pages[0]
        return await self.runner.run(page_jobs.show_page, first, wrapper, self.state.format)


async def load_previewer(
    workspace: Workspace, runner: Runner, name: str, snapshot_id: int | None
) -> Previewer:
    """A Previewer for that snapshot of the source, or for its newest."""

    def load(db: Connection, settings: Source) -> Previewer:
        source = source_named(db, name)
        chosen = snapshot_of(db, source, snapshot_id)
        state = load_source(db, source, settings).state
        if (page := page_of_snapshot(db, source, chosen)) and page.baseline:
            good_page = baselines.good_page(db, source.id, page.good_snapshot_id)
            state = replace(state, baseline=page.baseline, good_page=good_page)
        return Previewer(runner, state, snapshots.load(db, chosen), chosen)

    return await workspace.read(load, workspace.settings_of(name))


async def on_snapshot(
    workspace: Workspace, runner: Runner, review: Review, snapshot_id: int | None
) -> Review:
    """The review, with what its candidates give on that snapshot in place of its own."""
    if snapshot_id in (None, review.stored.snapshot_id):
        return review
    previewer = await load_previewer(workspace, runner, review.source, snapshot_id)
    candidates = [
        replace(each, records=(await previewer.rehearse(each.wrapper))[0])
        for each in review.stored.candidates
    ]
    there = {"snapshot_id": snapshot_id, "candidates": tuple(candidates)}
    return replace(review, stored=review.stored.model_copy(update=there))


def snapshot_of(db: Connection, source: StoredSource, snapshot_id: int | None) -> int:
    """The number of that snapshot of the source, or of its newest."""
    if snapshot_id is None:
        if source.snapshot_id is None:
            raise NotFound(f'source "{source.name}" has no saved page: none could be fetched yet.')
        return source.snapshot_id
    if not snapshots.belongs_to(db, snapshot_id, source.id):
        raise NotFound(
            f'that page is not kept any more: source "{source.name}" has no snapshot '
            f"{snapshot_id}, and older pages are pruned as new ones come. Look at the newest."
        )
    return snapshot_id
