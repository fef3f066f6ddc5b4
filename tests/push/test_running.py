"""Pushed sources over time: messages, silence, uploads that stall, and a kill."""

import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from http.client import HTTPResponse
from urllib.parse import urlencode, urlsplit

import psutil
import pytest

from sentinel.api import Client, SentinelError
from sentinel.service.check.pages.batch import WAIT_FOR_OTHER_PUSHES
from sentinel.service.check.push import MOST_WAITING_PER_SOURCE
from sentinel.store.queries.pages import source_pages
from tests.push import books
from tests.support import shop
from tests.support.postgres import always_write
from tests.support.project import eventually
from tests.support.receiver import Receiver

BOOK = shop.BOOKS[0]


@pytest.fixture
def told(project):
    """Delivers what waits, and gives all payloads so far."""
    with Receiver() as receiver:
        always_write(project, notify=[receiver.channel(events=["incidents", "repairs", "changes"])])

        def told(*types):
            assert project.run("notify", "send").exit_code == 0
            return [post.json for post in receiver.posts if post.json["type"].startswith(types)]

        yield told


def test_pushed_records_and_a_repair_reach_a_channel(told, stocked, web):
    books.push_all(stocked, books.new_page, shop.BOOKS)
    items = [item for each in told("records") for item in each["data"]["items"]]
    assert [(item["url"], item["record"]) for item in items] == [
        (books.url(number), record) for number, record in enumerate(shop.records())
    ]
    (repair,) = told("source", "incident")
    assert (repair["type"], repair["data"]["wrapper_version"]) == ("source.repaired", 2)


def test_a_redesign_that_needs_a_person_is_one_incident(told, start, web):
    client = start(min_confidence=1.0)
    books.push_all(client, books.old_page, shop.BOOKS)
    books.push_all(client, books.new_page, shop.BOOKS)
    (opened,) = told("incident")
    web.post(f"reviews/{opened['data']['review']}/approve")
    web.check()
    assert [each["type"] for each in told("incident")] == ["incident.opened", "incident.resolved"]


def test_one_held_page_is_a_message_that_leads_to_its_review(told, stocked, web, time_machine):
    stocked.push("books", books.url(0), books.old_page((*BOOK[:2], "Ask us")))
    time_machine.move_to(datetime.now(UTC) + WAIT_FOR_OTHER_PUSHES)
    assert web.check()["outcome"] == "ok"
    (held,) = told("page", "incident")
    assert (held["type"], books.url(0) in held["data"]["reasons"][0]) == ("page.held", True)
    assert "Why this page is held" in web.http.get(urlsplit(held["data"]["url"]).path).text
    web.post(f"reviews/{held['data']['review']}/accept")
    assert web.records()[0]["price"] == "Ask us"


def test_a_missed_cron_period_is_an_outage_and_then_an_incident(told, start, web, time_machine):
    def check_at(day, hour, minute):
        time_machine.move_to(datetime(2031, 3, day, hour, minute, tzinfo=UTC))
        return web.check()

    time_machine.move_to(datetime(2031, 3, 3, 1, 10, tzinfo=UTC))
    client = start(cron="0 2 * * *", timezone="Europe/Berlin", patience="1h")
    client.push("books", books.url(0), books.old_page(BOOK))
    assert web.get("sources/books")["due_at"].startswith("2031-03-05T01:00")
    assert check_at(5, 0, 59)["outcome"] == "ok"
    silent = check_at(5, 1, 1)
    assert (silent["outcome"], web.get("sources/books")["stale"]) == ("unavailable", True)
    assert "since 2031-03-03 01:10" in silent["reasons"][0]
    assert told("incident") == []

    # The daemon looks again when it is due, so that must come soon after `patience`.
    assert datetime.fromisoformat(web.get("sources/books")["due_at"]) < datetime(
        2031, 3, 5, 2, 5, tzinfo=UTC
    )
    assert check_at(5, 2, 5)["outcome"] == "review"
    assert client.push("books", books.url(0), books.old_page(BOOK)).outcome == "ok"
    assert [each["type"] for each in told("incident")] == ["incident.opened", "incident.resolved"]
    assert not web.get("sources/books")["stale"]


def half_a_push(address):
    body, place = books.old_page(BOOK).encode(), urlsplit(address)
    connection = socket.create_connection((place.hostname, place.port), 90)
    head = (
        f"POST /api/v1/sources/books/pages?{urlencode({'url': books.url(0)})} HTTP/1.1\r\n"
        f"Host: {place.netloc}\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    connection.sendall(head.encode() + body[:-20])
    return connection


def test_uploads_that_stall_or_break_off_store_nothing_and_free_their_places(start, web):
    client = start(timeout="1s")
    half_a_push(web.address).close()
    for connection in [half_a_push(web.address) for _ in range(MOST_WAITING_PER_SOURCE - 1)]:
        with connection:
            answer = HTTPResponse(connection)
            answer.begin()
            assert (answer.status, answer.will_close) == (408, True)
            assert b"`timeout`" in answer.read()
    assert web.get("sources/books/pages")["items"] == []
    assert client.push("books", books.url(0), books.old_page(BOOK)).records == shop.records([BOOK])


def test_a_push_that_a_kill_cuts_off_is_not_answered_and_counts_once_when_sent_again(project):
    def push(number):
        with Client(daemon.address) as client:
            return client.push("books", books.url(number), books.old_page(shop.BOOKS[number]))

    def has_arrived():
        with project.stored() as (db, source):
            return source_pages.find(db, source.id, books.url(1))

    project.write(books.SOURCE)
    with project.daemon() as daemon, ThreadPoolExecutor(1) as thread:
        assert push(0).outcome == "ok"
        workers = psutil.Process(daemon.process.pid).children()
        try:
            for worker in workers:
                worker.suspend()
            cut_off = thread.submit(push, 1)
            eventually(has_arrived)
            daemon.process.kill()
        finally:
            for worker in workers:
                worker.kill()
        with pytest.raises(SentinelError):
            cut_off.result()
    assert project.records() == shop.records(shop.BOOKS[:1])
    with project.daemon() as daemon:
        assert push(1).records == push(1).records == shop.records(shop.BOOKS[1:2])
    assert [line["record"] for line in project.lines("changes")] == shop.records(shop.BOOKS[:2])
    assert project.status()["outcome"] == "ok"
