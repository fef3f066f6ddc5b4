"""Sends the requests of one page in the browser, under the source's rules and limits."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, replace

import httpx

from sentinel.errors import SentinelError
from sentinel.extract.encoding import codec_of, decode, label_of
from sentinel.fetch.browser.interception import BrowserRequest, BrowserResponse
from sentinel.fetch.content_type import page_in
from sentinel.fetch.failures import FetchError, status_text
from sentinel.fetch.http.client import MOST_REDIRECTS, SourceClient, redirected, too_many_redirects
from sentinel.fetch.http.decompress import TooLarge
from sentinel.fetch.http.send import Budget, HttpRequest, HttpResponse, web_address
from sentinel.model import Page

UNSEEN = ("image", "media", "font", "ping", "manifest", "eventsource", "texttrack")
NOT_PASSED_ON = (b"content-encoding", b"content-length", b"transfer-encoding", b"connection")
NOT_SENT_ON = ("host", "content-length", "accept-encoding", "connection")
MOST_REQUESTS = 1000
"""Heavy pages make a few hundred. More is a script in a loop."""
PAGES_WORTH_OF_RESOURCES = 5
"""Scripts and their data may total this many times `max_size`: bundles outweigh pages."""


@dataclass
class _Chain:
    """A request, and those that its redirects lead to."""

    first_url: str
    trusted: bool
    """Whether a document of the source's own origin asked. No other may borrow its credentials."""
    public_only: bool
    redirects: int = 0


class Relay:
    """Answers a tab's requests. The first one, for the page, gets the response that we have."""

    def __init__(self, client: SourceClient, response: HttpResponse) -> None:
        self._client = client
        self.response = response
        """Of the document on show."""
        self.loading: set[asyncio.Task[HttpResponse]] = set()
        self.last_activity = time.monotonic()
        self.fatal: SentinelError | None = None
        self.lost_data: str | None = None
        self._public_only = response.public
        self._requests = self._received = 0
        self._is_own: dict[str | None, bool] = {}
        """By frame: whether its latest document is of the source's origin."""
        self._once_foreign: set[str] = set()
        self._redirected: dict[str, _Chain] = {}

    async def serve(self, asked: BrowserRequest) -> BrowserResponse | None:
        if _is_unseen(asked):
            return None
        if asked.is_page and asked.frame and not self._is_own:
            self._note_document(asked.frame, self.response)
            return self._shown()
        chain = self._redirected.pop(asked.chain, None) or self._new_chain(asked)
        task = asyncio.create_task(self._load(asked, chain))
        self.loading.add(task)
        try:
            await asyncio.wait([task])
            return None if task.cancelled() else self._answer(asked, chain, task.result())
        except FetchError as error:
            self.fatal = error if asked.is_page else self.fatal
            self._note_loss(asked, chain, str(error))
        except SentinelError as error:
            self.fatal = error
        finally:
            self.loading.discard(task)
            self.last_activity = time.monotonic()
        return None

    def _new_chain(self, asked: BrowserRequest) -> _Chain:
        origin = asked.headers.get("origin", "")
        trusted = self._is_own.get(asked.frame, False)
        # A foreign document stays in its frame if the next one is called off, or has no content.
        if trusted and asked.frame in self._once_foreign:
            trusted = self._has_own_origin(origin or asked.headers.get("referer", ""))
        # The preflight for a redirect's target belongs to no chain, and has no origin.
        waiting = self._redirected.values() if origin == "null" else ()
        public_only = self._public_only or any(chain.public_only for chain in waiting)
        return _Chain(asked.url, trusted, public_only)

    def _has_own_origin(self, address: str) -> bool:
        try:
            return self._client.is_own_origin(web_address(address))
        except FetchError:
            return False

    def _note_document(self, frame: str, response: HttpResponse) -> None:
        self._is_own[frame] = self._client.is_own_origin(response.url)
        if not self._is_own[frame]:
            self._once_foreign.add(frame)

    async def _load(self, asked: BrowserRequest, chain: _Chain) -> HttpResponse:
        client, budget = self._client, Budget.of(self._client.request)
        headers = {name: text for name, text in asked.headers.items() if name not in NOT_SENT_ON}
        url = web_address(asked.url)
        outgoing = HttpRequest(url, chain.public_only, asked.method, asked.body, headers)
        while True:
            self._count_request()
            response = await client.send_for_script(
                outgoing, budget, trusted=chain.trusted, is_page=asked.is_page
            )
            self._received += len(response.body)
            if not (target := response.redirect()):
                return response
            chain.public_only, chain.redirects = response.public, chain.redirects + 1
            if chain.redirects > MOST_REDIRECTS:
                raise too_many_redirects()
            if asked.frame:
                self._redirected[asked.chain] = chain
                return response
            outgoing = redirected(outgoing, response, target)

    def _count_request(self) -> None:
        self._requests += 1
        if self._requests > MOST_REQUESTS:
            self.fatal = FetchError(f"The page's scripts make over {MOST_REQUESTS} requests.")
        if self._received > (most := PAGES_WORTH_OF_RESOURCES * self._client.request.max_size):
            self.fatal = TooLarge(most, "What the page's scripts load is")
        if self.fatal:
            raise self.fatal

    def _answer(
        self, asked: BrowserRequest, chain: _Chain, response: HttpResponse
    ) -> BrowserResponse:
        if target := response.redirect():
            headers = [*_passed_on(response, b"location"), (b"location", str(target).encode())]
            return BrowserResponse(response.status, headers)
        if asked.kind == "document":
            self._public_only |= response.public
            if asked.frame:
                self._note_document(asked.frame, response)
        if asked.is_page:
            page_in(response, None)
            self.response = replace(response, public=self._public_only)
            return self._shown()
        if response.raw.is_server_error or response.status == httpx.codes.TOO_MANY_REQUESTS:
            self._note_loss(asked, chain, f"The server answered {status_text(response.status)}.")
        return BrowserResponse(response.status, _passed_on(response), response.body)

    def _shown(self) -> BrowserResponse:
        content_type, body = _as_html(self._client.page_in(self.response))
        headers = _passed_on(self.response, b"content-type", b"content-disposition")
        return BrowserResponse(200, [*headers, (b"content-type", content_type.encode())], body)

    def _note_loss(self, asked: BrowserRequest, chain: _Chain, reason: str) -> None:
        """Other sites' scripts fail all the time. The site's own may have held records."""
        if asked.kind in ("xhr", "fetch", "script"):
            host = self.response.url.host.removeprefix("www.")
            with suppress(FetchError):
                if f".{web_address(chain.first_url).host}".endswith(f".{host}"):
                    self.lost_data = f"A request of the page's scripts failed. {reason}"


def _is_unseen(asked: BrowserRequest) -> bool:
    """Chromium gives no kind of their own to a site's icon and to an endless stream of events."""
    accepted = asked.headers.get("accept", "")
    is_icon = asked.kind == "other" and accepted.startswith("image/")
    return asked.kind in UNSEEN or is_icon or accepted == "text/event-stream"


def _passed_on(response: HttpResponse, *left_out: bytes) -> list[tuple[bytes, bytes]]:
    barred = NOT_PASSED_ON + left_out
    return [(name, text) for name, text in response.raw.headers.raw if name.lower() not in barred]


def _as_html(page: Page) -> tuple[str, bytes]:
    """The content type and body. The page keeps its encoding, since its scripts inherit that."""
    if page.body.isascii() and not page.encoding:
        _, semicolon, parameters = (page.content_type or "").partition(";")
        return f"text/html{semicolon}{parameters}", page.body
    if label := label_of(codec_of(page)):
        return f"text/html; charset={label}", page.body
    return "text/html; charset=utf-8", decode(page).encode(errors="replace")
