"""The daemon's web server in a thread, with no scheduler: a check runs when a test asks for it."""

import asyncio
import shutil
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, aclosing, contextmanager

import httpx
import pytest

from sentinel.daemon.checker_setup import open_checker
from sentinel.service.sources.regroup import Grouper
from sentinel.service.workspace import open_workspace
from sentinel.telemetry import Metrics
from sentinel.web.app import create_app
from sentinel.web.auth import Tokens
from sentinel.web.context import Daemon
from sentinel.web.server import address_of, listen_on, serving

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def open_browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    playwright.expect.set_options(timeout=60_000)
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=path, args=OFFLINE) as browser,
    ):
        yield browser


def in_thread(command, *arguments):
    """For a command that runs an event loop, which a browser's thread has already."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(command, *arguments).result()


class Web(ExitStack):
    def __init__(self, project):
        super().__init__()
        self.project, self.site = project, project.site

    def start(self, *tables, **top_level):
        self.project.write(*tables, **top_level)
        self.workspace = self.enter_context(open_workspace(self.project.config))
        listener = self.enter_context(listen_on("127.0.0.1", 0, has_token=False))
        self.address = address_of(listener)
        tokens, started = Tokens.from_environment(), Future()
        thread = threading.Thread(target=asyncio.run, args=[self._serve(listener, tokens, started)])
        thread.start()
        self.callback(thread.join)
        self._loop, stop, self._grouper = started.result(90)
        self.callback(self._loop.call_soon_threadsafe, stop.set)
        self.http = self.enter_context(
            httpx.Client(base_url=self.address, trust_env=False, timeout=90)
        )
        return self

    async def _serve(self, listener, tokens, started):
        stop, metrics, workspace = asyncio.Event(), Metrics(), self.workspace
        pool_class = self.project.pool_class
        async with (
            open_checker(workspace, metrics, pool_class=pool_class) as checker,
            aclosing(pool_class(1)) as pool,
        ):
            app = create_app(Daemon(workspace, checker, pool, metrics, tokens, lambda: True))
            async with serving(app, listener):
                started.set_result((asyncio.get_running_loop(), stop, Grouper(workspace, pool)))
                await stop.wait()

    def regroup(self):
        asyncio.run_coroutine_threadsafe(self._grouper.regroup(), self._loop).result()

    def call(self, method, path, status=200, body=None, **query):
        response = self.http.request(method, f"/api/v1/{path}", json=body, params=query)
        assert response.status_code == status, response.text
        return response.json()

    def get(self, path, **query):
        return self.call("GET", path, **query)

    def post(self, path, status=200, **body):
        return self.call("POST", path, status, body or None)

    def refusal(self, path, status=409, **body):
        return self.post(path, status, **body)["error"]["message"]

    def check(self, page=None, times=1, name="books", **reply):
        """Serve `page` for the source, and return the report of its last check."""
        if page is not None:
            self.site.serve(f"/{name}", page, **reply)
        return [self.post(f"sources/{name}/checks") for _ in range(times)][-1]

    def records(self, name="books"):
        return [item["record"] for item in self.get(f"sources/{name}/records")["items"]]

    def cursor(self):
        return self.get("changes", limit=1000)["next"]

    def changes(self, after=""):
        return self.get("changes", after=after, limit=1000)["items"]
