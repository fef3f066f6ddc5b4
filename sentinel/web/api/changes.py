"""One source's changes, newest first: those of a span of time, or one record's history."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import AfterValidator, TypeAdapter, ValidationError

from sentinel.errors import SentinelError
from sentinel.model import Record
from sentinel.service.output.serialize import Line, change_line, changed_fields
from sentinel.service.workspace import source_named
from sentinel.store.queries.feed import change_history
from sentinel.store.queries.feed.change_history import ChangeFilter
from sentinel.store.schema import ChangeKind, StoredChange
from sentinel.web.api import schemas
from sentinel.web.api.bodies import NOT_TEXT, Words
from sentinel.web.api.cursors import LARGEST_BIG_ID, USUAL_LIMIT, After, Limit, number_in, page_of
from sentinel.web.context import Running
from sentinel.web.rendering import Json

router = APIRouter(tags=["records"])

RECORD: TypeAdapter[Record] = TypeAdapter(Record)
MOST_KEY_FIELDS = 20
"""Each is a condition of the query, and SQLite takes only so many."""


def _in_utc(time: datetime | None) -> datetime | None:
    try:
        return time and time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except OverflowError as error:
        raise ValueError("is out of range") from error


Time = Annotated[
    datetime | None,
    Query(description="A time or a day. Default zone: UTC."),
    AfterValidator(_in_utc),
]
Key = Annotated[str, Query(description='Values of one record, as JSON: {"docket": "24-117"}.')]
Address = Annotated[str, AfterValidator(lambda text: NOT_TEXT.sub("", text))]


@router.get("/sources/{name}/changes", response_model=schemas.Collection[schemas.PastChange])
def list_source_changes(
    daemon: Running,
    name: str,
    since: Time = None,
    until: Time = None,
    q: Words = "",
    key: Key = "",
    url: Address = "",
    change: ChangeKind | None = None,
    after: After = None,
    limit: Limit = USUAL_LIMIT,
) -> Json:
    """Newest first. With `key`, the history of one record."""
    wanted = ChangeFilter(since, until, q, key_in(key), url, change)
    before = number_in(after, LARGEST_BIG_ID)
    with daemon.workspace.store.read_with_feed(name) as db:
        found = change_history.newest_first(
            db, source_named(db, name).id, wanted, limit + 1, before
        )

    def line(event: StoredChange) -> Line:
        return change_line(name, event) | {"fields": changed_fields(event)}

    return page_of(found, limit, line, lambda event: event.id)


def key_in(text: str) -> Record | None:
    try:
        key = RECORD.validate_json(text, strict=True) if text else None
    except ValidationError as error:
        raise SentinelError('`key` must be JSON, as in {"docket": "24-117"}.') from error
    if key and len(key) > MOST_KEY_FIELDS:
        raise SentinelError(f"`key` has over {MOST_KEY_FIELDS} fields. Give fewer.")
    return key
