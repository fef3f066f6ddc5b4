"""The overview of all sources, and the queue of incidents."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from http import HTTPStatus
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy import Connection

from sentinel.service.review.queue import Review, load_review
from sentinel.service.workspace import now
from sentinel.store.queries import check_log
from sentinel.store.queries.incidents import Waiting, incidents
from sentinel.store.queries.overview import standings
from sentinel.store.queries.overview.standings import BROKEN, STALE, URGENCY, Order, Standing
from sentinel.store.queries.overview.statuses import Filter
from sentinel.web.api.bodies import Words
from sentinel.web.context import Running
from sentinel.web.rendering import render
from sentinel.web.ui.page_numbers import PageNumbers

router = APIRouter()

# As much as fits a row, and a screen.
INCIDENTS_PER_PAGE = 25
CHART_CHECKS = 24
MOST_INCIDENTS = 5
VIEWS: dict[str, tuple[Standing, ...]] = {
    "": tuple(each for each in URGENCY if each != "removed"),
    "stale": STALE,
    "broken": BROKEN,
    **{each: (each,) for each in URGENCY},
}
"""What each value of `state` shows."""


@dataclass(frozen=True)
class QueuedIncident:
    first: Review
    others: Sequence[Waiting]


@router.get("/")
def overview(
    request: Request,
    daemon: Running,
    q: Words = "",
    state: Standing | Literal["", "broken", "stale"] = "",
    tag: Words = "",
    group: Words = "",
    preset: Words = "",
    behind: bool = False,
    sort: Order | Literal[""] = "",
    page: int = 1,
) -> Response:
    time, tags = now(), (tag,) if tag else ()
    wanted = Filter(q, group=group, tags=tags, preset=preset, file_behind=behind or None)
    with daemon.workspace.store.read() as db:
        overall = standings.count(db, Filter(), time)
        counts = standings.count(db, wanted, time) if any(astuple(wanted)) else overall
        totals = {name: sum(counts[each] for each in among) for name, among in VIEWS.items()}
        numbers = PageNumbers(page, totals[state])
        stretch = range(numbers.start, numbers.stop)
        shown = standings.listed(db, wanted, VIEWS[state], sort or "urgency", stretch, time)
        rows = [(each, check_log.recent_counts(db, each.status.id, CHART_CHECKS)) for each in shown]
        waiting = incidents(db)
        first = _described(db, waiting[:MOST_INCIDENTS])
        all_tags, files_behind = standings.count_tags(db), standings.count_behind(db, wanted)
    filters = {"q": q, "state": state, "tag": tag, "group": group, "preset": preset}
    return render(
        request,
        "overview.html",
        overall=overall,
        totals=totals,
        tags=all_tags,
        files_behind=files_behind,
        rows=rows,
        numbers=numbers,
        incidents=first,
        waiting=len(waiting),
        query=filters | {"behind": behind, "sort": sort},
        slots=CHART_CHECKS,
    )


@router.get("/reviews")
def queue(request: Request, daemon: Running, page: int = 1) -> Response:
    with daemon.workspace.store.read() as db:
        waiting = incidents(db)
        numbers = PageNumbers(page, len(waiting), INCIDENTS_PER_PAGE)
        shown = _described(db, waiting[numbers.start : numbers.stop])
    return render(request, "queue.html", incidents=shown, numbers=numbers, waiting=len(waiting))


@router.get("/reviews/next")
def next_review(daemon: Running, after: int | None = None) -> Response:
    """The incident that follows in the queue, or else the first, or else the overview."""
    with daemon.workspace.store.read() as db:
        queued = [[waiting.id for waiting in incident] for incident in incidents(db)]
    if len(queued) == 1:
        queued = [[review_id] for review_id in queued[0]]
    place = next((n for n, incident in enumerate(queued, 1) if after in incident), 0)
    address = f"/reviews/{queued[place % len(queued)][0]}" if queued else "/"
    return RedirectResponse(address, HTTPStatus.SEE_OTHER)


def _described(db: Connection, waiting: list[list[Waiting]]) -> list[QueuedIncident]:
    return [QueuedIncident(load_review(db, first.id), others) for first, *others in waiting]
