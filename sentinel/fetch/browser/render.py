"""One page in the browser, from its response to the markup that its scripts leave."""

import asyncio
import time
from contextlib import suppress
from importlib.resources import files
from typing import Any

from playwright import async_api as playwright

from sentinel.fetch.browser.interception import intercept
from sentinel.fetch.browser.relay import Relay
from sentinel.fetch.failures import FetchError
from sentinel.fetch.http.client import SourceClient
from sentinel.fetch.http.cookies import pairs_in, scope_of
from sentinel.fetch.http.decompress import TooLarge
from sentinel.fetch.http.send import Budget, HttpResponse
from sentinel.model import Page

POLL_SECONDS = 0.05
QUIET_SECONDS = 0.5
"""A page with no request and no new element for this long has finished."""
LONGEST_SETTLING_SECONDS = 5
"""The wait for quiet after `wait_for` has matched."""
HTML = "text/html; charset=utf-8"

FLAT_TREE = files("sentinel.fetch.browser").joinpath("flat_tree.js").read_text(encoding="utf-8")
LOOK = "css => __sentinel.look(css)"
SERIALIZE = "most => __sentinel.serialize(most)"


class Tab:
    """Loads one page in a browser tab, and waits until its scripts are done."""

    def __init__(
        self, page: playwright.Page, client: SourceClient, response: HttpResponse, budget: Budget
    ) -> None:
        self._page = page
        self._client = client
        self._budget = budget
        self._relay = Relay(client, response)
        self._found = False

    async def render(self) -> tuple[HttpResponse, Page]:
        try:
            async with asyncio.timeout(self._budget.seconds):
                await self._share_cookies()
                await self._page.add_init_script(FLAT_TREE)
                await intercept(self._page, self._relay.serve)
                await self._page.goto(str(self._relay.response.url), wait_until="commit", timeout=0)
                await self._settle()
                html = await self._page.evaluate(SERIALIZE, self._budget.size)
        except TimeoutError:
            raise FetchError(self._why_unfinished()) from None
        finally:
            for task in self._relay.loading:
                task.cancel()
        if html is None or len(body := str(html).encode(errors="replace")) > self._budget.size:
            raise TooLarge(self._budget.size)
        return self._relay.response, Page(body, self._page.url, HTML, "utf-8")

    async def _settle(self) -> None:
        """Until `wait_for` matches, and neither requests nor elements have come for a moment."""
        relay, wait_for = self._relay, self._client.request.wait_for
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
            if relay.fatal:
                raise relay.fatal
            if count != elements or relay.loading or not self._found:
                elements, relay.last_activity = count, now
            found_at = min(found_at, now) if self._found and wait_for else float("inf")
            if now - relay.last_activity > QUIET_SECONDS:
                break
            # A page that polls is never quiet.
            if now - found_at > LONGEST_SETTLING_SECONDS:
                break
            await asyncio.sleep(POLL_SECONDS)
        if relay.lost_data and not wait_for:
            raise FetchError(f"{relay.lost_data} If the data does not need it, set `wait_for`.")

    def _why_unfinished(self) -> str:
        request = self._client.request
        within = f"within the `timeout` of {request.timeout.total_seconds():g}s"
        if request.wait_for and not self._found:
            reason = f'`wait_for` ("{request.wait_for}") matched nothing {within}.'
            return " ".join(filter(None, (reason, self._relay.lost_data)))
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
