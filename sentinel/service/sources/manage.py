"""Adding, changing, removing and pausing sources with no edit of the config file."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from sentinel.config import untrusted_source
from sentinel.service.workspace import Refusal, Workspace, now, source_named
from sentinel.store.queries import actions, sources, statuses
from sentinel.store.queries.statuses import Status
from sentinel.store.schema import ActionKind, Declaration


def status_of(db: Connection, name: str) -> Status:
    return statuses.of_source(db, source_named(db, name).id)


async def define_source(
    workspace: Workspace, definition: Mapping[str, Any], actor: str, *, replacing: bool = False
) -> Status:
    """Add or replace a source, given as a [[sources]] table. A removed name regains its history."""
    settings = untrusted_source(definition, workspace.config)
    name = settings.name
    written = {key: value for key, value in definition.items() if value is not None}

    def store(db: Connection) -> None:
        if replacing:
            _refuse_if_in_file(workspace, source_named(db, name).name)
        source = sources.find(db, name)
        if source and not replacing and (source.definition or source.settings_digest):
            raise Refusal(f'there is a source "{name}" already. Choose another name.')
        if source and not replacing:
            # What is given now is no edit of what was given before the source was removed.
            sources.forget_declared_wrapper(db, source)
        source = source or sources.add(db, name, Declaration(settings.public_url))
        sources.define(db, source.id, written)

    await workspace.redefine(store, actor)
    return await workspace.read(status_of, name)


async def remove_source(workspace: Workspace, name: str, actor: str) -> Status:
    """Stop the checks of a source that was made through the API. Its records and history stay."""

    def store(db: Connection) -> None:
        source = source_named(db, name)
        _refuse_if_in_file(workspace, name)
        sources.remove_definition(db, source.id)

    await workspace.redefine(store, actor)
    return await workspace.read(status_of, name)


def set_paused(workspace: Workspace, name: str, paused: bool, actor: str) -> Status:
    """Pause or resume a source. One that is resumed is due at once."""
    workspace.settings_of(name)
    with workspace.store.write() as db:
        source = source_named(db, name)
        if source.paused != paused:
            sources.set_paused(db, source.id, paused, now())
            kind = ActionKind.PAUSED if paused else ActionKind.RESUMED
            actions.add(db, source.id, kind, actor, now())
        return statuses.of_source(db, source.id)


def _refuse_if_in_file(workspace: Workspace, name: str) -> None:
    settings = workspace.config.sources.get(name)
    if settings and settings.trusted:
        raise Refusal(f'source "{name}" is declared in the config file. Change it there.')
