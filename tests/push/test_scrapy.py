"""A real spider, in a process of its own, against a loopback site and a real daemon."""

import json
import os
import socket
import subprocess
import sys
from operator import itemgetter
from pathlib import Path

import pytest

from tests.push import books
from tests.support import shop

pytest.importorskip("scrapy")

SPIDER = Path(__file__).with_name("spider.py")


def serve(site, layout, stock):
    links = "".join(f"<a href='/books/{n}'>{n}</a>" for n in range(len(stock)))
    site.serve("/", shop.page(links))
    for number, book in enumerate(stock):
        site.serve(f"/books/{number}", layout(book))


def crawl(project, address, **settings):
    """The spider's items, and its log."""
    settings |= {"SENTINEL_URL": address, "TELNETCONSOLE_ENABLED": False, "LOG_LEVEL": "INFO"}
    settings |= {"REMOTE_CONTROL_ENABLED": False}
    command = [sys.executable, "-m", "scrapy", "runspider", SPIDER, "-o", "-:jsonl"]
    command += [f"-ashop={project.site.url()}", *(f"-s{k}={v}" for k, v in settings.items())]
    environment = os.environ | {"no_proxy": "*"}
    done = subprocess.run(
        command, cwd=project.folder, env=environment, capture_output=True, text=True, check=True
    )
    return by_title(map(json.loads, done.stdout.splitlines())), done.stderr


def by_title(records):
    return sorted(records, key=itemgetter("title"))


def test_a_spider_gets_the_right_items_before_and_after_a_redesign(project, monkeypatch):
    monkeypatch.setenv("SENTINEL_TOKEN", "full")
    monkeypatch.setenv("SENTINEL_PUSH_TOKEN", "push")
    project.write(books.SOURCE)
    with project.daemon() as daemon:
        serve(project.site, books.old_page, shop.BOOKS)
        items, log = crawl(project, daemon.address, SENTINEL_TOKEN="push")
        assert items == by_title(shop.records()), log

        serve(project.site, books.new_page, shop.MORE_BOOKS)
        items, log = crawl(project, daemon.address, SENTINEL_TOKEN="push")
        assert items == by_title(shop.records(shop.MORE_BOOKS)), log
        assert project.authors() == ["config", "repair"]


def test_without_the_daemon_a_spider_says_so_and_yields_nothing(project):
    serve(project.site, books.old_page, shop.BOOKS)
    with socket.socket() as never_listening:
        never_listening.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{never_listening.getsockname()[1]}"
        items, log = crawl(project, address)
    assert items == []
    assert log.count(f"The daemon at {address} does not answer") == len(shop.BOOKS)
