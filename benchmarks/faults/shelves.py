"""Pages that keep changing. They move on with each request, so a slow machine sees as much."""

import csv
import io
import json
import random
import threading
from collections.abc import Callable
from functools import partial
from typing import Any
from xml.sax.saxutils import escape

from tests.push import books as book_pages
from tests.support import catalogue, documents, shop
from tests.support.site import Site

Book = tuple[str, ...]
Books = tuple[Book, ...]

LAYOUTS = (shop.table, shop.cards, shop.bullets)
JSON_KEYS = (tuple(shop.FIELDS), ("name", "writer", "cost"), ("heading", "by", "amount"))
PAGES = 6


class Shelf:
    """A source with one page. One that `asks` is never repaired without a person."""

    can_be_redesigned = True
    content_type = "text/html; charset=utf-8"

    def __init__(self, name: str, seed: int, *, asks: bool = False) -> None:
        self.name, self.asks = name, asks
        self.frozen = False
        self.is_changing_over = False
        """From a redesign until the source publishes again. The values hold still meanwhile."""
        self.served: set[tuple[str | None, Books]] = set()
        """What each page has shown. A source's only page has no address here."""
        self._books: list[Book] = list(shop.BOOKS)
        self._random = random.Random(f"{seed} {name}")
        self._lock = threading.Lock()
        self._redesigns = 0

    def open_at(self, site: Site) -> dict[str, Any]:
        """Serve the pages. Returns the source's settings."""
        url = self._route(site, f"/{self.name}", self._answer)
        sure = {"min_confidence": 1.0} if self.asks else {}
        return {"name": self.name, "url": url, **self._wrapper(), **sure}

    def shown(self) -> dict[str | None, Books]:
        return {None: tuple(self._books)}

    def body(self) -> str | bytes:
        return self._renamed(LAYOUTS[self._redesigns % len(LAYOUTS)](self._books))

    def redesign(self) -> None:
        with self._lock:
            self._redesigns += 1
            self.is_changing_over = True
            # So the records show when the source has got over it.
            self._books[0] = (*self._books[0][:2], f"${float(self._books[0][2][1:]) % 15 + 7:.2f}")

    def undo_redesign(self) -> None:
        with self._lock:
            self._redesigns -= 1

    def _wrapper(self) -> dict[str, Any]:
        return shop.TABLE_WRAPPER

    def _route(self, site: Site, path: str, answer: Callable[[], str | bytes]) -> str:
        headers = {"Content-Type": self.content_type}
        return site.route(path, lambda handler: handler.reply(answer(), headers=headers))

    def _answer(self) -> str | bytes:
        with self._lock:
            if self._moves_on():
                place, chance = self._random.randrange(len(self._books)), self._random.random()
                if chance < 0.5:
                    self._reprice(place)
                elif chance < 0.8:
                    shelved = {book[0] for book in self._books}
                    self._books[place] = next(b for b in shop.MORE_BOOKS if b[0] not in shelved)
            self.served.add((None, tuple(self._books)))
            return self.body()

    def _moves_on(self) -> bool:
        return not (self.frozen or self.is_changing_over)

    def _reprice(self, place: int) -> None:
        self._books[place] = (*self._books[place][:2], f"${self._random.uniform(7, 22):.2f}")

    def _renamed(self, html: str) -> str:
        """New class names too, or an earlier wrapper would fit and no repair be needed."""
        return html.replace("class='", f"class='{'x' * (self._redesigns % 100)}")


class DataShelf(Shelf):
    """The same books in another format. Only JSON is redesigned: its keys are renamed."""

    FORMATS = ("json", "xml", "csv", "xlsx", "ical")
    content_type = "application/octet-stream"

    def __init__(self, name: str, seed: int, form: str) -> None:
        super().__init__(name, seed)
        self._form, self.can_be_redesigned = form, form == "json"

    def body(self) -> str | bytes:
        rows = [list(shop.FIELDS), *map(list, self._books)]
        if self._form == "json":
            keys = JSON_KEYS[self._redesigns % len(JSON_KEYS)]
            return json.dumps({"books": [dict(zip(keys, b, strict=True)) for b in self._books]})
        if self._form == "xml":
            form = "<book><title>{}</title><author>{}</author><price>{}</price></book>"
            return f"<shelf>{''.join(form.format(*map(escape, b)) for b in self._books)}</shelf>"
        if self._form == "ical":
            form = "BEGIN:VEVENT\nSUMMARY:{}\nLOCATION:{}\nDESCRIPTION:{}\nEND:VEVENT\n"
            return (
                f"BEGIN:VCALENDAR\n{''.join(form.format(*b) for b in self._books)}END:VCALENDAR\n"
            )
        if self._form == "xlsx":
            return documents.workbook(Books=rows)
        csv.writer(text := io.StringIO()).writerows(rows)
        return text.getvalue()

    def _wrapper(self) -> dict[str, Any]:
        if self._form in ("json", "xml"):
            item, start = ("$.books[*]", "$.") if self._form == "json" else ("//book", "./")
            return {
                "format": self._form,
                "item": item,
                "fields": {n: start + n for n in shop.FIELDS},
            }
        columns = ("SUMMARY", "LOCATION", "DESCRIPTION") if self._form == "ical" else shop.FIELDS
        fields = {name: {"column": each} for name, each in zip(shop.FIELDS, columns, strict=True)}
        return {"format": self._form, "fields": fields}


class PagedShelf(Shelf):
    """A page for each book. They are in `urls`, in a sitemap that drops and adds one, or pushed."""

    KINDS = ("urls", "sitemap", "push")

    def __init__(self, name: str, seed: int, kind: str) -> None:
        super().__init__(name, seed)
        self.kind = kind
        self.urls: list[str] = []
        self._listed = PAGES

    def open_at(self, site: Site) -> dict[str, Any]:
        for n in range(PAGES):
            self.urls.append(self._route(site, f"/{self.name}/{n}", partial(self._page_body, n)))
        pages = {
            "urls": {"urls": self.urls},
            "sitemap": {"sitemap": site.route(f"/{self.name}.xml", self._answer_with_sitemap)},
            "push": {"push": True, "every": "7d"},
        }
        return {"name": self.name, "item": "html", "fields": book_pages.FIELDS, **pages[self.kind]}

    def shown(self) -> dict[str | None, Books]:
        return {self.urls[n]: (self._books[n],) for n in range(self._listed)}

    def page(self, number: int) -> tuple[Book, str]:
        with self._lock:
            if self._moves_on() and self._random.random() < 0.5:
                self._reprice(number)
            book = self._books[number]
            self.served.add((self.urls[number], (book,)))
            return book, self.laid_out(book)

    def laid_out(self, book: Book) -> str:
        return self._renamed((book_pages.old_page, book_pages.new_page)[self._redesigns % 2](book))

    def _page_body(self, number: int) -> str:
        return self.page(number)[1]

    def _answer_with_sitemap(self, handler: Any) -> None:
        if self._moves_on():
            self._listed = PAGES - self._random.randint(0, 1)
        body = catalogue.sitemap(self.urls[: self._listed])
        handler.reply(body, headers={"Content-Type": "application/xml"})


def stock(count: int, seed: int) -> dict[str, Shelf]:
    """Of each 20 sources, 3 have many pages, 5 another format, and 2 of the others ask."""
    kinds: list[Callable[[str, int], Shelf]] = [
        *[partial(Shelf, asks=True), *[Shelf] * 5] * 2,
        *(partial(PagedShelf, kind=kind) for kind in PagedShelf.KINDS),
        *(partial(DataShelf, form=form) for form in DataShelf.FORMATS),
    ]
    shelves = (kinds[n % len(kinds)](f"shelf-{n}", seed) for n in range(count))
    return {shelf.name: shelf for shelf in shelves}
