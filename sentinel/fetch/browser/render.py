"""One page in the browser. Every request that it makes is sent by us, under the source's rules."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import httpx
from playwright import async_api as playwright

from sentinel.errors import SentinelError
from sentinel.extract.encoding import decode
from sentinel.fetch.content_type import page_in
from sentinel.fetch.failures import FetchError, status_text
from sentinel.fetch.http.client import SourceClient
from sentinel.fetch.http.cookies import pairs_in, scope_of
from sentinel.fetch.http.decompress import TooLarge
from sentinel.fetch.http.send import Budget, HttpRequest, HttpResponse, web_address
from sentinel.model import Page

UNSEEN = ("image", "media", "font", "ping", "manifest", "eventsource", "texttrack")
NOT_PASSED_ON = ("content-encoding", "content-length", "transfer-encoding", "connection")
NOT_SENT_ON = ("host", "content-length", "accept-encoding", "connection")
MOST_REQUESTS = 1000
"""Heavy pages make a few hundred. More is a script in a loop."""
PAGES_WORTH_OF_RESOURCES = 5
"""Scripts and their data may total this many times `max_size`: bundles outweigh pages."""
POLL_SECONDS = 0.05
QUIET_SECONDS = 0.5
"""A page with no request and no new element for this long has finished."""
LONGEST_SETTLING_SECONDS = 5
"""The wait for quiet after `wait_for` has matched."""
HTML = "text/html; charset=utf-8"

LOOK = """css => [
    document.readyState === "complete" && (!css || document.querySelector(css) !== null),
    document.getElementsByTagName("*").length,
]"""
SERIALIZE = """most => {
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
    const html = doctype + document.documentElement.outerHTML;
    return html.length > most ? null : html;
}"""


class Tab:
    """Loads one page in a browser tab, and waits until its scripts are done."""

    def __init__(
        self, page: playwright.Page, client: SourceClient, response: HttpResponse, budget: Budget
    ) -> None:
        self._page = page
        self._client = client
        self._budget = budget
        self._response = response
        """Of the document on show."""
        self._delivered = False
        self._public_only = response.public
        self._requests = self._received = 0
        self._loading: set[asyncio.Task[HttpResponse]] = set()
        self._last_activity = time.monotonic()
        self._found = False
        self._fatal: SentinelError | None = None
        self._lost_data: str | None = None

    async def render(self) -> tuple[HttpResponse, Page]:
        try:
            async with asyncio.timeout(self._budget.seconds):
                await self._share_cookies()
                await self._page.context.route("**/*", self._serve)
                await self._page.goto(str(self._response.url), wait_until="commit", timeout=0)
                await self._settle()
                html = await self._page.evaluate(SERIALIZE, self._budget.size)
        except TimeoutError:
            raise FetchError(self._why_unfinished()) from None
        finally:
            for task in self._loading:
                task.cancel()
        if html is None or len(body := str(html).encode(errors="replace")) > self._budget.size:
            raise TooLarge(self._budget.size)
        return self._response, Page(body, self._page.url, HTML, "utf-8")

    async def _settle(self) -> None:
        """Until `wait_for` matches, and neither requests nor elements have come for a moment."""
        wait_for = self._client.request.wait_for
        elements, found_at = 0, float("inf")
        while True:
            try:
                self._found, count = await self._page.evaluate(LOOK, wait_for)
            except playwright.Error as error:
                if "not a valid selector" in str(error):
                    raise FetchError("`wait_for` is no selector that the browser knows.") from None
                if "navigat" not in str(error):
                    raise
                self._found, count = False, 0
            now = time.monotonic()
            if self._fatal:
                raise self._fatal
            if count != elements or self._loading or not self._found:
                elements, self._last_activity = count, now
            found_at = min(found_at, now) if self._found and wait_for else float("inf")
            if now - self._last_activity > QUIET_SECONDS:
                break
            # A page that polls is never quiet.
            if now - found_at > LONGEST_SETTLING_SECONDS:
                break
            await asyncio.sleep(POLL_SECONDS)
        if self._lost_data and not wait_for:
            raise FetchError(f"{self._lost_data} If the data does not need it, set `wait_for`.")

    def _why_unfinished(self) -> str:
        request = self._client.request
        within = f"within the `timeout` of {request.timeout.total_seconds():g}s"
        if request.wait_for and not self._found:
            reason = f'`wait_for` ("{request.wait_for}") matched nothing {within}.'
            return f"{reason} {self._lost_data}" if self._lost_data else reason
        way_out = "" if request.wait_for else " Set `wait_for` to a selector of the data."
        return f"The page's scripts did not come to rest {within}.{way_out}"

    async def _share_cookies(self) -> None:
        client = self._client
        cookies: list[Any] = []
        for name, _, value in (pair.partition("=") for pair in pairs_in(client.headers.cookies)):
            cookies.append({"name": name, "value": value, "url": str(client.start.join("/"))})
        for cookie in client.jar:
            cookies.append(
                {
                    "name": cookie.name,
                    "value": cookie.value or "",
                    "domain": scope_of(cookie),
                    "path": cookie.path,
                    "secure": cookie.secure,
                    "httpOnly": any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly"))),
                }
            )
        for each in cookies:
            # A browser would have dropped a malformed cookie too.
            with suppress(playwright.Error):
                await self._page.context.add_cookies([each])

    async def _serve(self, route: playwright.Route, browser_request: playwright.Request) -> None:
        # The page may be gone by the time that its response is here.
        with suppress(playwright.Error):
            is_page = (
                browser_request.is_navigation_request()
                and browser_request.frame == self._page.main_frame
            )
            if is_page and not self._delivered:
                await self._show(route)
            elif browser_request.resource_type in UNSEEN:
                await route.abort()
            else:
                await self._relay(route, browser_request, is_page=is_page)

    async def _show(self, route: playwright.Route) -> None:
        self._delivered = True
        text = decode(self._client.page_in(self._response))
        headers = _passed_on(self._response) | {"content-type": HTML}
        headers.pop("content-disposition", None)
        await route.fulfill(headers=headers, body=text.encode(errors="replace"))

    async def _relay(
        self, route: playwright.Route, browser_request: playwright.Request, *, is_page: bool
    ) -> None:
        task = asyncio.create_task(self._load(browser_request, is_page=is_page))
        self._loading.add(task)
        try:
            await asyncio.wait([task])
            if task.cancelled():
                return
            response = task.result()
            if is_page:
                await self._move_on(route, browser_request, response)
                return
            if response.raw.is_server_error or response.status == httpx.codes.TOO_MANY_REQUESTS:
                self._note_loss(
                    browser_request, f"The server answered {status_text(response.status)}."
                )
            await route.fulfill(
                status=response.status, headers=_passed_on(response), body=response.body
            )
        except FetchError as error:
            self._fatal = error if is_page else self._fatal
            self._note_loss(browser_request, str(error))
            await route.abort()
        except SentinelError as error:
            self._fatal = error
        finally:
            self._loading.discard(task)
            self._last_activity = time.monotonic()

    async def _load(self, browser_request: playwright.Request, *, is_page: bool) -> HttpResponse:
        client, request = self._client, self._client.request
        self._requests += 1
        if self._requests > MOST_REQUESTS:
            self._fatal = FetchError(f"The page's scripts make over {MOST_REQUESTS} requests.")
        if self._received > PAGES_WORTH_OF_RESOURCES * request.max_size:
            most = PAGES_WORTH_OF_RESOURCES * request.max_size
            self._fatal = TooLarge(most, "What the page's scripts load is")
        if self._fatal:
            raise self._fatal
        sent = await browser_request.all_headers()
        headers = {name: text for name, text in sent.items() if name not in NOT_SENT_ON}
        url = web_address(browser_request.url)
        outgoing = HttpRequest(
            url,
            self._public_only,
            browser_request.method,
            browser_request.post_data_buffer,
            headers,
        )
        # Another site's frame must not borrow the source's credentials.
        trusted = browser_request.frame.url.startswith("http") and client.is_own_origin(
            web_address(browser_request.frame.url)
        )
        response = await client.follow_for_script(
            outgoing, Budget.of(request), trusted=trusted, is_page=is_page
        )
        self._received += len(response.body)
        if browser_request.resource_type == "document":
            self._public_only |= response.public
        return response

    async def _move_on(
        self, route: playwright.Route, browser_request: playwright.Request, response: HttpResponse
    ) -> None:
        page_in(response, None)
        self._response = replace(response, public=self._public_only)
        if response.url == web_address(browser_request.url):
            await self._show(route)
            return
        # The browser would follow a redirect by itself, so a script takes it to the address.
        self._delivered = False
        await self._share_cookies()
        target = json.dumps(str(response.url)).replace("<", "\\u003c")
        await route.fulfill(content_type=HTML, body=f"<script>location.replace({target})</script>")

    def _note_loss(self, browser_request: playwright.Request, reason: str) -> None:
        """Other sites' scripts fail all the time. The site's own may have held records."""
        if browser_request.resource_type in ("xhr", "fetch", "script"):
            host = self._response.url.host.removeprefix("www.")
            with suppress(FetchError):
                if f".{web_address(browser_request.url).host}".endswith(f".{host}"):
                    self._lost_data = f"A request of the page's scripts failed. {reason}"


def _passed_on(response: HttpResponse) -> dict[str, str]:
    received = response.raw.headers
    headers = {name: text for name, text in received.items() if name not in NOT_PASSED_ON}
    if "set-cookie" in headers:
        headers["set-cookie"] = "\n".join(received.get_list("set-cookie"))
    # Where this is missing, Playwright would let any origin read the response.
    headers.setdefault("access-control-allow-origin", f"{response.url.join('/')}".rstrip("/"))
    return headers
