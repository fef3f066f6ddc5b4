"""A source's wrapper: its versions, and trying and committing another."""

import json
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query
from fastapi.responses import HTMLResponse

from sentinel.errors import SentinelError
from sentinel.extract import parse_wrapper
from sentinel.model import Wrapper
from sentinel.service.output.serialize import candidate_line, rollback_line, version_line
from sentinel.service.review.preview import load_previewer
from sentinel.service.review.rollback import plan_rollback, roll_back, wrapper_history
from sentinel.web.api import bodies, schemas
from sentinel.web.api.cursors import LARGEST_BIG_ID, USUAL_LIMIT, After, Limit, number_in, page_of
from sentinel.web.api.schemas import Collection
from sentinel.web.context import Actor, Daemon, Running
from sentinel.web.rendering import STATIC, Json

router = APIRouter(prefix="/sources/{name}", tags=["wrappers"])

PAGE_STYLE = "".join((STATIC / name).read_text("utf-8") for name in ("colours.css", "saved.css"))
# The second lock: the page holds no script or address, and could use none. Only its origin is
# kept, so that the review page around it can listen for clicks.
PAGE_POLICY = (
    "sandbox allow-same-origin; default-src 'none'; base-uri 'none'; form-action 'none'; "
    "style-src 'unsafe-inline'; frame-ancestors 'self'"
)


@router.get("/wrappers", response_model=Collection[schemas.Version])
def list_versions(
    daemon: Running, name: str, after: After = None, limit: Limit = USUAL_LIMIT
) -> Json:
    """Oldest first, with who made each and why."""
    history, last = wrapper_history(daemon.workspace, name), number_in(after) or 0
    found = [version for version in history.versions if version.version > last]
    return page_of(found, limit, partial(version_line, history.source), lambda v: v.version)


@router.post("/wrappers", response_model=schemas.Report)
async def edit_wrapper(daemon: Running, actor: Actor, name: str, body: bodies.Edit) -> Json:
    """Commit a wrapper as the next version, and publish what it finds on the newest snapshot."""
    wrapper = body.wrapper.parsed()
    report = await daemon.reviewer(actor).edit(name, wrapper, body.snapshot, body.replaces)
    return Json(asdict(report))


@router.post("/rollback", response_model=schemas.Report)
async def roll_back_wrapper(
    daemon: Running, actor: Actor, name: str, body: bodies.Rollback | None = None
) -> Json:
    """Go back to an earlier version, and to the last records that it published."""
    body = body or bodies.Rollback()
    shown = (body.replaces, body.snapshot) if body.replaces else None
    report = await roll_back(daemon.workspace, daemon.runner, name, body.to, actor, shown)
    return Json(asdict(report))


@router.get("/rollback", response_model=schemas.RollbackPreview)
async def preview_rollback(daemon: Running, name: str, to: int | None = None) -> Json:
    """What a rollback would do. Nothing is stored."""
    return Json(rollback_line(await plan_rollback(daemon.workspace, daemon.runner, name, to)))


@router.post("/preview", response_model=schemas.Preview)
async def preview_wrapper(daemon: Running, name: str, body: bodies.WrapperOnSnapshot) -> Json:
    """What a wrapper finds on a snapshot. Nothing is stored."""
    previewer = await load_previewer(daemon.workspace, daemon.runner, name, body.snapshot)
    records, verdict = await previewer.preview(body.wrapper.parsed())
    return Json({"snapshot": previewer.snapshot_id, **asdict(verdict), "records": records})


@router.post("/candidates", response_model=Collection[schemas.Candidate])
async def find_candidates(daemon: Running, name: str, body: bodies.Pointers) -> Json:
    """Wrappers that find the values pointed at, best first. Nothing is stored."""
    previewer = await load_previewer(daemon.workspace, daemon.runner, name, body.snapshot)
    found = await previewer.point_at(body.pointers, body.wrapper.parsed() if body.wrapper else None)
    return Json({"items": [candidate_line(candidate) for candidate in found], "next": None})


@router.get(
    "/snapshots/{snapshot}/page",
    response_class=Json,
    responses={200: {"content": {"text/html": {}}}},
)
async def show_saved_page(
    daemon: Running,
    name: str,
    snapshot: Annotated[int, Path(ge=1, le=LARGEST_BIG_ID)],
    wrapper: Annotated[str | None, Query(description="As JSON. Its nodes are marked.")] = None,
) -> HTMLResponse:
    """A snapshot's first page as HTML with its safe styles, and no scripts or addresses."""
    previewer = await load_previewer(daemon.workspace, daemon.runner, name, snapshot)
    marked = await wrapper_in_query(daemon, wrapper) if wrapper else None
    content = await previewer.show(marked)
    page = f"<!doctype html><title>Saved page</title><style>{PAGE_STYLE}</style><body>{content}"
    headers = {"Content-Security-Policy": PAGE_POLICY}
    return HTMLResponse(page.encode(errors="replace"), headers=headers)


async def wrapper_in_query(daemon: Daemon, text: str) -> Wrapper:
    """In a worker: a reader may ask for this, and a pattern can be costly even to compile."""
    return await daemon.runner.run(parse_wrapper, _table_in(text))


def _table_in(text: str) -> dict[str, Any]:
    try:
        return bodies.WrittenWrapper.model_validate(json.loads(text)).model_dump()
    except (ValueError, RecursionError) as error:
        raise SentinelError('`wrapper` must be JSON, as in {"item": "li"}.') from error
