"""Runs a wrapper over stored snapshots, and turns an incident into a fixture. Stores nothing."""

from dataclasses import dataclass

from sentinel import decide
from sentinel.errors import SentinelError
from sentinel.model import Health, Outcome, Policy, Record, Verdict, Wrapper
from sentinel.service.review.fixtures import Fixture
from sentinel.service.review.rollback import load_history
from sentinel.service.workspace import NotFound, Workspace, source_named
from sentinel.store.queries import baselines, check_log, snapshots
from sentinel.store.schema import Author, StoredCheck
from sentinel.workers.runner import Runner


@dataclass(frozen=True)
class Replayed:
    """What a wrapper gives on one stored snapshot."""

    check: StoredCheck
    """The last one that saw the snapshot."""
    records: tuple[Record, ...]
    verdict: Verdict


async def replay_snapshots(
    workspace: Workspace, runner: Runner, name: str, wrapper: Wrapper, last: int
) -> list[Replayed]:
    """Run a wrapper over the last distinct snapshots, oldest first, against today's baseline."""
    source = await workspace.read(source_named, name)
    history = await workspace.read(check_log.last_of_each_snapshot, source.id, last)
    if not history:
        raise NotFound(f'source "{name}" has no snapshots yet. Run `sentinel check {name}`.')
    baseline = await workspace.read(baselines.find, source.id)
    policy = _policy(workspace, name)
    results = []
    for check in reversed(history):
        assert check.snapshot_id is not None
        snapshot = await workspace.read(snapshots.load, check.snapshot_id)
        try:
            records, verdict = await runner.run(decide.replay, wrapper, baseline, snapshot, policy)
        except SentinelError as error:
            records, verdict = (), Verdict(Health.BROKEN, (str(error),))
        results.append(Replayed(check, records, verdict))
    return results


async def last_incident(workspace: Workspace, runner: Runner, name: str) -> Fixture:
    """The last page that was not `ok`, the good one before it, and what came of it."""
    history = await workspace.read(load_history, name)
    source, policy = history.source, _policy(workspace, name)
    incident = await workspace.read(check_log.last_incident, source.id)
    good = await workspace.read(check_log.last_published_before, incident) if incident else None
    if not (incident and incident.snapshot_id and good and good.snapshot_id):
        raise NotFound(f'source "{name}" has no incident to save: no good page, then a bad one.')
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


def _policy(workspace: Workspace, name: str) -> Policy:
    settings = workspace.config.sources.get(name)
    return settings.policy if settings else Policy()
