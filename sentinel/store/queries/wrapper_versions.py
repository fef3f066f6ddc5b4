"""Wrapper versions. They are added, and never changed."""

from datetime import datetime

from sqlalchemy import Connection, bindparam, func, insert, select

from sentinel.model import Outcome, Wrapper
from sentinel.store.columns import rows_as
from sentinel.store.queries import sources
from sentinel.store.schema import (
    ACTIONS,
    SOURCES,
    VERSIONS,
    ActionKind,
    Author,
    StoredSource,
    StoredVersion,
)

MOST_SHARED = 5
"""Each is run over the page of every source that breaks."""

_IS_CURRENT = (VERSIONS.c.source_id == SOURCES.c.id) & (
    VERSIONS.c.version == SOURCES.c.wrapper_version
)
_NEWEST = select(func.max(VERSIONS.c.version)).where(VERSIONS.c.source_id == bindparam("source"))
_ADD = insert(VERSIONS)
_WRAPPER = select(VERSIONS.c.wrapper).where(
    VERSIONS.c.source_id == bindparam("source"), VERSIONS.c.version == bindparam("number")
)


def add(
    db: Connection,
    source_id: int,
    wrapper: Wrapper,
    author: Author,
    reasons: tuple[str, ...],
    now: datetime,
    confidence: float | None = None,
    actor: str | None = None,
) -> int:
    version: int = (db.scalar(_NEWEST, {"source": source_id}) or 0) + 1
    row = {"source_id": source_id, "version": version, "wrapper": wrapper, "created_at": now}
    why = {"author": author, "actor": actor, "reasons": reasons, "confidence": confidence}
    db.execute(_ADD, row | why)
    return version


def wrapper(db: Connection, source_id: int, number: int | None) -> Wrapper | None:
    found: Wrapper | None = db.scalar(_WRAPPER, {"source": source_id, "number": number})
    return found


def in_use(db: Connection, source: StoredSource, published: int | None = None) -> Wrapper | None:
    """The current wrapper or, where the page is back in an earlier one's layout, that one.

    `published` is the version that last gave records, if `source` does not say so yet.
    """
    current = wrapper(db, source.id, source.wrapper_version)
    number = published or source.published_version
    earlier = wrapper(db, source.id, number) if number in source.earlier_versions else None
    return earlier.with_rules_of(current) if earlier else current


def of_preset(db: Connection, source: StoredSource) -> tuple[Wrapper, ...]:
    """The wrappers that most other sources of its preset have, and the first repairs that wait."""
    if source.preset is None:
        return ()
    has_it = (SOURCES.c.preset == source.preset) & (SOURCES.c.id != source.id)
    has_it &= SOURCES.c.settings_digest.is_not(None)
    current = select(VERSIONS.c.wrapper).join_from(SOURCES, VERSIONS, _IS_CURRENT).where(has_it)
    usual = current.group_by(VERSIONS.c.wrapper).order_by(func.count().desc(), VERSIONS.c.wrapper)
    found = list(db.scalars(usual.limit(MOST_SHARED)))
    waiting = select(SOURCES.c.trouble).where(has_it, SOURCES.c.outcome == Outcome.SUSPECT)
    for trouble in db.scalars(waiting.order_by(SOURCES.c.checked_at).limit(MOST_SHARED)):
        if trouble and trouble.proposal and trouble.proposal not in found:
            found.append(trouble.proposal)
    return tuple(found)


def compare_with_file(db: Connection, name: str, published: int | None = None) -> None:
    """Note whether the source's file is behind, after a change to either of the two wrappers."""
    source = sources.find(db, name)
    assert source is not None
    behind = in_use(db, source, published) not in (None, source.declaration.wrapper)
    if behind != source.file_behind:
        sources.note_file_behind(db, source.id, behind)


def author(db: Connection, source_id: int, number: int | None) -> Author | None:
    query = _WRAPPER.with_only_columns(VERSIONS.c.author)
    found: Author | None = db.scalar(query, {"source": source_id, "number": number})
    return found


def chosen_in_group(
    db: Connection, group: str, since: datetime, but: int
) -> tuple[str, Wrapper] | None:
    """The newest wrapper that a person chose for another source of the group, with its name."""
    shared = select(ACTIONS.c.id).where(
        ACTIONS.c.source_id == SOURCES.c.id,
        ACTIONS.c.wrapper_version == VERSIONS.c.version,
        ACTIONS.c.kind == ActionKind.SHARED,
    )
    query = select(SOURCES.c.name, VERSIONS.c.wrapper).join_from(SOURCES, VERSIONS, _IS_CURRENT)
    query = query.where(
        SOURCES.c.template_group == group,
        VERSIONS.c.author.in_([Author.REVIEW, Author.EDIT]),
        VERSIONS.c.created_at > since,
        SOURCES.c.id != but,
        ~shared.exists(),
    )
    row = db.execute(query.order_by(VERSIONS.c.created_at.desc()).limit(1)).first()
    return None if row is None else (row.name, row.wrapper)


def history(db: Connection, source_id: int) -> list[StoredVersion]:
    query = select(VERSIONS).where(VERSIONS.c.source_id == source_id).order_by(VERSIONS.c.version)
    return rows_as(StoredVersion, db, query)
