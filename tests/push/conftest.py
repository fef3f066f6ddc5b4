import pytest

from sentinel.api import Client
from tests.push import books
from tests.support import shop
from tests.support.web import Web


@pytest.fixture
def web(project):
    with Web(project) as server:
        yield server


@pytest.fixture
def start(web):
    """Starts the daemon with the source "books", and gives a client for it."""

    def start(token=None, **settings):
        table = {key: value for key, value in (books.SOURCE | settings).items() if value}
        web.start(table)
        return web.enter_context(Client(web.address, token))

    return start


@pytest.fixture
def stocked(start):
    """A client whose source has the shop's books, each from a page of its own."""
    client = start(key="title")
    books.push_all(client, books.old_page, shop.BOOKS)
    return client
