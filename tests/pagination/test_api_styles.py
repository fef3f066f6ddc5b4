"""The ways in which widely used servers page. None may raise a false alarm as its list changes."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.pagination.api import BOOKS, EveryPath, link
from tests.support import shop

SIZE = 8
OFFSET = {"page_param": "at", "page_start": 0, "page_step": SIZE}


def cursor_in(path):
    return {"next": path, "cursor_param": "at"}


def present(**values):
    return {key: value for key, value in values.items() if value}


# Each has `item`, its settings, and the page of some rows, their offset, the next and the total.
STYLES = {
    "bare array": ("$[*]", OFFSET, lambda rows, at, on, total: rows),
    "count and links": (
        "$.results[*]",
        {"next": "$.next"},
        lambda rows, at, on, total: {
            "count": total,
            "next": link(on),
            "previous": link(at) or None,
            "results": rows,
        },
    ),
    "odata": (
        "$.value[*]",
        {"next": "$['@odata.nextLink']"},
        lambda rows, at, on, total: {
            "@odata.context": "/books/$metadata",
            "value": rows,
            **({"@odata.nextLink": link(on)} if on else {"@odata.deltaLink": "/books?delta=1"}),
        },
    ),
    "hal": (
        "$._embedded.books[*]",
        {"next": "$._links.next.href"},
        lambda rows, at, on, total: {
            "_embedded": {"books": rows},
            "_links": {"self": {"href": link(at)}, "last": {"href": link(16)}}
            | present(next=on and {"href": link(on)}, prev=at and {"href": link(at - SIZE)}),
        },
    ),
    "token or sync token": (
        "$.items[*]",
        cursor_in("$.nextPageToken"),
        lambda rows, at, on, total: present(
            etag=f"e{at}{total}", items=rows, nextPageToken=on, nextSyncToken=not on and "s1"
        ),
    ),
    "keys left out when empty": (
        "$.items[*]",
        OFFSET,
        lambda rows, at, on, total: present(kind="list", etag=f"e{at}", items=rows),
    ),
    "transfer limit": (
        "$.features[*]",
        OFFSET,
        lambda rows, at, on, total: {
            "fields": [{"name": name} for name in shop.FIELDS] * bool(rows),
            "features": rows,
            **present(exceededTransferLimit=bool(on)),
        },
    ),
    "always a link": (
        "$.result.records[*]",
        {"next": "$.result._links.next"},
        lambda rows, at, on, total: {
            "success": True,
            "error": None,
            "result": {"records": rows, "_links": {"next": link(at + SIZE)}, "total": total},
        },
    ),
    "same mark at the end": (
        "$.response.docs[*]",
        cursor_in("$.nextCursorMark"),
        lambda rows, at, on, total: {
            "responseHeader": {"status": 0},
            "response": {"docs": rows},
            "nextCursorMark": str(at + len(rows)),
            "facets": {"has_more": False},
        },
    ),
    "offset as cursor": (
        "$.records[*]",
        cursor_in("$.offset"),
        lambda rows, at, on, total: {"records": rows, **present(offset=on and str(on))},
    ),
}


@pytest.mark.parametrize("style", STYLES)
def test_the_whole_list_is_published_as_it_grows_and_shrinks(project, site, style):
    item, paging, page = STYLES[style]

    def respond(handler):
        at = int(dict(parse_qsl(urlsplit(handler.path).query)).get("at", 0))
        on = at + SIZE if at + SIZE < len(records) else None
        handler.reply(json.dumps(page(records[at : at + SIZE], at, on, len(records))))

    site.routes = EveryPath(respond)
    project.declare(format="json", item=item, fields={n: f"$.{n}" for n in shop.FIELDS}, **paging)
    for count in (7, 8, 12, 16, 21, 15, 9, 7):
        records = shop.records(BOOKS[:count])
        line = project.check()
        assert (line["outcome"], line["reasons"], count) == ("ok", [], count)
        assert project.records() == records
