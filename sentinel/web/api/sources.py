"""Sources: their states and checks, and making, changing and pausing them."""

from dataclasses import asdict
from functools import partial
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from sentinel.config.shown import shown_settings
from sentinel.service.files.export import source_toml
from sentinel.service.output.serialize import action_line, candidate_line, check_line, status_line
from sentinel.service.sources import manage, suggestions
from sentinel.service.sources.delete import delete_source
from sentinel.service.workspace import now, source_named
from sentinel.store.queries import actions, check_log
from sentinel.store.queries.overview import statuses
from sentinel.store.queries.overview.statuses import Filter, Origin, State
from sentinel.web.api import bodies, schemas
from sentinel.web.api.bodies import Words
from sentinel.web.api.cursors import LARGEST_BIG_ID, USUAL_LIMIT, After, Limit, number_in, page_of
from sentinel.web.api.schemas import Collection
from sentinel.web.api.selection import Names, Tags
from sentinel.web.context import Actor, Running
from sentinel.web.rendering import Json

TOML = "application/toml"

router = APIRouter(tags=["sources"])


@router.get("/sources", response_model=Collection[schemas.Source])
def list_sources(
    daemon: Running,
    source: Names,
    tag: Tags,
    q: Words = "",
    state: State | None = None,
    group: Words = "",
    preset: Words = "",
    file_behind: bool | None = None,
    origin: Origin | None = None,
    stale: Annotated[bool, Query(description="Only those whose records are stale.")] = False,
    after: After = None,
    limit: Limit = USUAL_LIMIT,
) -> Json:
    """Oldest first. Each word of `q` must be in the name or the address."""
    wanted = Filter(
        q,
        state,
        group,
        names=tuple(source),
        tags=tuple(tag),
        preset=preset,
        file_behind=file_behind,
        origin=origin,
        stale_at=now() if stale else None,
    )
    with daemon.workspace.store.read() as db:
        found = statuses.in_order(db, wanted, number_in(after) or 0, limit + 1)
    return page_of(found, limit, status_line, lambda status: status.id)


@router.post("/sources", status_code=201, response_model=schemas.Source)
async def add_source(daemon: Running, actor: Actor, body: bodies.NewSource) -> Json:
    """It lives in the database, and is checked at once."""
    status = await manage.define_source(daemon.workspace, body.model_dump(), actor)
    return Json(status_line(status), 201, {"Location": f"/api/v1/sources/{quote(status.source)}"})


@router.get("/sources/{name}", response_model=schemas.SourceWithSettings)
def get_source(daemon: Running, name: str) -> Json:
    settings = daemon.workspace.config.sources.get(name)
    with daemon.workspace.store.read() as db:
        line = status_line(manage.status_of(db, name))
    return Json(line | {"settings": shown_settings(settings) if settings else None})


@router.get(
    "/sources/{name}/toml",
    response_class=Response,
    responses={200: {"content": {TOML: {}}}},
)
def export_source(daemon: Running, name: str) -> Response:
    """A source that was made through the API, as a table with which a file can take it over."""
    with daemon.workspace.store.read() as db:
        return Response(source_toml(db, daemon.workspace.config, name), media_type=TOML)


@router.put("/sources/{name}", response_model=schemas.Source)
async def replace_source(
    daemon: Running, actor: Actor, name: str, body: bodies.SourceSettings
) -> Json:
    """Replace all settings of a source that was made through the API."""
    status = await manage.replace_settings(daemon.workspace, name, body.model_dump(), actor)
    return Json(status_line(status))


@router.patch("/sources/{name}", response_model=schemas.Source)
async def change_source(
    daemon: Running, actor: Actor, name: str, body: bodies.SourceSettings
) -> Json:
    """Change some settings of a source that was made through the API. Null takes one away."""
    changes = body.model_dump(exclude_unset=True)
    return Json(status_line(await manage.change_settings(daemon.workspace, name, changes, actor)))


@router.delete("/sources/{name}", response_model=schemas.Source)
async def remove_source(daemon: Running, actor: Actor, name: str, purge: bool = False) -> Json:
    """Stop a source that was made through the API. Its records and history stay.

    With `purge`, any source that no file declares is deleted with them.
    """
    remove = delete_source if purge else manage.remove_source
    return Json(status_line(await remove(daemon.workspace, name, actor)))


@router.post("/sources/{name}/pause", response_model=schemas.Source)
def pause_source(daemon: Running, actor: Actor, name: str) -> Json:
    return Json(status_line(manage.set_paused(daemon.workspace, name, True, actor)))


@router.post("/sources/{name}/resume", response_model=schemas.Source)
def resume_source(daemon: Running, actor: Actor, name: str) -> Json:
    return Json(status_line(manage.set_paused(daemon.workspace, name, False, actor)))


@router.post("/sources/{name}/checks", response_model=schemas.Report)
async def check_source(daemon: Running, name: str) -> Json:
    """Check it now, and answer when that is done."""
    daemon.workspace.settings_of(name)
    return Json(asdict(await daemon.checker.check(name)))


@router.get("/sources/{name}/checks", response_model=Collection[schemas.Check])
def list_checks(
    daemon: Running,
    name: str,
    notable: bool = False,
    after: After = None,
    limit: Limit = USUAL_LIMIT,
) -> Json:
    """Newest first. With `notable`, only those that changed the outcome or the version."""
    before = number_in(after, LARGEST_BIG_ID)
    with daemon.workspace.store.read() as db:
        source = source_named(db, name)
        found = check_log.newest_first(db, source.id, limit + 1, before, notable=notable)
    return page_of(found, limit, partial(check_line, name), lambda check: check.id)


@router.get("/sources/{name}/actions", response_model=Collection[schemas.Action])
def list_actions(
    daemon: Running, name: str, after: After = None, limit: Limit = USUAL_LIMIT
) -> Json:
    """Each answer, edit, rollback and pause, with who and when. Newest first."""
    with daemon.workspace.store.read() as db:
        found = actions.newest_first(db, source_named(db, name).id, limit + 1, number_in(after))
    return page_of(found, limit, partial(action_line, name), lambda action: action.id)


@router.post("/suggestions", response_model=Collection[schemas.Suggestion])
async def suggest_wrappers(daemon: Running, body: bodies.PageWithExamples) -> Json:
    """Fetch a page, and rank wrappers that find the examples on it. Nothing is stored."""
    found = await suggestions.suggest_wrappers(
        daemon.workspace, daemon.checker, daemon.runner, body.model_dump()
    )
    lines = [
        candidate_line(offer.candidate)
        | {"not_found": offer.not_found, "types": {n: t.type for n, t in offer.types.items()}}
        | ({"url": offer.feed} if offer.feed else {})
        for offer in found
    ]
    return Json({"items": lines, "next": None})
