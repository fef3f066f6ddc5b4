"""The published records, and the feed of changes to them."""

from typing import Literal
from urllib.parse import quote

from fastapi import APIRouter, Response

from sentinel.errors import SentinelError
from sentinel.service.output.csv_export import as_csv
from sentinel.service.output.published import CursorGone, Published, load_published, read_changes
from sentinel.service.output.serialize import change_line, origin_line, record_lines
from sentinel.service.workspace import now, source_named
from sentinel.web.api import schemas
from sentinel.web.api.cursors import LARGEST_BIG_ID, USUAL_LIMIT, After, Limit, number_in
from sentinel.web.context import Running
from sentinel.web.rendering import Json, json_bytes

router = APIRouter(tags=["records"])

FILE_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv"}
DIGEST_LENGTH = 16
"""Enough for a cursor to notice that the records have changed."""


@router.get(
    "/sources/{name}/records",
    response_model=schemas.Records,
    responses={200: {"content": {kind: {} for kind in FILE_TYPES.values()}}},
)
def list_records(
    daemon: Running,
    name: str,
    format: Literal["json", "jsonl", "csv"] = "json",
    after: After = None,
    limit: Limit = 1000,
) -> Response:
    """The last good records, in page order. JSON comes in pages; JSON Lines and CSV come whole."""
    if format != "json" and after:
        raise SentinelError(f"format={format} gives all records at once. Leave `after` out.")
    position, _, digest = (after or "").partition("-")
    start = number_in(position) or 0
    with daemon.workspace.store.read() as db:
        source = source_named(db, name)
        table = load_published(db, source, start, limit if format == "json" else None)
    if after and digest != table.digest[:DIGEST_LENGTH]:
        raise CursorGone("the records have changed since the page before. Start again.")
    if format != "json":
        return _as_file(table, format)
    end = start + len(table.records)
    page = {
        "items": list(record_lines(table)),
        "next": f"{end}-{table.digest[:DIGEST_LENGTH]}" if end < source.record_count else None,
        **origin_line(table),
        "age_seconds": _age(table),
        "changes_after": str(table.last_change),
    }
    return Json(page, headers=_headers(table))


@router.get("/changes", response_model=schemas.Feed)
def list_changes(
    daemon: Running, after: After = None, source: str | None = None, limit: Limit = USUAL_LIMIT
) -> Json:
    """Added, changed and removed records, from the oldest. No event is skipped or repeated."""
    with daemon.workspace.store.read() as db:
        found = read_changes(db, number_in(after, LARGEST_BIG_ID), source, limit)
    return Json({"items": [change_line(*event) for event in found.events], "next": str(found.last)})


def _as_file(table: Published, form: str) -> Response:
    if form == "csv":
        body = as_csv([table]).encode(errors="backslashreplace")
    else:
        body = b"".join(json_bytes(line) + b"\n" for line in record_lines(table))
    saved_as = f"attachment; filename*=UTF-8''{quote(table.status.source)}.{form}"
    headers = _headers(table) | {"Content-Disposition": saved_as}
    return Response(body, headers=headers, media_type=FILE_TYPES[form])


def _age(table: Published) -> int | None:
    fetched_at = table.status.fetched_at
    return max(0, int((now() - fetched_at).total_seconds())) if fetched_at else None


def _headers(table: Published) -> dict[str, str]:
    age = _age(table)
    return {
        "Sentinel-Stale": "true" if table.stale else "false",
        "Sentinel-Changes-After": str(table.last_change),
        **({} if age is None else {"Sentinel-Age-Seconds": str(age)}),
    }
