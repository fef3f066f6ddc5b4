"""A made-up API of books, whose way of paging a test chooses."""

import json
from urllib.parse import parse_qsl, urlsplit

from tests.support import shop

BOOKS = [
    (f"{title}{part}", author, price)
    for part in ("", ", Part Two", ", Part Three")
    for title, author, price in shop.BOOKS
][:21]
WRAPPER = {"format": "json", "item": "$.data[*]", "fields": {n: f"$.{n}" for n in shop.FIELDS}}


class EveryPath(dict):
    def __init__(self, respond):
        self.respond = respond

    def get(self, path, default):
        return self.respond if path.startswith("/books") else default


class Api:
    """`around(start)` gives the keys beside `data`. `start` is the next page's, or None."""

    def __init__(self, site, around, parameter="at"):
        self.around, self.parameter = around, parameter
        self.books, self.size = BOOKS, 8
        self.headers = lambda start: {}
        self.faults = {}
        """In place of the page from some record on: a status, a body, or a JSON value."""
        site.routes = EveryPath(self.respond)

    def respond(self, handler):
        body = handler.body.decode()
        given = json.loads(body) if body.startswith("{") else dict(parse_qsl(body))
        given = {**given.get("variables", given), **dict(parse_qsl(urlsplit(handler.path).query))}
        start = int(str(given.get(self.parameter) or 0).removeprefix("c+/="))
        stop = start + self.size
        onward = stop if stop < len(self.books) else None
        page = {"data": shop.records(self.books[start:stop]), **self.around(onward)}
        page = self.faults.get(start, page)
        handler.reply(
            page if isinstance(page, str) else json.dumps(page),
            page if isinstance(page, int) else 200,
            {"Content-Type": "application/json", **self.headers(onward)},
        )


def link(start):
    return start and f"/books?at={start}"


def cursor(start):
    """With signs that need escaping."""
    return start and f"c+/={start}"
