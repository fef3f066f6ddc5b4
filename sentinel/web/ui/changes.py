"""The page of a source's changes: by time, by words, or of one record."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from itertools import groupby
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Request, Response
from pydantic import BeforeValidator, Field

from sentinel.model import Record
from sentinel.service.output.serialize import changed_fields
from sentinel.service.output.wording import as_text
from sentinel.service.review.queue import count_incidents
from sentinel.service.workspace import now, source_named
from sentinel.store.queries.feed import change_feed, change_history
from sentinel.store.queries.feed.change_history import ChangeFilter
from sentinel.store.schema import ChangeKind, StoredChange
from sentinel.web.api.bodies import Words
from sentinel.web.api.changes import Address, key_in
from sentinel.web.api.cursors import LARGEST_BIG_ID, number_in
from sentinel.web.context import Running
from sentinel.web.rendering import render
from sentinel.web.ui.text_difference import Piece, difference

router = APIRouter()

Day = Annotated[
    Annotated[date, Field(ge=date(1970, 1, 2), le=date(9000, 1, 1))] | None,
    BeforeValidator(lambda text: text or None),
]

CHANGES_PER_PAGE = 50
LONGEST_KEY = 500
"""A longer value does not fit a link."""


@dataclass(frozen=True)
class ShownChange:
    event: StoredChange
    key: Record
    """What tells its record from the others. Empty if nothing does."""
    differences: dict[str, list[Piece]]
    """For each field that changed."""


@router.get("/sources/{name}/changes")
def changes_page(
    request: Request,
    daemon: Running,
    name: str,
    first: Day = None,
    last: Day = None,
    q: Words = "",
    key: str = "",
    url: Address = "",
    change: ChangeKind | None = None,
    after: str = "",
) -> Response:
    config = daemon.workspace.config
    zone = ZoneInfo(config.sources[name].timezone if name in config.sources else "UTC")
    since, until = _start(first, zone), _start(last and last + timedelta(days=1), zone)
    wanted = ChangeFilter(since, until, q, key_in(key), url)
    with daemon.workspace.store.read_with_feed(name) as db:
        source = source_named(db, name)
        counts = change_history.count_by_kind(db, source.id, wanted)
        events = change_history.newest_first(
            db,
            source.id,
            replace(wanted, kind=change),
            CHANGES_PER_PAGE + 1,
            number_in(after, LARGEST_BIG_ID),
        )
        waiting = count_incidents(db)
    shown = shown_changes(events[:CHANGES_PER_PAGE])
    days = groupby(shown, lambda each: each.event.published_at.astimezone(zone).date())
    today = now().astimezone(zone).date()
    yesterday = today - timedelta(days=1)
    return render(
        request,
        "changes.html",
        name=name,
        days=[(day, list(of_day)) for day, of_day in days],
        older=events[-2].id if events[CHANGES_PER_PAGE:] else None,
        counts=counts,
        record=wanted.key,
        zone=zone,
        spans={
            "any time": (None, None),
            "today": (today, today),
            "yesterday": (yesterday, yesterday),
            "last 7 days": (today - timedelta(days=6), today),
        },
        query={"first": first, "last": last, "q": q, "key": key, "url": url, "change": change},
        after=after,
        kept=config.operations.retention.changes,
        waiting=waiting,
    )


def shown_changes(events: Sequence[StoredChange]) -> list[ShownChange]:
    keys = keys_of([event.record for event in events], ())
    return [
        ShownChange(
            event,
            event.key or key,
            {
                name: difference(*(_as_shown(r, name) for r in (event.previous, event.record)))
                for name in changed_fields(event)
            },
        )
        for event, key in zip(events, keys, strict=True)
    ]


def keys_of(records: Sequence[Record], key: Sequence[str]) -> list[Record]:
    """What leads to each record's history. With no `key`, the first of the most varied fields."""
    if not key and records:
        variety = {name: len({str(r.get(name)) for r in records}) for name in records[0]}
        key = sorted(variety, key=lambda name: -variety[name])[:1]
    found = (change_feed.key_of(record, key) or {} for record in records)
    return [each if len(str(each)) <= LONGEST_KEY else {} for each in found]


def _as_shown(record: Record | None, name: str) -> str:
    value = (record or {}).get(name)
    return "null" if value is None else as_text(value) or "empty"


def _start(day: date | None, zone: ZoneInfo) -> datetime | None:
    return datetime.combine(day, time(), zone).astimezone(UTC) if day else None
