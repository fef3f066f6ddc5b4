"""The form that changes the settings of a source that no file declares."""

import tomllib
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Request, Response

from sentinel.config.problems import WRAPPER_KEYS
from sentinel.config.toml.writer import toml_key, toml_value
from sentinel.errors import SentinelError
from sentinel.extract.syntax.paths import FORMAT_KEYS
from sentinel.service.review.queue import count_incidents
from sentinel.service.sources.manage import change_settings, definition_of
from sentinel.service.workspace import source_named
from sentinel.store.queries import wrapper_versions
from sentinel.web.api.bodies import Body, refuse_broken_text
from sentinel.web.context import Actor, Running, refuse_reader
from sentinel.web.rendering import render

router = APIRouter()

NOT_HERE = ("name", "next", *WRAPPER_KEYS, *FORMAT_KEYS)
"""A source keeps its name, and the editor shows what other selectors would publish."""


class Inputs(Body):
    """The settings that have an input of their own. One that is null is left to the defaults."""

    url: str | None
    every: str | None
    cron: str | None
    timezone: str | None
    key: list[str] | None
    tags: list[str] | None


class SettingsForm(Body):
    inputs: Inputs
    others: str
    """As TOML."""


@router.get("/sources/{name}/settings")
def settings_page(request: Request, daemon: Running, name: str) -> Response:
    refuse_reader(request)
    settings = daemon.workspace.config.sources.get(name)
    with daemon.workspace.store.read() as db:
        definition, source = definition_of(db, daemon.workspace, name), source_named(db, name)
        wrapper = wrapper_versions.wrapper(db, source.id, source.wrapper_version)
        waiting = count_incidents(db)
    key, tags = (_as_list(definition.get(each)) for each in ("key", "tags"))
    inherited = settings.follow.inherit if settings and settings.follow else ()
    return render(
        request,
        "settings.html",
        name=name,
        definition=definition,
        key=key,
        tags=tags,
        # The key's own order first, since it is the order in the change feed.
        fields=dict.fromkeys([*key, *(wrapper.fields if wrapper else ()), *inherited]),
        others="".join(_lines(definition).values()),
        waiting=waiting,
    )


@router.post("/sources/{name}/settings")
async def save_settings(daemon: Running, actor: Actor, name: str, form: SettingsForm) -> None:
    try:
        others = tomllib.loads(form.others)
        refuse_broken_text(others)
    except (ValueError, RecursionError) as error:
        raise SentinelError(f"the other settings are not valid TOML: {error}.") from error
    if misplaced := [key for key in others if key in NOT_HERE]:
        raise SentinelError(f"`{misplaced[0]}` cannot be changed here. Use Edit selectors.")
    before = await daemon.workspace.read(definition_of, daemon.workspace, name)
    changes = dict.fromkeys(_lines(before)) | form.inputs.model_dump() | others
    await change_settings(daemon.workspace, name, changes, actor)


def _lines(definition: dict[str, Any]) -> dict[str, str]:
    """The settings that have no input, as TOML. One that TOML cannot hold stays as it is."""
    lines = {}
    for key, value in definition.items():
        if key not in (*NOT_HERE, *Inputs.model_fields):
            with suppress(ValueError):
                lines[key] = f"{toml_key(key)} = {toml_value(value)}\n"
    return lines


def _as_list(written: str | list[str] | None) -> list[str]:
    return [written] if isinstance(written, str) else written or []
