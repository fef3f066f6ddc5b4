"""A source's wrapper versions, and going back to one."""

from dataclasses import dataclass

from sqlalchemy import Connection

from sentinel import decide
from sentinel.model import Decision, Outcome, SourceState, Wrapper
from sentinel.service.check.save_outcome import Report, StoredFetch, log_check, store_published
from sentinel.service.leases import Leases
from sentinel.service.review.many_pages import withdraw
from sentinel.service.workspace import NotFound, Refusal, Workspace, now, source_named
from sentinel.store.queries import (
    actions,
    baselines,
    check_log,
    reviews,
    snapshots,
    sources,
    wrapper_versions,
)
from sentinel.store.schema import ActionKind, Author, ReviewStatus, StoredSource, StoredVersion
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
        fetch, decision = None, Decision(Outcome.SUSPECT)
        if good and good.snapshot_id and good.fetched_at:
            snapshot = await workspace.read(snapshots.load, good.snapshot_id)
            blank = SourceState(wrapper, policy=lease.settings.policy)
            restored = await runner.run(decide.commit, blank, wrapper, snapshot)
            if restored.outcome.publishes:
                fetch, decision = StoredFetch(good.snapshot_id, good.fetched_at), restored
        undone = [v.wrapper for v in history.versions if v.version > target.version]
        rejected: list[Wrapper] = []
        for other in (*lease.source.rejected, *undone):
            if other not in rejected and not other.selects_like(wrapper):
                rejected.append(other)
        why = f"Rolled back from version {current.version} to version {target.version}."

        def store(db: Connection) -> Report:
            source, time = lease.source, now()
            version = wrapper_versions.add(
                db, source.id, wrapper, Author.ROLLBACK, (why,), time, actor=actor
            )
            sources.switch_wrapper(db, source.id, version, (), tuple(rejected))
            reviews.close(db, source.review_id, ReviewStatus.SUPERSEDED, time)
            baselines.forget(db, source.id)
            reasons = (why, "It has not been checked against today's page yet.")
            if lease.settings.has_many_pages:
                later = [v.version for v in history.versions if v.version not in alike]
                source = withdraw(
                    db, source, lease.settings, [n for n in later if n > target.version]
                )
                report = Report(source.name, Outcome.SUSPECT, version, reasons, source.record_count)
                result = log_check(db, source, report, None, time)
                sources.note_held(db, source.id, result, None, None, time)
                return report
            report = Report(source.name, Outcome.SUSPECT, version, reasons, len(decision.records))
            store_published(db, source, lease.settings.key, decision, report, fetch, time)
            sources.reschedule(db, source.id, time)
            return report

        def store_and_note(db: Connection) -> Report:
            report, source, kind = store(db), lease.source, ActionKind.ROLLED_BACK
            actions.add(db, source.id, kind, actor, now(), None, report.wrapper_version)
            return report

        return await lease.commit(store_and_note)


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
