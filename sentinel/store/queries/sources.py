"""The sources table: look-ups, leases, and a named transition for each way that a row changes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from sqlalchemy import Connection, bindparam, delete, func, insert, or_, select, update

from sentinel.model import Outcome, Trouble, Wrapper
from sentinel.store.columns import row_as, rows_as
from sentinel.store.queries.overview.selection import is_among
from sentinel.store.queries.template_groups import ask_to_regroup
from sentinel.store.schema import (
    FACTS,
    SOURCES,
    Crawl,
    Declaration,
    LastVerifiedFetch,
    OfferedFix,
    StoredSource,
)

CONFIG_DIGEST = "config_digest"
RECEIPTS = "config_receipts"
BLANK: Mapping[str, object] = {
    **dict.fromkeys(("earlier_versions", "rejected", "reasons", "tags"), ()),
    **dict.fromkeys(("paused", "announced", "file_behind", "deleted"), False),
    "record_count": 0,
}
"""A new source's columns that cannot be null."""
CLAIMED_AT_ONCE = 16
"""Few, since they may all be of one server."""

# Built once: these run on every check.
_FACT = select(FACTS.c.value).where(FACTS.c.name == bindparam("name"))
_NAMED = select(SOURCES).where(SOURCES.c.name == bindparam("source"))
_UPDATE = update(SOURCES).where(SOURCES.c.id == bindparam("source"))
_IS_FREE = or_(SOURCES.c.leased_until.is_(None), SOURCES.c.leased_until < bindparam("now"))
_CLAIM = update(SOURCES).where(SOURCES.c.name == bindparam("source"), _IS_FREE).returning(SOURCES)
_UNCHANGED = _UPDATE.where(
    SOURCES.c.lease == bindparam("held"),
    SOURCES.c.settings_digest == bindparam("digest"),
    SOURCES.c.wrapper_version.is_not_distinct_from(bindparam("version")),
)
_RELEASE_UNCHANGED = _UNCHANGED.values(lease=None, leased_until=None)
_KEEP_UNCHANGED = _UNCHANGED.values(lease=SOURCES.c.lease)
_LONGEST_DUE = (
    select(SOURCES.c.id)
    .where(SOURCES.c.due_at <= bindparam("now"), ~SOURCES.c.paused, _IS_FREE)
    .where(SOURCES.c.server.not_in(bindparam("busy", expanding=True)))
    .where(SOURCES.c.id.not_in(bindparam("resting", expanding=True)))
    .order_by(SOURCES.c.due_at)
    .limit(CLAIMED_AT_ONCE)
    .with_for_update(skip_locked=True, key_share=True)
    .cte()
    # PostgreSQL might otherwise run it twice, and claim more.
    .prefix_with("MATERIALIZED")
)
_CLAIM_DUE = update(SOURCES).where(SOURCES.c.id.in_(select(_LONGEST_DUE))).returning(SOURCES)
_FIRST_DUE = select(func.min(SOURCES.c.due_at)).where(
    ~SOURCES.c.paused, SOURCES.c.due_at.is_not(None)
)
_ADD = insert(SOURCES).values(**BLANK).returning(SOURCES)


@dataclass(frozen=True)
class CheckResult:
    """The columns that every check sets, as does a person's decision."""

    checked_at: datetime
    outcome: Outcome
    reasons: tuple[str, ...]
    snapshot_id: int | None
    announced: bool


class Tally(NamedTuple):
    """The columns that sum up the published records."""

    record_count: int
    records_digest: str
    changed_at: datetime


@dataclass(frozen=True)
class NextCheck:
    """When a healthy source is checked again, and the fetch that then needs no second look."""

    due_at: datetime
    last_verified: LastVerifiedFetch | None = None


def add(db: Connection, name: str, declaration: Declaration) -> StoredSource:
    place = _place(declaration.url, declaration.url)
    return rows_as(StoredSource, db, _ADD, name=name, declaration=declaration, **place)[0]


def _place(url: str, home: str) -> dict[str, str]:
    parts = urlsplit(home)
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return {"url": url, "host": _host_in(url), "server": f"{_host_in(home)}:{port}"}


def _host_in(url: str) -> str:
    return (urlsplit(url).hostname or "").rstrip(".")


def find(db: Connection, name: str) -> StoredSource | None:
    return row_as(StoredSource, db, _NAMED, source=name)


def first_due(db: Connection) -> datetime | None:
    """The earliest due time. It stays in the past while that source is being checked."""
    due_at: datetime | None = db.scalar(_FIRST_DUE)
    return due_at


def claim_due(
    db: Connection,
    lease: str,
    now: datetime,
    until: datetime,
    busy: Collection[str] = (),
    resting: Collection[int] = (),
) -> list[StoredSource]:
    """Lease a batch of the longest due sources, but none `resting` and none of a `busy` server."""
    passed_over = {"busy": list(busy), "resting": list(resting)}
    claimed = rows_as(
        StoredSource, db, _CLAIM_DUE, now=now, lease=lease, leased_until=until, **passed_over
    )
    return sorted(claimed, key=lambda source: source.due_at or now)


def claim(
    db: Connection, name: str, lease: str, now: datetime, until: datetime
) -> StoredSource | None:
    """Take the source's lease, unless someone holds it."""
    return row_as(StoredSource, db, _CLAIM, source=name, now=now, lease=lease, leased_until=until)


def renew(db: Connection, claimed: Collection[StoredSource], until: datetime) -> None:
    held = update(SOURCES).where(
        SOURCES.c.id.in_([source.id for source in claimed]),
        SOURCES.c.lease.in_({source.lease for source in claimed}),
    )
    db.execute(held.values(leased_until=until))


def release(db: Connection, name: str, lease: str | None) -> None:
    held = update(SOURCES).where(SOURCES.c.name == name, SOURCES.c.lease == lease)
    db.execute(held.values(lease=None, leased_until=None))


def release_unchanged(db: Connection, claimed: StoredSource) -> bool:
    """Release the lease if it still holds and no edit has touched the source since its claim."""
    return db.execute(_RELEASE_UNCHANGED, _as_claimed(claimed)).rowcount == 1


def keep_unchanged(db: Connection, claimed: StoredSource) -> bool:
    """Like `release_unchanged`, but the lease stays."""
    return db.execute(_KEEP_UNCHANGED, _as_claimed(claimed)).rowcount == 1


def _as_claimed(claimed: StoredSource) -> dict[str, object]:
    return {
        "source": claimed.id,
        "held": claimed.lease,
        "digest": claimed.settings_digest,
        "version": claimed.wrapper_version,
    }


def settings_digests(db: Connection) -> dict[str, str | None]:
    rows = db.execute(select(SOURCES.c.name, SOURCES.c.settings_digest))
    return {row.name: row.settings_digest for row in rows}


def matching(db: Connection, names: Sequence[str] = (), tags: Sequence[str] = ()) -> Sequence[str]:
    """The names of the sources with one of these names or patterns and all tags, oldest first."""
    query = select(SOURCES.c.name).where(~SOURCES.c.deleted, is_among(names, tags))
    return db.scalars(query.order_by(SOURCES.c.id)).all()


def tags_of(db: Connection, name: str) -> tuple[str, ...]:
    return db.scalar(select(SOURCES.c.tags).where(SOURCES.c.name == name)) or ()


def definitions(db: Connection) -> dict[str, dict[str, Any]]:
    """The settings of the sources that were made through the API, oldest first."""
    query = select(SOURCES.c.name, SOURCES.c.definition).where(SOURCES.c.definition.is_not(None))
    return {row.name: row.definition for row in db.execute(query.order_by(SOURCES.c.id))}


def declared_in_file(db: Connection) -> set[str]:
    """The names in the config file that was applied last."""
    in_file = SOURCES.c.settings_digest.is_not(None) & SOURCES.c.definition.is_(None)
    return set(db.scalars(select(SOURCES.c.name).where(in_file)))


def paused(db: Connection) -> set[str]:
    return set(db.scalars(select(SOURCES.c.name).where(SOURCES.c.paused)))


def with_file_behind(db: Connection) -> set[str]:
    return set(db.scalars(select(SOURCES.c.name).where(SOURCES.c.file_behind)))


def with_break(db: Connection) -> Sequence[str]:
    has_break = SOURCES.c.outcome.in_([Outcome.SUSPECT, Outcome.REVIEW])
    return db.scalars(select(SOURCES.c.name).where(has_break).order_by(SOURCES.c.id)).all()


def with_published(db: Connection) -> set[str]:
    return set(db.scalars(select(SOURCES.c.name).where(SOURCES.c.published_at.is_not(None))))


def config_digest(db: Connection) -> str | None:
    digest: str | None = db.scalar(_FACT, {"name": CONFIG_DIGEST})
    return digest


def set_config_digest(db: Connection, digest: str) -> None:
    _set_fact(db, CONFIG_DIGEST, digest)


def receipts(db: Connection) -> str:
    """The hashes that say which tables of a large config were found valid."""
    return db.scalar(_FACT, {"name": RECEIPTS}) or ""


def set_receipts(db: Connection, receipts: str) -> None:
    _set_fact(db, RECEIPTS, receipts)


def _set_fact(db: Connection, name: str, value: str) -> None:
    db.execute(delete(FACTS).where(FACTS.c.name == name))
    db.execute(insert(FACTS).values(name=name, value=value))


def define(db: Connection, source_id: int, definition: dict[str, Any]) -> None:
    """Keep the settings that the API was given."""
    _update(db, source_id, definition=definition)


def forget_declared_wrapper(db: Connection, source: StoredSource) -> None:
    _update(db, source.id, declaration=replace(source.declaration, wrapper=None))


def remove_definition(db: Connection, source_id: int) -> None:
    _update(db, source_id, definition=None, paused=False)


def apply_settings(
    db: Connection,
    source: StoredSource,
    declaration: Declaration,
    digest: str,
    due_at: datetime,
    *,
    in_file: bool,
    preset: str | None,
    tags: tuple[str, ...],
    home: str,
) -> None:
    """Take over edited settings. Under them, even an unchanged page must be verified again."""
    same_url = declaration.url == source.declaration.url
    if source.host != _host_in(declaration.url):
        ask_to_regroup(db, source.id)
        _update(db, source.id, template_group=None, frame_digest=None)
    _update(
        db,
        source.id,
        **_place(declaration.url, home),
        declaration=declaration,
        kept_encodings=source.kept_encodings if same_url else None,
        definition=None if in_file else source.definition,
        settings_digest=digest,
        preset=preset,
        tags=tags,
        deleted=False,
        shortcut=None,
        due_at=due_at,
    )
    if source.checked_at and not (same_url and source.settings_digest):
        ask_to_regroup(db, source.id)


def retire(db: Connection, source_id: int) -> None:
    """Stop the checks of a source that nothing declares any more."""
    _update(db, source_id, settings_digest=None, due_at=None)
    ask_to_regroup(db, source_id)


def set_paused(db: Connection, source_id: int, paused: bool, now: datetime) -> None:
    _update(db, source_id, paused=paused, due_at=now)


def reschedule(db: Connection, source_id: int, due_at: datetime) -> None:
    _update(db, source_id, due_at=due_at)


def end_trouble(db: Connection, source_id: int) -> None:
    _update(db, source_id, trouble=None, review_id=None)


def switch_wrapper(
    db: Connection,
    source_id: int,
    version: int | None,
    earlier: tuple[int, ...],
    rejected: tuple[Wrapper, ...],
) -> None:
    """Make `version` current, with the versions to fall back on and the wrappers never to use."""
    _update(db, source_id, wrapper_version=version, earlier_versions=earlier, rejected=rejected)
    ask_to_regroup(db, source_id)


def forget_earlier_versions(db: Connection, source_id: int) -> None:
    _update(db, source_id, earlier_versions=())


def note_file_behind(db: Connection, source_id: int, behind: bool) -> None:
    _update(db, source_id, file_behind=behind)


def reject(db: Connection, source: StoredSource, wrappers: Sequence[Wrapper]) -> None:
    _update(db, source.id, rejected=(*source.rejected, *wrappers))


def unreject(db: Connection, source: StoredSource, wrappers: Sequence[Wrapper]) -> None:
    _update(db, source.id, rejected=tuple(each for each in source.rejected if each not in wrappers))


def offer_fix(db: Connection, source_id: int, offer: OfferedFix) -> None:
    _update(db, source_id, offered_fix=offer)


def note_records(
    db: Connection, source_id: int, count: int, digest: str, changed_at: datetime | None = None
) -> None:
    changed = {"changed_at": changed_at} if changed_at else {}
    _update(db, source_id, record_count=count, records_digest=digest, **changed)


def note_feed_key(db: Connection, source_id: int, key: tuple[str, ...]) -> None:
    _update(db, source_id, feed_key=key)


def note_crawl(db: Connection, source_id: int, crawl: Crawl | None) -> None:
    _update(db, source_id, crawl=crawl)


def note_published(
    db: Connection,
    source_id: int,
    result: CheckResult,
    version: int | None,
    fetched_at: datetime | None,
    next_check: NextCheck | None,
    page_review: int | None = None,
    tally: Tally | None = None,
) -> None:
    """Note what is published now, which ends any trouble. A person leaves the schedule alone."""
    _update(
        db,
        source_id,
        **(tally._asdict() if tally else {}),
        **vars(result),
        published_version=version,
        published_at=fetched_at,
        trouble=None,
        review_id=page_review,
        shortcut=next_check.last_verified if next_check else None,
        **({"due_at": next_check.due_at} if next_check else {}),
    )


def note_held(
    db: Connection,
    source_id: int,
    result: CheckResult,
    trouble: Trouble | None,
    review_id: int | None,
    due_at: datetime,
) -> None:
    changes = {"trouble": trouble, "review_id": review_id, "shortcut": None, "due_at": due_at}
    _update(db, source_id, **vars(result), **changes)


def _update(db: Connection, source_id: int, **changes: object) -> None:
    db.execute(_UPDATE, {"source": source_id, **changes})
