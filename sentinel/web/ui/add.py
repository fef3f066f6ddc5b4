"""The page that makes a source from an address and examples."""

from fastapi import APIRouter, Request, Response

from sentinel.service.review.queue import count_incidents
from sentinel.service.sources.suggestions import suggest_wrappers
from sentinel.web.api.bodies import PageWithExamples
from sentinel.web.context import Running, refuse_reader
from sentinel.web.rendering import render

router = APIRouter()

LEAST_CONFIDENCE = 0.01
"""Below this, a wrapper that lacks an example is only the least unlikely list on the page."""


@router.get("/add")
async def add_page(request: Request, daemon: Running) -> Response:
    refuse_reader(request)
    return render(request, "add.html", waiting=await daemon.workspace.read(count_incidents))


@router.post("/add")
async def suggestions(request: Request, daemon: Running, body: PageWithExamples) -> Response:
    found = await suggest_wrappers(
        daemon.workspace, daemon.checker, daemon.runner, body.model_dump()
    )
    first = found[0].not_found if found else []
    nowhere = [value for value in first if all(value in offer.not_found for offer in found)]
    shown = [o for o in found if not o.not_found or o.candidate.confidence >= LEAST_CONFIDENCE]
    chosen = next((offer for offer in shown if not offer.not_found), None)
    return render(request, "suggestions.html", offers=shown, chosen=chosen, nowhere=nowhere)
