"""What consumers get: each source's last good records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sentinel.model import Outcome, Record
from sentinel.service.workspace import Workspace, source_named
from sentinel.store import records, sources, versions
from sentinel.store.sources import Status


@dataclass(frozen=True)
class Published:
    source: str
    fields: tuple[str, ...]
    records: list[Record]
    wrapper_version: int | None
    fetched_at: datetime | None
    """None until the first good check."""
    outcome: Outcome | None
    """Of the last check. Unless it published, the records are stale."""


def published(workspace: Workspace, names: Sequence[str] = ()) -> Iterator[Published]:
    """Of these sources, or of all in the config, as they stood at one moment."""
    with workspace.store.read() as db:
        chosen = [
            source_named(db, name) for name in dict.fromkeys(names or workspace.config.sources)
        ]
        for source in chosen:
            rows = records.load(db, source.id)
            if rows:
                fields = tuple(rows[0])
            elif wrapper := versions.wrapper(db, source.id, source.wrapper_version):
                fields = tuple(wrapper.fields)
            else:
                fields = tuple(next(iter(source.declaration.examples), ()))
            yield Published(
                source.name,
                fields,
                rows,
                source.published_version,
                source.published_at,
                source.outcome,
            )


def statuses(workspace: Workspace) -> list[Status]:
    """Of every source, the paused ones too."""
    with workspace.store.read() as db:
        return sources.statuses(db)
