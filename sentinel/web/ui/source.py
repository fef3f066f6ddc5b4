"""A source's page."""

from dataclasses import dataclass
from itertools import repeat

from fastapi import APIRouter, Request, Response
from sqlalchemy import Connection

from sentinel.config.shown import shown_settings
from sentinel.errors import SentinelError
from sentinel.model import Record
from sentinel.service.files.export import source_toml
from sentinel.service.output.published import Published, load_published
from sentinel.service.review.queue import count_incidents
from sentinel.service.review.rollback import load_history
from sentinel.service.review.timeline import load_timeline
from sentinel.service.workspace import Refusal, Workspace, now
from sentinel.store.queries import check_log
from sentinel.store.queries.feed import change_history
from sentinel.store.queries.feed.change_history import ChangeFilter
from sentinel.store.queries.overview import standings
from sentinel.store.queries.pages import page_states
from sentinel.store.queries.pages.page_states import PageState
from sentinel.store.schema import StoredPage
from sentinel.web.context import Running
from sentinel.web.rendering import render
from sentinel.web.ui.changes import keys_of, shown_changes
from sentinel.web.ui.comparison import wrapper_diff
from sentinel.web.ui.page_numbers import PageNumbers

router = APIRouter()

# As much as fits the page without crowding out the rest.
RECORDS_PER_PAGE = 25
PAGES_LISTED = 10
CHART_CHECKS = 90
TIMELINE_ENTRIES = 30
LATEST_CHANGES = 6


@dataclass(frozen=True)
class PageList:
    """A stretch of a source's many pages, perhaps of those in one state."""

    state: PageState | None
    counts: dict[str, int]
    numbers: PageNumbers
    rows: list[StoredPage]


@router.get("/sources/{name}")
def source_page(
    request: Request,
    daemon: Running,
    name: str,
    page: int = 1,
    every_check: bool = False,
    pages: int = 1,
    state: PageState | None = None,
) -> Response:
    settings = daemon.workspace.config.sources.get(name)
    with daemon.workspace.store.read_with_feed(name) as db:
        history = load_history(db, name)
        source = history.source
        numbers = PageNumbers(page, source.record_count, RECORDS_PER_PAGE)
        table = load_published(db, source, numbers.start, numbers.size)
        counts = check_log.recent_counts(db, source.id, CHART_CHECKS)
        timeline = load_timeline(db, source.id, TIMELINE_ENTRIES, notable=not every_check)
        events = change_history.newest_first(db, source.id, ChangeFilter(), LATEST_CHANGES)
        (situation,) = standings.situations(db, [source.id], now())
        waiting = count_incidents(db)
        toml = _as_toml(db, daemon.workspace, name)
        listed = _page_list(db, source.id, state, pages) if source.crawl else None
    versions = history.versions
    befores = [None, *(version.wrapper for version in versions)]
    diffs = [
        (new, wrapper_diff(old, new.wrapper)) for old, new in zip(befores, versions, strict=False)
    ]
    return render(
        request,
        "source.html",
        status=table.status,
        situation=situation,
        table=table,
        numbers=numbers,
        counts=counts,
        slots=CHART_CHECKS,
        timeline=timeline,
        every_check=every_check,
        changes=shown_changes(events),
        histories=_histories(table, settings.key if settings else ()),
        waiting=waiting,
        versions=diffs[::-1],
        current=history.version().wrapper if source.wrapper_version else None,
        settings=shown_settings(settings) if settings else {},
        problem=_why_unusable(daemon.workspace, name),
        toml=toml,
        rejected=None if table.status.review else source.review_id,
        declared=settings is not None,
        pushed=settings is not None and settings.push,
        pages=listed,
        has_page=source.snapshot_id is not None,
    )


def _as_toml(db: Connection, workspace: Workspace, name: str) -> str | None:
    try:
        return source_toml(db, workspace.config, name)
    except Refusal:
        return None


def _why_unusable(workspace: Workspace, name: str) -> str:
    try:
        workspace.settings_of(name)
    except SentinelError as error:
        return str(error)
    return ""


def _histories(table: Published, key: tuple[str, ...]) -> list[tuple[Record, str | None]]:
    """Each record's key and, in a source of many, its page."""
    keys = keys_of(table.records, key)
    urls = [each.url for each in table.of_pages] if table.of_pages else repeat(None)
    return list(zip(keys, urls, strict=False))


def _page_list(db: Connection, source_id: int, state: PageState | None, wanted: int) -> PageList:
    counts = page_states.count_by_state(db, source_id)
    numbers = PageNumbers(wanted, counts[state] if state else sum(counts.values()), PAGES_LISTED)
    rows = page_states.in_order(db, source_id, state, numbers.size, skip=numbers.start)
    return PageList(state, counts, numbers, rows)
