"""The published records, and the feed of changes to them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, Literal
from urllib.parse import quote

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse
from sqlalchemy import Connection

from sentinel.errors import SentinelError
from sentinel.service.output.csv_export import as_csv
from sentinel.service.output.published import (
    CursorGone,
    Published,
    in_stretches,
    load_published,
    read_changes,
)
from sentinel.service.output.serialize import Line, change_line, origin_line, record_lines
from sentinel.service.workspace import now, source_named
from sentinel.store.queries.overview.selection import Selection
from sentinel.store.schema import StoredSource
from sentinel.web.api import schemas
from sentinel.web.api.cursors import LARGEST_BIG_ID, USUAL_LIMIT, After, Limit, number_in
from sentinel.web.api.selection import Names, Tags
from sentinel.web.context import Running
from sentinel.web.rendering import Json, json_bytes

router = APIRouter(tags=["records"])

FILE_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv"}
DIGEST_LENGTH = 16
"""Enough for a cursor to notice that the records have changed."""
PIECE_BYTES = 2**20
"""How much of a file is in memory at once."""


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
    whole: bool = False,
) -> Response:
    """The last good records, in page order. Only JSON without `whole` comes in pages."""
    if after and (whole or format != "json"):
        asked = "whole=true" if whole else f"format={format}"
        raise SentinelError(f"{asked} gives all records at once. Leave `after` out.")
    position, _, digest = (after or "").partition("-")
    start = number_in(position) or 0
    with daemon.workspace.store.read_with_feed(name) as db:
        source = source_named(db, name)
        if whole or format != "json":
            return _as_file(db, source, format)
        table = load_published(db, source, start, limit)
    if after and digest != table.digest[:DIGEST_LENGTH]:
        raise CursorGone("the records have changed since the page before. Start again.")
    end = start + len(table.records)
    page = {
        "items": list(record_lines(table)),
        "next": f"{end}-{table.digest[:DIGEST_LENGTH]}" if end < source.record_count else None,
    }
    return Json(page | _about(table), headers=_headers(table))


@router.get("/changes", response_model=schemas.Feed)
def list_changes(
    daemon: Running, source: Names, tag: Tags, after: After = None, limit: Limit = USUAL_LIMIT
) -> Json:
    """Added, changed and removed records, from the oldest. No event is skipped or repeated."""
    daemon.workspace.store.number_changes()
    with daemon.workspace.store.read() as db:
        found = read_changes(db, number_in(after, LARGEST_BIG_ID), Selection(source, tag), limit)
    return Json({"items": [change_line(*event) for event in found.events], "next": str(found.last)})


def _as_file(db: Connection, source: StoredSource, form: str) -> Response:
    table = load_published(db, source, limit=0)
    lines = (json_bytes(line) for each in in_stretches(db, source) for line in record_lines(each))
    pieces: Iterable[bytes]
    if form == "csv":
        pieces = (text.encode(errors="backslashreplace") for text in as_csv(db, [source]))
    elif form == "jsonl":
        pieces = (line + b"\n" for line in lines)
    else:
        items = (b"," * bool(place) + line for place, line in enumerate(lines))
        rest = json_bytes({"next": None} | _about(table)).removeprefix(b"{")
        pieces = chain([b'{"items":['], items, [b"],", rest])
    file = _spooled(pieces)
    headers = _headers(table) | {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(source.name)}.{form}",
        "Content-Length": str(file.tell()),
    }
    return StreamingResponse(
        _read_back(file), headers=headers, media_type=FILE_TYPES.get(form, Json.media_type)
    )


def _spooled(pieces: Iterable[bytes]) -> IO[bytes]:
    """Written out before any of it is sent, so that a slow client holds no transaction open."""
    file = SpooledTemporaryFile(PIECE_BYTES)  # noqa: SIM115
    # Not `writelines`, which would keep all of it in memory until its end.
    for piece in pieces:
        file.write(piece)
    return file


def _read_back(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(PIECE_BYTES):
            yield piece


def _about(table: Published) -> Line:
    return origin_line(table) | {
        "age_seconds": _age(table),
        "changes_after": str(table.last_change),
    }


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
