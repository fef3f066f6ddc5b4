from html import escape

import pytest

from tests.support import shop
from tests.support.shelves import SHELVES, framed
from tests.support.web import Web, open_browser


@pytest.fixture
def web(project):
    """Call `start` with the config's sources."""
    with Web(project) as server:
        yield server


@pytest.fixture
def any_web(any_project):
    """Like `web`, on each kind of database."""
    with Web(any_project) as server:
        yield server


@pytest.fixture
def healthy(web, project):
    web.start(project.source(key="title"))
    assert web.check(shop.table())["outcome"] == "ok"
    return web


@pytest.fixture
def waiting(web, project):
    """No candidate is certain, so with this threshold a redesign goes to review 1."""
    web.start(project.source(key="title", min_confidence=1.0))
    web.check(shop.table())
    assert web.check(shop.cards(shop.MORE_BOOKS), times=2)["review"] == 1
    return web


@pytest.fixture
def grouped(web, project):
    web.start(*(project.source(name, min_confidence=1.0) for name in (*SHELVES, "alone")))
    for name, books in SHELVES.items():
        web.check(framed(shop.table(books)), name=name)
    rows = "".join(f"<tr><td>{escape(word)}<td>Anon<td>1" for word in ("Oak", "Elm"))
    web.check(f"<table class='books'>{rows}</table>", name="alone")
    web.regroup()
    return web


# Not for the session: while Playwright runs, no other event loop can run in this thread.
@pytest.fixture(scope="module")
def browser():
    with open_browser() as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    """Fails the test if a script of ours throws, or is refused by the security policy."""
    problems = []
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(60_000)
        opened = context.new_page()
        opened.on("pageerror", lambda error: problems.append(str(error)))
        opened.on("console", lambda line: "Security Policy" in line.text and problems.append(line))
        yield opened
    assert problems == []
