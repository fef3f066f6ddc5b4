"""Runs a wrapper over stored snapshots, and turns an incident into a fixture. Stores nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from sentinel import decide
from sentinel.decide.pages.page import replay_page
from sentinel.errors import SentinelError
from sentinel.model import Baseline, Health, Outcome, Policy, Record, Snapshot, Verdict, Wrapper
from sentinel.service.review.fixtures import Fixture
from sentinel.service.review.rollback import History, load_history
from sentinel.service.workspace import NotFound, Workspace, source_named
from sentinel.store.queries import baselines, check_log, snapshots
from sentinel.store.queries.pages import page_states, source_pages
from sentinel.store.schema import Author, StoredPage, StoredSource
from sentinel.workers.runner import Runner

Found = tuple[tuple[Record, ...], Verdict]
Replay = Callable[[Wrapper, Baseline | None, Snapshot, Policy], Found]


@dataclass(frozen=True)
class Replayed:
    """What a wrapper gives on one stored snapshot."""

    fetched_at: datetime | None
    outcome: Outcome | None
    """That of the last check that saw the snapshot."""
    records: tuple[Record, ...]
    verdict: Verdict
    url: str | None = None
    """Of one page among many."""


async def replay_snapshots(
    workspace: Workspace, runner: Runner, name: str, wrapper: Wrapper, last: int
) -> list[Replayed]:
    """Run a wrapper over the last distinct snapshots, oldest first, against today's baseline.

    Of many pages it takes the newest version of that many, with the held ones last.
    """
    read, policy = workspace.read, _policy(workspace, name)
    source = await read(source_named, name)
    baseline, results = await read(baselines.find, source.id), []

    async def run(job: Replay, own: Baseline | None, number: int | None) -> Found:
        assert number is not None
        snapshot = await read(snapshots.load, number)
        try:
            return await runner.run(job, wrapper, own, snapshot, policy)
        except SentinelError as error:
            return (), Verdict(Health.BROKEN, (str(error),))

    if source.crawl:
        for page in reversed(await read(_some_pages, source, last)):
            found = await run(
                partial(replay_page, profile=baseline), page.baseline, page.snapshot_id
            )
            results.append(Replayed(page.checked_at, page.outcome, *found, page.url))
    else:
        for check in reversed(await read(check_log.last_of_each_snapshot, source.id, last)):
            found = await run(decide.replay, baseline, check.snapshot_id)
            results.append(Replayed(check.fetched_at, check.outcome, *found))
    if not results:
        raise NotFound(f'source "{name}" has no snapshots yet. Run `sentinel check {name}`.')
    return results


def _some_pages(db: Connection, source: StoredSource, most: int) -> list[StoredPage]:
    """Up to half are held ones, so that a wrapper is seen on both kinds."""
    held, good = (page_states.in_order(db, source.id, state, most) for state in ("suspect", "ok"))
    return [*held[: max((most + 1) // 2, most - len(good))], *good][:most]


async def last_incident(workspace: Workspace, runner: Runner, name: str) -> Fixture:
    """The last page that was not `ok`, the good one before it, and what came of it."""
    history = await workspace.read(load_history, name)
    source, policy = history.source, _policy(workspace, name)
    if source.crawl and (fixture := await workspace.read(_held_page, history, policy)):
        return fixture
    incident = await workspace.read(check_log.last_incident, source.id)
    good = await workspace.read(check_log.last_published_before, incident) if incident else None
    if not (incident and incident.snapshot_id and good and good.snapshot_id):
        raise NotFound(f'source "{name}" has no incident to save: no good page, then a bad one.')
    urls = {
        await workspace.read(snapshots.url_of, n) for n in (good.snapshot_id, incident.snapshot_id)
    }
    if source.crawl and len(urls) > 1:
        raise NotFound(f'source "{name}" no longer has a page from both before and after a break.')
    broken = await workspace.read(snapshots.load, incident.snapshot_id)
    ending = await workspace.read(check_log.last_of_snapshot, source.id, incident.snapshot_id)
    expected: tuple[Record, ...] = ()
    unattended = False
    if ending.outcome.publishes:
        fix = history.version(ending.wrapper_version)
        if not any(fix.wrapper.selects_like(other) for other in source.rejected):
            expected, _ = await runner.run(decide.replay, fix.wrapper, None, broken, policy)
            unattended = incident.outcome is Outcome.REPAIRED and fix.author is Author.REPAIR
    return Fixture(
        wrapper=history.version(good.wrapper_version).wrapper,
        policy=policy,
        good=await workspace.read(snapshots.load, good.snapshot_id),
        broken=broken,
        expected=expected,
        unattended=unattended,
    )


def _held_page(db: Connection, history: History, policy: Policy) -> Fixture | None:
    """One of many pages that is held now, beside its own last good version."""
    for page in source_pages.suspects(db, history.source.id, 1, known=True):
        if page.baseline and page.good_snapshot_id and page.snapshot_id:
            good, broken = (
                snapshots.load(db, n) for n in (page.good_snapshot_id, page.snapshot_id)
            )
            return Fixture(page.baseline.wrapper, policy, good, broken, (), unattended=False)
    return None


def _policy(workspace: Workspace, name: str) -> Policy:
    settings = workspace.config.sources.get(name)
    return settings.policy if settings else Policy()
