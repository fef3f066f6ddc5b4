"""A source's page, and the page that adds one."""

from fastapi import APIRouter, Request, Response

from sentinel.service.published import load_published
from sentinel.service.sources import suggest_wrappers
from sentinel.service.wrappers import load_history
from sentinel.store import checks
from sentinel.web.api.bodies import Wanted
from sentinel.web.context import Running
from sentinel.web.rendering import render
from sentinel.web.ui.comparison import wrapper_diff
from sentinel.web.ui.pager import Pager

router = APIRouter()

CHART_CHECKS = 90
TIMELINE_ENTRIES = 30


@router.get("/sources/{name}")
def source_page(request: Request, daemon: Running, name: str, page: int = 1) -> Response:
    with daemon.workspace.store.read() as db:
        history = load_history(db, name)
        source = history.source
        pager = Pager(page, source.record_count, 25)
        table = load_published(db, source, pager.start, pager.size)
        counts = checks.recent_counts(db, source.id, CHART_CHECKS)
        timeline = checks.newest_first(db, source.id, TIMELINE_ENTRIES, notable=True)
    versions = history.versions
    befores = [None, *(version.wrapper for version in versions)]
    diffs = [
        (new, wrapper_diff(old, new.wrapper)) for old, new in zip(befores, versions, strict=False)
    ]
    return render(
        request,
        "source.html",
        status=table.status,
        table=table,
        pager=pager,
        counts=counts,
        slots=CHART_CHECKS,
        timeline=timeline,
        versions=diffs[::-1],
        current=history.version().wrapper if source.wrapper_version else None,
        declared=name in daemon.workspace.config.sources,
        has_page=source.snapshot_id is not None,
    )


@router.get("/add")
async def add_page(request: Request) -> Response:
    return render(request, "add.html")


@router.post("/add")
async def suggestions(request: Request, daemon: Running, body: Wanted) -> Response:
    found = await suggest_wrappers(daemon.workspace, daemon.runner, body.model_dump())
    return render(request, "suggestions.html", candidates=found)
