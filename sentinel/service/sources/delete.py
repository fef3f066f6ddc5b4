"""Deleting a source with its history."""

from datetime import UTC, datetime

from sqlalchemy import Connection

from sentinel.service.workspace import Refusal, Workspace, now, source_named
from sentinel.store import erasure
from sentinel.store.queries import records, sources
from sentinel.store.queries.feed import feed_keys
from sentinel.store.queries.overview import statuses
from sentinel.store.queries.overview.statuses import Status
from sentinel.store.queries.pages import page_records, source_pages

END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC)


def deletable(db: Connection, workspace: Workspace, name: str) -> Status:
    """The status of a source that can be deleted. For any other, raises with the reason."""
    status = statuses.of_source(db, source_named(db, name).id)
    if name in workspace.file.sources:
        raise Refusal(f'source "{name}" is declared in the config. Remove it there first.')
    followers = (each.name for each in workspace.config.followers.get(name, ()))
    if follower := next((each for each in followers if each != name), None):
        raise Refusal(f'source "{follower}" follows the links of "{name}". Remove that one first.')
    return status


async def delete_source(workspace: Workspace, name: str, actor: str) -> Status:
    """Delete a source that no file declares, and give its last status.

    Each published record gets a `removed` event in the change feed.
    """
    status = await workspace.read(deletable, workspace, name)

    def stop(db: Connection) -> None:
        sources.remove_definition(db, deletable(db, workspace, name).id)

    await workspace.redefine(stop, actor)
    while not await workspace.write(_delete_some, name):
        pass
    return status


def _delete_some(db: Connection, name: str) -> bool:
    """Whether that was all. Many pages go in steps, so that no check waits long."""
    source, time = source_named(db, name), now()
    if source.settings_digest:
        raise Refusal(f'source "{name}" was added again meanwhile, so it stays.')
    key = feed_keys.in_use(db, source) or ()
    if pages := source_pages.unlisted(db, source.id, END_OF_TIME, source_pages.REMOVED_AT_ONCE):
        for page in pages:
            page_records.replace(db, page, (), key, page.published_version, time)
        source_pages.remove(db, pages)
        left = source.record_count - sum(page.record_count for page in pages)
        sources.note_records(db, source.id, left, f"{left} left")
        return False
    records.replace(db, source, (), key, source.published_version, time)
    erasure.erase(db, source.id)
    return True
