"""Adding, changing, removing and pausing sources with no edit of the config file."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from sentinel.config import Config, untrusted_source
from sentinel.config.many_pages import PAGE_KEYS
from sentinel.errors import SentinelError
from sentinel.service.workspace import Refusal, Workspace, now, source_named
from sentinel.store.queries import actions, sources, wrapper_versions
from sentinel.store.queries.overview import statuses
from sentinel.store.queries.overview.statuses import Status
from sentinel.store.schema import ActionKind, Declaration, StoredSource

RIVALS = ({"every", "cron"}, set(PAGE_KEYS))


def status_of(db: Connection, name: str) -> Status:
    return statuses.of_source(db, source_named(db, name).id)


async def define_source(workspace: Workspace, definition: Mapping[str, Any], actor: str) -> Status:
    """Add a source, given as a [[sources]] table. A removed name regains its history."""
    settings = untrusted_source(definition, workspace.config)
    name = settings.name

    def store(db: Connection) -> None:
        source = sources.find(db, name)
        if source and (source.definition or source.settings_digest):
            raise Refusal(f'there is a source "{name}" already. Choose another name.')
        if source:
            # What is given now is no edit of what was given before the source was removed.
            sources.forget_declared_wrapper(db, source)
        source = source or sources.add(db, name, Declaration(settings.public_url))
        sources.define(db, source.id, _without_nulls(definition))

    await workspace.redefine(store, actor)
    return await workspace.read(status_of, name)


def definition_of(db: Connection, workspace: Workspace, name: str) -> dict[str, Any]:
    """The settings of a source that was made through the API, as they were given."""
    source = source_named(db, name)
    _refuse_if_in_file(workspace, name)
    if source.definition is None:
        raise Refusal(f'source "{name}" was removed, and has no settings. Add it again.')
    return source.definition


async def replace_settings(
    workspace: Workspace, name: str, table: Mapping[str, Any], actor: str
) -> Status:
    await workspace.redefine(lambda db: _store_settings(db, workspace, name, table, actor), actor)
    return await workspace.read(status_of, name)


async def change_settings(
    workspace: Workspace, name: str, changes: Mapping[str, Any], actor: str
) -> Status:
    """None takes a setting away, and so does giving its rival, as `cron` is of `every`."""
    given = _without_nulls(changes).keys()
    excluded = {key for rivals in RIVALS if rivals & given for key in rivals}

    def store(db: Connection) -> None:
        before = definition_of(db, workspace, name)
        kept = {key: None if key in excluded else value for key, value in before.items()}
        _store_settings(db, workspace, name, {**kept, **changes}, actor)

    await workspace.redefine(store, actor)
    return await workspace.read(status_of, name)


def _store_settings(
    db: Connection, workspace: Workspace, name: str, table: Mapping[str, Any], actor: str
) -> None:
    source, written = source_named(db, name), {"name": name, **_without_nulls(table)}
    _refuse_if_in_file(workspace, name)
    if written["name"] != name:
        raise SentinelError("a source cannot be renamed. Leave `name` out.")
    if source.definition is None:
        sources.forget_declared_wrapper(db, source)
    else:
        written |= _fields_in_use(db, workspace.config, source, written)
    untrusted_source(written, workspace.config)
    if written != source.definition:
        sources.define(db, source.id, written)
        actions.add(db, source.id, ActionKind.CONFIGURED, actor, now())


def _fields_in_use(
    db: Connection, config: Config, source: StoredSource, table: Mapping[str, Any]
) -> dict[str, Any]:
    """The wrapper in use, if the editor gave it other fields and `table` leaves its own as it was.

    A key or a filter is then judged by the fields that the records really have.
    """
    in_use = wrapper_versions.wrapper(db, source.id, source.wrapper_version)
    bare = untrusted_source({**table, "key": [], "where": {}, "unless": {}}, config)
    declared, names = source.declaration, bare.wrapper.fields if bare.wrapper else bare.examples[0]
    is_as_before = bare.wrapper == declared.wrapper and declared.examples in ((), bare.examples)
    if not (in_use and is_as_before) or set(names) == set(in_use.fields):
        return {}
    written = in_use.to_dict()
    shared = config.presets.get(bare.preset or "", {}).get("fields", {})
    left_out = {name: False for name in shared if name not in in_use.fields}
    return written | {"fields": written["fields"] | left_out}


def _without_nulls(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value is not None}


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
