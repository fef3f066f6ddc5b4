"""A source's wrapper versions, and going back to one."""

from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from sentinel import decide
from sentinel.config import Source
from sentinel.decide.pages.profile import restarted
from sentinel.errors import SentinelError
from sentinel.model import Decision, Outcome, Record, SourceState, Wrapper
from sentinel.service.check.save_outcome import Report, StoredFetch, log_check, store_published
from sentinel.service.leases import Leases
from sentinel.service.review.many_pages import withdraw
from sentinel.service.workspace import NotFound, Refusal, Workspace, now, source_named
from sentinel.store.queries import (
    actions,
    baselines,
    check_log,
    records,
    reviews,
    snapshots,
    sources,
    wrapper_versions,
)
from sentinel.store.queries.pages import page_records
from sentinel.store.schema import ActionKind, Author, ReviewStatus, StoredSource, StoredVersion
from sentinel.workers.runner import Runner

UNDONE_KEPT = 20
"""Enough records to know a rolled-back repair again."""


@dataclass(frozen=True)
class History:
    """A source with all its wrapper versions, oldest first."""

    source: StoredSource
    versions: list[StoredVersion]

    def alike(self, wrapper: Wrapper) -> list[int]:
        """The numbers of the versions with these selectors."""
        return [each.version for each in self.versions if each.wrapper.selects_like(wrapper)]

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


@dataclass(frozen=True)
class RollbackPlan:
    """What going back to a version would do."""

    source: str
    replaces: int
    to: int
    wrapper: Wrapper
    decision: Decision
    """With the records and the baseline that are restored."""
    fetch: StoredFetch | None
    """The last page that the version published. Without one, the records are withdrawn."""
    ahead: tuple[Record, ...] | None
    """Then: what it finds on the newest page, which the next check would trust."""
    published: int
    lost_fields: tuple[str, ...]
    regained_fields: tuple[str, ...]
    has_many_pages: bool

    @property
    def shown(self) -> tuple[int, int | None]:
        """What must still hold when the person says yes."""
        return self.replaces, self.fetch.snapshot_id if self.fetch else None


def load_history(db: Connection, name: str) -> History:
    source = source_named(db, name)
    return History(source, wrapper_versions.history(db, source.id))


def wrapper_history(workspace: Workspace, name: str) -> History:
    with workspace.store.read() as db:
        return load_history(db, name)


async def plan_rollback(
    workspace: Workspace, runner: Runner, name: str, to: int | None
) -> RollbackPlan:
    """What going back to that version would do. Nothing is stored."""
    settings, read = workspace.settings_of(name), workspace.read
    history = await read(load_history, name)
    source, current = history.source, history.version()
    target = _target(history, current, to)
    wrapper, fields = target.wrapper, current.wrapper.fields
    if wrapper.has_fields_of(current.wrapper):
        wrapper = wrapper.with_rules_of(current.wrapper)
    for field, setting in settings.policy.lacked_by(wrapper).items():
        raise Refusal(
            f"version {target.version} lacks `{field}`, which the source's `{setting}` names."
        )
    blank = SourceState(wrapper, policy=settings.policy)
    url = None if settings.has_many_pages else settings.public_url
    good = await read(check_log.last_published_by, source.id, history.alike(wrapper), url)
    fetch, decision, ahead = None, Decision(Outcome.SUSPECT), None
    if good and good.snapshot_id and good.fetched_at:
        snapshot = await read(snapshots.load, good.snapshot_id)
        restored = await runner.run(decide.commit, blank, wrapper, snapshot)
        if restored.outcome.publishes:
            fetch, decision = StoredFetch(good.snapshot_id, good.fetched_at), restored
    if fetch is None and source.snapshot_id:
        newest = await read(snapshots.load, source.snapshot_id)
        with suppress(SentinelError):
            ahead, _ = await runner.run(decide.rehearse, blank, wrapper, newest)
    return RollbackPlan(
        source=name,
        replaces=current.version,
        to=target.version,
        wrapper=wrapper,
        decision=decision,
        fetch=fetch,
        ahead=ahead,
        published=source.record_count,
        lost_fields=tuple(field for field in fields if field not in wrapper.fields),
        regained_fields=tuple(field for field in wrapper.fields if field not in fields),
        has_many_pages=settings.has_many_pages,
    )


async def roll_back(
    workspace: Workspace,
    runner: Runner,
    name: str,
    to: int | None,
    actor: str,
    shown: tuple[int, int | None] | None = None,
) -> Report:
    """Make an earlier version current, and distrust all that was learned since.

    The records and the baseline are rebuilt from the last page that version published. `shown` is
    that of the plan which the person saw.
    """
    workspace.settings_of(name)
    async with Leases(workspace).hold(name) as lease:
        plan = await plan_rollback(workspace, runner, name, to)
        if shown not in (None, plan.shown):
            raise Refusal(
                "it would no longer do what was shown, so nothing was changed. Look again."
            )
        return await lease.commit(_store, lease.settings, plan, actor)


def _store(db: Connection, settings: Source, plan: RollbackPlan, actor: str) -> Report:
    history, wrapper, time = load_history(db, plan.source), plan.wrapper, now()
    source, decision = history.source, plan.decision
    undone = [v for v in history.versions if v.version > plan.to]
    rejected: list[Wrapper] = []
    for other in (*source.rejected, *(version.wrapper for version in undone)):
        if other not in rejected and not other.selects_like(wrapper):
            rejected.append(other)
    if decision.baseline and any(version.author is Author.REPAIR for version in undone):
        taken_back = tuple(_some_published(db, source))
        decision = replace(decision, baseline=replace(decision.baseline, undone=taken_back))
    why = f"Rolled back from version {plan.replaces} to version {plan.to}."
    version = wrapper_versions.add(
        db, source.id, wrapper, Author.ROLLBACK, (why,), time, actor=actor
    )
    sources.switch_wrapper(db, source.id, version, (), tuple(rejected))
    reviews.close(db, source.review_id, ReviewStatus.SUPERSEDED, time)
    baselines.forget(db, source.id)
    reasons = (why, "It has not been checked against today's page yet.")
    if settings.has_many_pages:
        later = [v.version for v in undone if not v.wrapper.selects_like(wrapper)]
        source = withdraw(db, source, settings, later)
        if decision.baseline and plan.fetch:
            # Or the next pages would be trusted, whatever the old wrapper makes of them.
            profile = restarted(None, decision.baseline)
            baselines.save(db, source.id, profile, plan.fetch.snapshot_id)
        report = Report(source.name, Outcome.SUSPECT, version, reasons, source.record_count)
        sources.note_held(
            db, source.id, log_check(db, source, report, None, time), None, None, time
        )
    else:
        report = Report(source.name, Outcome.SUSPECT, version, reasons, len(decision.records))
        store_published(db, source, settings.key, decision, report, plan.fetch, time)
        sources.reschedule(db, source.id, time)
    actions.add(db, source.id, ActionKind.ROLLED_BACK, actor, now(), None, version)
    return report


def _some_published(db: Connection, source: StoredSource) -> list[Record]:
    if source.crawl:
        return [each.record for each in page_records.load(db, source.id, UNDONE_KEPT)]
    return records.load(db, source.id, limit=UNDONE_KEPT)


def _target(history: History, current: StoredVersion, to: int | None) -> StoredVersion:
    # A fix for one page is newer than the current version, and going back to that undoes it.
    if history.versions[-1].author is Author.PAGE and to in (None, current.version):
        return current
    if to is not None:
        target = history.version(to)
        if target.wrapper.selects_like(current.wrapper):
            raise Refusal(f"version {to} has the current selectors. There is nothing to roll back.")
        return target
    unwanted = (current.wrapper, *history.source.rejected)
    for version in reversed(history.versions):
        is_unwanted = any(version.wrapper.selects_like(other) for other in unwanted)
        if not is_unwanted and version.author is not Author.PAGE:
            return version
    raise Refusal(
        f'source "{history.source.name}" has no earlier wrapper to go back to. Edit its '
        "selectors or examples."
    )
