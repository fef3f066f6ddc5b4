"""The REST API. `service.output.serialize` makes its items, and `schemas` describes them."""

from fastapi import APIRouter, Depends, Request
from fastapi.security import HTTPBearer

from sentinel.errors import SentinelError
from sentinel.web.api import changes, pages, records, reviews, sources, wrappers
from sentinel.web.api.schemas import Problem

# Only documents the token. The middleware checks it, for every route at once.
BEARER = Depends(HTTPBearer(auto_error=False, description="SENTINEL_TOKEN or SENTINEL_READ_TOKEN"))


async def _refuse_query_on_action(request: Request) -> None:
    """If it were ignored, `approve?candidate=2` would approve candidate 1."""
    allowed = {"purge"} if request.method == "DELETE" else set()
    if request.method != "GET" and request.query_params.keys() - allowed:
        raise SentinelError("an action takes no query. Send its arguments as a JSON body.")


router = APIRouter(
    prefix="/api/v1",
    dependencies=[BEARER],
    responses={
        "4XX": {"model": Problem, "description": "Refused. Nothing was changed."},
        503: {"model": Problem, "description": "The database cannot be used."},
    },
)
for module in (sources, records, changes, wrappers, reviews):
    router.include_router(module.router, dependencies=[Depends(_refuse_query_on_action)])
# The body of a push is the page, so its arguments are in the query.
router.include_router(pages.router)
