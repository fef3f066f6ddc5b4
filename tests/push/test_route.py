"""Pages that a crawler pushes to a running daemon."""

import gzip
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import UTC, datetime, timedelta

import pytest

from sentinel.api import Client, SentinelError
from sentinel.config import load_config
from sentinel.service.check.push import MOST_WAITING_PER_SOURCE
from sentinel.store.queries import sources
from tests.push import books
from tests.support import shop
from tests.support.documents import workbook
from tests.support.project import eventually

ROUTE = "/api/v1/sources/books/pages"
URL, BOOK = books.url(0), shop.BOOKS[0]
CHEAPER = (*BOOK[:2], "$11.90")
LIST = {"item": shop.TABLE_WRAPPER["item"], "fields": shop.FIELDS}


def post(web, body, headers=None, **query):
    return web.http.post(ROUTE, content=body, headers=headers, params={"url": URL} | query)


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def test_pushed_pages_are_published_and_fed_with_their_addresses(stocked, web):
    cursor = web.cursor()
    answer = post(web, books.old_page(CHEAPER)).json()
    assert answer == {
        "source": "books",
        "outcome": "ok",
        "wrapper_version": 1,
        "reasons": [],
        "records": shop.records([CHEAPER]),
        "review": None,
    }
    assert web.records() == shop.records([CHEAPER, *shop.BOOKS[1:]])
    assert [(each["change"], each["url"]) for each in web.changes(cursor)] == [("changed", URL)]


@pytest.mark.parametrize(
    ("form", "item", "field", "body"),
    [
        ("html", "li", "b", "<ul><li><b>Café</b></ul>"),
        ("html", "li", "b", "<meta charset=latin1><li><b>Café</b>".encode("latin-1")),
        ("json", "$[*]", "$.name", '[{"name": "Café"}]'),
        ("xml", "//shop", "./name", "<all><shop><name>Café</name></shop></all>"),
        ("csv", None, {"column": "name"}, "name,town\r\nCafé,Oban\r\n".encode("utf-8-sig")),
        ("xlsx", None, {"column": "name"}, workbook(Shops=[["name", "town"], ["Café", "Oban"]])),
        (
            "ical",
            None,
            {"column": "SUMMARY"},
            "BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:Café\nEND:VEVENT\nEND:VCALENDAR\n",
        ),
    ],
    ids=["text", "bytes", "json", "xml", "csv", "xlsx", "ical"],
)
def test_every_format_can_be_pushed(start, form, item, field, body):
    client = start(format=form, item=item, fields={"name": field})
    assert client.push("books", URL, body).records == [{"name": "Café"}]


def test_one_redesign_is_one_repair_and_no_page_gives_records_before_it(stocked, web, project):
    cursor = web.cursor()
    results = books.push_all(stocked, books.new_page, shop.BOOKS)
    assert [each.outcome for each in results] == ["suspect", "repaired", *["ok"] * 6]
    assert [each.records for each in results] == [None, *([r] for r in shop.records()[1:])]
    assert project.authors() == ["config", "repair"]
    assert web.changes(cursor) == []


def test_a_second_fetch_confirms_a_repair_and_one_fetch_sent_twice_does_not(start):
    client = start(**LIST)
    client.push("books", URL, shop.table(), fetched_at=ago(minutes=2))
    once = ago(minutes=1)
    for _ in range(3):
        assert client.push("books", URL, shop.cards(), fetched_at=once).outcome == "suspect"
    again = client.push("books", URL, shop.cards())
    assert (again.outcome, again.records) == ("repaired", shop.records())


def test_a_repeated_push_gives_the_same_records_and_no_event(stocked, web):
    cursor = web.cursor()
    for fetched_at in (None, ago(hours=1)):
        result = stocked.push("books", URL, books.old_page(BOOK), fetched_at=fetched_at)
        assert result.records == shop.records([BOOK])
    assert web.changes(cursor) == []


def test_an_older_page_never_replaces_a_newer_one(stocked, web):
    result = stocked.push("books", URL, books.old_page(CHEAPER), fetched_at=ago(hours=1))
    assert (result.outcome, result.records) == ("unavailable", None)
    assert web.records() == shop.records()
    assert web.get("sources/books")["outcome"] == "ok"


def test_a_clock_that_runs_ahead_does_not_keep_later_pages_out(stocked):
    stocked.push("books", URL, books.old_page(BOOK), fetched_at=ago(days=-1))
    assert stocked.push("books", URL, books.old_page(CHEAPER)).records == shop.records([CHEAPER])


def test_pages_keep_their_order_on_a_clock_that_is_ahead_of_the_daemons(stocked, web):
    stocked.push("books", URL, books.old_page(CHEAPER), fetched_at=ago(minutes=-60))
    older = stocked.push("books", URL, books.old_page(BOOK), fetched_at=ago(minutes=-50))
    assert (older.records, web.records()[0]["price"]) == (None, CHEAPER[2])
    newer = stocked.push("books", URL, books.old_page(BOOK), fetched_at=ago(minutes=-70))
    assert newer.records == shop.records([BOOK])


def test_pages_keep_their_order_once_the_daemons_clock_has_caught_up(stocked, time_machine):
    newer, older = ago(minutes=-60), ago(minutes=-50)
    stocked.push("books", URL, books.old_page(CHEAPER), fetched_at=newer)
    time_machine.move_to(newer)
    assert stocked.push("books", URL, books.old_page(BOOK), fetched_at=older).records is None


def test_a_page_is_taken_right_after_the_clock_has_stepped_back(stocked, time_machine):
    time_machine.move_to(ago(hours=1))
    assert stocked.push("books", URL, books.old_page(CHEAPER)).records == shop.records([CHEAPER])
    assert stocked.push("books", URL, books.old_page(BOOK), fetched_at=ago(hours=1)).records is None


@pytest.mark.parametrize("body", [b"", b"%PDF-1.7", shop.notice()], ids=["empty", "pdf", "notice"])
def test_a_page_without_the_data_gives_no_records_and_keeps_its_last_ones(stocked, web, body):
    result = stocked.push("books", URL, body)
    assert (result.outcome, result.records) == ("unavailable", None)
    assert web.records() == shop.records()


def test_the_size_limit_is_the_sources_own_and_holds_after_decompression(start, web):
    start(max_size="2MB")
    large, too_large = (f"{books.old_page(BOOK)}<!--{'x' * n}-->" for n in (1_500_000, 2_000_000))
    packed = {"Content-Encoding": "gzip"}
    assert post(web, large).json()["outcome"] == "ok"
    assert post(web, gzip.compress(large.encode()), packed).json()["outcome"] == "ok"
    for refusal in (post(web, too_large), post(web, gzip.compress(too_large.encode()), packed)):
        assert refusal.status_code == 413
        assert "2,000,000 bytes" in refusal.json()["error"]["message"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"url": "books/1"}, "`url`"),
        ({"url": "https://ada:secret@shop.example/"}, "password"),
        ({"lang": "en"}, "Percent-encode"),
        ({"fetched_at": "2026-03-01T10:00:00"}, "timezone"),
    ],
)
def test_a_bad_query_is_refused_with_its_cause(start, web, query, cause):
    start()
    refusal = post(web, books.old_page(BOOK), **query)
    assert refusal.status_code == 422
    assert cause in refusal.json()["error"]["message"]
    assert web.get("sources/books/pages")["items"] == []


def test_a_source_that_is_paused_or_fetches_for_itself_takes_no_page(start, web, project):
    client = start()
    project.write(books.SOURCE, project.source("fetched"))
    web.workspace.use(load_config(project.config), apply=True)
    web.post("sources/books/pause")
    for name, cause in (("books", "paused"), ("fetched", "push = true"), ("other", "no source")):
        with pytest.raises(SentinelError, match=cause):
            client.push(name, URL, books.old_page(BOOK))


def test_the_push_token_can_do_nothing_else(start, web, monkeypatch):
    for name in ("", "READ_", "PUSH_"):
        monkeypatch.setenv(f"SENTINEL_{name}TOKEN", f"{name}secret")
    assert start("PUSH_secret").push("books", URL, books.old_page(BOOK)).outcome == "ok"
    assert post(web, "<p>", {"Authorization": "Bearer READ_secret"}).status_code == 403
    paths = web.http.get("/openapi.json").json()["paths"]
    others = {(method, path) for path in paths for method in paths[path]} | {("get", "/")}
    others -= {("post", ROUTE.replace("books", "{name}")), ("get", "/healthz"), ("get", "/readyz")}
    for method, path in others:
        address = path.format(name="books", id=1, snapshot=1)
        headers = {"Authorization": "Bearer PUSH_secret", "Accept": "text/html"}
        assert web.http.request(method, address, headers=headers).status_code == 403, path
    assert web.http.post("/sign-in", data={"token": "PUSH_secret"}).status_code == 403


def test_past_a_full_queue_the_answer_is_429_and_the_waiting_pages_are_kept(start, web, project):
    start()
    with project.stored() as (db, _):
        sources.claim(db, "books", "a long check", ago(), ago(hours=-1))
    with ThreadPoolExecutor(MOST_WAITING_PER_SOURCE + 1) as pool:
        numbers = range(MOST_WAITING_PER_SOURCE + 1)
        sent = [pool.submit(post, web, books.old_page(BOOK), url=books.url(n)) for n in numbers]
        first = next(as_completed(sent)).result()
        with project.stored() as (db, _):
            sources.release(db, "books", "a long check")
    assert (first.status_code, first.headers["Retry-After"]) == (429, "1")
    assert len(web.records()) == MOST_WAITING_PER_SOURCE


def test_silence_makes_the_source_stale_until_the_next_page(project):
    project.write(books.SOURCE | {"every": "2s"})
    with project.daemon() as daemon, Client(daemon.address) as client:
        client.push("books", URL, books.old_page(BOOK))
        eventually(lambda: "pushed since" in " ".join(project.status()["reasons"]))
        assert project.status()["stale"]
        assert daemon.metrics()['sentinel_source_broken{source="books"}'] == 1
        assert project.records() == shop.records([BOOK])
        before = len(daemon.events("check.finished", outcome="ok"))
        assert client.push("books", URL, books.old_page(BOOK)).outcome == "ok"
        assert len(daemon.events("check.finished", outcome="ok")) > before


def test_the_pages_are_listed_with_their_states_and_have_no_metrics(stocked, web):
    stocked.push("books", books.url(5), shop.notice())
    first = web.get("sources/books/pages", limit=5)
    rest = web.get("sources/books/pages", after=first["next"])
    assert [page["url"] for page in first["items"] + rest["items"]] == [*map(books.url, range(8))]
    (failing,) = web.get("sources/books/pages", state="unavailable")["items"]
    assert (failing["url"], failing["records"]) == (books.url(5), 1)
    assert "shop.example" not in web.http.get("/metrics").text


def test_a_removed_page_takes_its_records_along(stocked, web):
    cursor = web.cursor()
    assert web.call("DELETE", "sources/books/pages", url=URL)["pages"] == len(shop.BOOKS) - 1
    assert web.records() == shop.records()[1:]
    assert [(each["change"], each["url"]) for each in web.changes(cursor)] == [("removed", URL)]
    web.call("DELETE", "sources/books/pages", 404, url=URL)


def test_after_a_repair_the_held_pages_are_published_from_their_stored_bytes(stocked, web):
    stocked.push("books", books.url(7), b"")
    stocked.push("books", books.url(9), b"")
    books.push_all(stocked, books.new_page, [CHEAPER, *shop.BOOKS[1:3]])
    assert web.check()["wrapper_version"] == 2
    assert web.records() == shop.records([CHEAPER, *shop.BOOKS[1:]])
    failing = web.get("sources/books/pages", state="unavailable")["items"]
    assert [page["url"] for page in failing] == [books.url(7), books.url(9)]


def test_a_pushed_source_can_be_made_through_the_api(web):
    web.start().post("sources", 201, **books.SOURCE)
    assert post(web, books.old_page(BOOK)).json()["records"] == shop.records([BOOK])
