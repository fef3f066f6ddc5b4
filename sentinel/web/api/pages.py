"""The pages of a source that has many: their states, and pushing and removing one."""

import asyncio
from dataclasses import asdict
from functools import partial
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import AwareDatetime
from starlette.requests import ClientDisconnect

from sentinel.config import Source
from sentinel.errors import SentinelError
from sentinel.fetch.http.decompress import TooLarge, decompressed
from sentinel.service.check.push import Push, remove_page
from sentinel.service.output.serialize import page_line, status_line
from sentinel.service.sources.manage import status_of
from sentinel.service.workspace import source_named
from sentinel.store.queries.pages import page_states
from sentinel.store.queries.pages.page_states import PageState
from sentinel.web.api import schemas
from sentinel.web.api.cursors import LARGEST_BIG_ID, USUAL_LIMIT, After, Limit, number_in, page_of
from sentinel.web.api.schemas import Collection
from sentinel.web.context import Running
from sentinel.web.rendering import Json

router = APIRouter(prefix="/sources/{name}/pages", tags=["pages"])

ANY_BYTES = {"content": {"*/*": {"schema": {"type": "string", "format": "binary"}}}}


@router.get("", response_model=Collection[schemas.Page])
def list_pages(
    daemon: Running,
    name: str,
    state: PageState | None = None,
    after: After = None,
    limit: Limit = USUAL_LIMIT,
) -> Json:
    """In the order in which they became known. A source with one `url` has none."""
    last = number_in(after, LARGEST_BIG_ID) or 0
    with daemon.workspace.store.read() as db:
        found = page_states.in_order(db, source_named(db, name).id, state, limit + 1, after=last)
    return page_of(found, limit, page_line, lambda page: page.id)


@router.post("", response_model=schemas.PushReport, openapi_extra={"requestBody": ANY_BYTES})
async def push_page(
    request: Request,
    daemon: Running,
    name: str,
    url: Annotated[str, Query(description="The page's address. Its links resolve against it.")],
    fetched_at: Annotated[AwareDatetime | None, Query(description="Default: now.")] = None,
) -> Json:
    """Verify a page that you fetched, and publish its records. Takes SENTINEL_PUSH_TOKEN too."""
    _allow_only(request, "url", "fetched_at")
    push = Push(url, request.headers.get("content-type"), fetched_at, partial(_body, request))
    result = await daemon.pushes.ingest(name, push)
    return Json(asdict(result.report) | {"records": result.records})


@router.delete("", response_model=schemas.Source)
async def remove_pushed_page(request: Request, daemon: Running, name: str, url: str) -> Json:
    """Its records are removed too."""
    _allow_only(request, "url")
    await remove_page(daemon.workspace, name, url)
    return Json(status_line(await daemon.workspace.read(status_of, name)))


def _allow_only(request: Request, *parameters: str) -> None:
    """Else all that follows an `&` in the address would be lost, and two pages would be one."""
    if unknown := request.query_params.keys() - set(parameters):
        raise SentinelError(f"`{min(unknown)}` is no parameter. Percent-encode the page's `url`.")


async def _body(request: Request, settings: Source) -> bytes:
    """The page's bytes, within the limits that a fetch of it would have."""
    limit, received = settings.max_size, bytearray()
    try:
        async with asyncio.timeout(settings.timeout.total_seconds()):
            async for chunk in request.stream():
                received += chunk
                if len(received) > limit:
                    raise TooLarge(limit)
        encodings = request.headers.get("content-encoding", "")
        return await asyncio.to_thread(decompressed, bytes(received), encodings, limit)
    except TooLarge as error:
        raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, str(error)) from None
    except (TimeoutError, ClientDisconnect):
        message = "The page did not arrive whole within the source's `timeout`."
        # Or the connection would stay open for as long as the client stalls.
        raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, message, {"Connection": "close"}) from None
