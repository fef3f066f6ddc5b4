"""A source's wrapper versions, and going back to one."""

from dataclasses import dataclass

from sqlalchemy import Connection

from sentinel import decide
from sentinel.model import Decision, Outcome, SourceState, Wrapper
from sentinel.service.check.save_outcome import Report, log_check
from sentinel.service.leases import Lease, Leases
from sentinel.service.workspace import NotFound, Refusal, Workspace, now, source_named
from sentinel.store.queries import (
    baselines,
    check_log,
    records,
    reviews,
    snapshots,
    sources,
    wrapper_versions,
)
from sentinel.store.schema import Author, ReviewStatus, StoredCheck, StoredSource, StoredVersion
from sentinel.workers.runner import Runner


@dataclass(frozen=True)
class History:
    """A source with all its wrapper versions, oldest first."""

    source: StoredSource
    versions: list[StoredVersion]

    def version(self, number: int | None = None) -> StoredVersion:
        """The version with this number, or the current one."""
        wanted = self.source.wrapper_version if number is None else number
        for version in self.versions:
            if version.version == wanted:
                return version
        name = self.source.name
        if number is None:
            raise NotFound(f'source "{name}" has no wrapper yet. `sentinel check` learns one.')
        raise NotFound(
            f'source "{name}" has no version {number}. See `sentinel wrappers history {name}`.'
        )


def load_history(db: Connection, name: str) -> History:
    source = source_named(db, name)
    return History(source, wrapper_versions.history(db, source.id))


def wrapper_history(workspace: Workspace, name: str) -> History:
    with workspace.store.read() as db:
        return load_history(db, name)


async def roll_back(
    workspace: Workspace, runner: Runner, name: str, to: int | None, actor: str
) -> Report:
    """Make an earlier version current, and distrust all that was learned since.

    The records and the baseline are rebuilt from the last page that version published.
    """
    workspace.settings_of(name)
    async with Leases(workspace).hold(name) as lease:
        history = await workspace.read(load_history, name)
        current = history.version()
        target = _target(history, current, to)
        wrapper = target.wrapper
        if wrapper.has_fields_of(current.wrapper):
            wrapper = wrapper.with_rules_of(current.wrapper)
        alike = [v.version for v in history.versions if v.wrapper.selects_like(wrapper)]
        url = lease.settings.public_url
        good = await workspace.read(check_log.last_published_by, lease.source.id, alike, url)
        restored = None
        if good and good.snapshot_id:
            snapshot = await workspace.read(snapshots.load, good.snapshot_id)
            blank = SourceState(wrapper, policy=lease.settings.policy)
            decision = await runner.run(decide.commit, blank, wrapper, snapshot)
            restored = (good, decision) if decision.outcome.publishes else None
        undone = [v.wrapper for v in history.versions if v.version > target.version]
        reasons = (f"Rolled back from version {current.version} to version {target.version}.",)
        return await lease.commit(_store_rollback, lease, wrapper, undone, restored, reasons, actor)


def _target(history: History, current: StoredVersion, to: int | None) -> StoredVersion:
    if to is not None:
        target = history.version(to)
        if target.wrapper.selects_like(current.wrapper):
            raise Refusal(f"version {to} has the current selectors. There is nothing to roll back.")
        return target
    unwanted = (current.wrapper, *history.source.rejected)
    for version in reversed(history.versions):
        if not any(version.wrapper.selects_like(other) for other in unwanted):
            return version
    raise Refusal(
        f'source "{history.source.name}" has no earlier wrapper to go back to. Edit its '
        "selectors or examples."
    )


def _store_rollback(
    db: Connection,
    lease: Lease,
    wrapper: Wrapper,
    undone: list[Wrapper],
    restored: tuple[StoredCheck, Decision] | None,
    reasons: tuple[str, ...],
    actor: str,
) -> Report:
    source, time = lease.source, now()
    version = wrapper_versions.add(
        db, source.id, wrapper, Author.ROLLBACK, reasons, time, actor=actor
    )
    reviews.close(db, source.review_id, ReviewStatus.SUPERSEDED, time)
    baselines.forget(db, source.id)
    good, decision = restored or (None, Decision(Outcome.SUSPECT))
    records.replace(db, source, decision.records, lease.settings.key, version, time)
    if good and good.snapshot_id and decision.baseline:
        baselines.save(db, source.id, decision.baseline, good.snapshot_id)
    rejected: list[Wrapper] = []
    for other in (*source.rejected, *undone):
        if other not in rejected and not other.selects_like(wrapper):
            rejected.append(other)
    reasons = (*reasons, "It has not been checked against today's page yet.")
    report = Report(source.name, Outcome.SUSPECT, version, reasons, len(decision.records))
    result = log_check(db, source, report, None, time)
    published, fetched_at = (version, good.fetched_at) if good else (None, None)
    sources.note_published(db, source.id, result, published, fetched_at, next_check=None)
    sources.switch_wrapper(db, source.id, version, (), tuple(rejected))
    sources.reschedule(db, source.id, time)
    return report
