"""One fetch: every page of a source, or a plain reason why there is no snapshot."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Protocol

import httpx

from sentinel.config.settings import ProcessSettings, Request
from sentinel.errors import SentinelError
from sentinel.fetch.auth.login import Session
from sentinel.fetch.browser.chromium import Browser
from sentinel.fetch.content_type import has_stated_end, page_in
from sentinel.fetch.failures import FetchError, RateLimited, as_fetch_error, status_text
from sentinel.fetch.http.client import SourceClient
from sentinel.fetch.http.decompress import TooLarge
from sentinel.fetch.http.link_header import next_in_header
from sentinel.fetch.http.send import Budget, HttpRequest, HttpResponse, Sender, web_address
from sentinel.fetch.http.ssrf import Network
from sentinel.fetch.next_page import request_for
from sentinel.fetch.politeness.host_queues import http_date
from sentinel.fetch.politeness.pacing import LocalPacer, Pacer
from sentinel.fetch.politeness.robots import Robots
from sentinel.fetch.redaction import Redactor
from sentinel.fetch.search_form import fill_search
from sentinel.model import Failure, KeptEncodings, Page, Snapshot
from sentinel.pagination import Onward
from sentinel.workers.runner import InlineRunner, Runner

MISSING = (204, 404, 410)


@dataclass(frozen=True)
class Fetched:
    snapshot: Snapshot
    validators: Mapping[str, str] = field(default_factory=dict)
    """Given to the next fetch, these let the server answer that nothing has changed."""
    public: bool = True
    """Whether a public address served any of it."""


@dataclass(frozen=True)
class Link:
    """An address that a page or a sitemap supplied. Only the source's origin gets its secrets."""

    url: str
    public_only: bool


@dataclass(frozen=True)
class NotModified:
    """The page is the one that the validators came with."""


@dataclass(frozen=True)
class Throttled(Failure):
    """The site has asked for fewer requests, or for none before `until`."""

    until: datetime | None = None


class Pager(Protocol):
    """Leads a fetch from page to page."""

    async def after(self, page: Page | None, link: str | None) -> Onward | None:
        """The way to the next page, or None at the end. Raises if the list has a hole.

        `page` is None where the server has no such page. `link` is from its `Link` header.
        """

    def snapshot(self, pages: list[Page]) -> Snapshot:
        """Of those pages that belong to the list."""


class Fetcher:
    def __init__(
        self,
        process: ProcessSettings | None = None,
        runner: Runner | None = None,
        pacer: Pacer | None = None,
        network: Network | None = None,
    ) -> None:
        self._runner = runner or InlineRunner()
        self._sender = Sender(network or Network(), pacer or LocalPacer())
        self._robots = Robots(self._sender)
        self._browser = Browser(process or ProcessSettings())
        self._sessions: dict[str, Session] = {}

    async def aclose(self) -> None:
        await self._browser.aclose()
        await self._sender.transports.aclose()

    async def fetch(
        self,
        request: Request,
        validators: Mapping[str, str] | None = None,
        pager: Pager | None = None,
        source: str = "",
        kept_encodings: KeptEncodings | None = None,
        link: Link | None = None,
    ) -> Fetched | NotModified | Failure:
        """Fetch every page, or else `link`. `source` is the name under which a login is kept."""
        try:
            client = SourceClient(
                request, self._sender, self._robots, self._runner, kept_encodings or {}
            )
        except SentinelError as error:
            return Failure(str(error))
        session = self._session(source, client)

        def redactor() -> Redactor:
            return Redactor(request, client.request, session.jar if session else ())

        try:
            fetched = await (
                self._all_pages(client, session, pager)
                if pager
                else self._one_page(client, session, validators, link)
            )
        except RateLimited as error:
            return Throttled(redactor().text(str(error)), error.until)
        except FetchError as error:
            return Failure(redactor().text(str(error)))
        if fetched is None:
            return NotModified()
        pages = tuple(map(redactor().page, fetched.snapshot.pages))
        return replace(fetched, snapshot=replace(fetched.snapshot, pages=pages))

    def _session(self, source: str, client: SourceClient) -> Session | None:
        if (login := client.request.login) is None:
            return None
        session = self._sessions.get(source)
        if session is None or session.login != login:
            session = self._sessions[source] = Session(login, client.jar)
        client.jar = session.jar
        return session

    async def _first_request(self, client: SourceClient, session: Session | None) -> HttpRequest:
        """The request for the first page of records, which may take the tokens of a form."""
        request, outgoing = client.request, client.written(client.start)
        if request.submit_form is None:
            return outgoing
        response, page = await self._load(client, session, outgoing, request.max_size, is_form=True)
        page = page or page_in(response, None)
        with as_fetch_error():
            form = await self._runner.run(
                fill_search, page, request.submit_form, request.post_form or {}
            )
        return client.submitted(form, response)

    async def _one_page(
        self,
        client: SourceClient,
        session: Session | None,
        validators: Mapping[str, str] | None,
        link: Link | None,
    ) -> Fetched | None:
        request = client.request
        # The validators of a script's shell, or of a form's address, say nothing of the data.
        conditional = not (request.render or request.posts)
        if link:
            outgoing = HttpRequest(web_address(link.url), request.public_only or link.public_only)
        else:
            outgoing = await self._first_request(client, session)
        response, page = await self._load(
            client, session, outgoing, request.max_size, validators if conditional else None
        )
        sent = response.raw.request.headers
        ours = any(sent.get(name) == text for name, text in (validators or {}).items())
        if response.status == httpx.codes.NOT_MODIFIED and ours:
            return None
        snapshot = Snapshot(
            (page or page_in(response, None),), stated_ends=has_stated_end(response)
        )
        return Fetched(snapshot, _validators(response) if conditional else {}, response.public)

    async def _all_pages(
        self, client: SourceClient, session: Session | None, pager: Pager
    ) -> Fetched:
        request = client.request
        first = outgoing = await self._first_request(client, session)
        pages: list[Page] = []
        bytes_left, stated_ends, public = int(request.max_size), True, False
        while True:
            number = len(pages) + 1
            try:
                response, page = await self._load(client, session, outgoing, bytes_left)
                if page is None and not (pages and response.status in MISSING):
                    page = page_in(response, None)
                if page:
                    pages.append(page)
                    bytes_left -= len(page.body)
                    stated_ends &= has_stated_end(response)
                    public |= response.public
                link = next_in_header(response) if request.link_header else None
                with as_fetch_error():
                    step = await pager.after(page, link)
                if step is None:
                    snapshot = replace(pager.snapshot(pages), stated_ends=stated_ends)
                    return Fetched(snapshot, public=public)
                outgoing = request_for(step, client, first, response)
            except FetchError as error:
                if number == 1:
                    raise
                raise _on_page(number, error, request) from None

    async def _load(
        self,
        client: SourceClient,
        session: Session | None,
        outgoing: HttpRequest,
        bytes_left: int,
        validators: Mapping[str, str] | None = None,
        *,
        is_form: bool = False,
    ) -> tuple[HttpResponse, Page | None]:
        """The response, and its page if it is a success. Logs in where that is needed, once."""
        request, renew = client.request, bool(session and session.lapsed)
        while True:
            if session and renew:
                await session.renew(client, self._runner)
            budget = Budget(request.timeout.total_seconds(), bytes_left)
            response, page = await client.follow(outgoing, budget, validators), None
            is_logged_out = (
                session and not response.paused_until and session.is_logged_out(outgoing, response)
            )
            if not is_logged_out:
                if response.raw.is_success and response.status not in MISSING:
                    page = client.page_in(response)
                    if request.render and not is_form:
                        response, page = await self._browser.render(client, response, budget)
                if not (session and page) or await session.is_logged_in_on(page, self._runner):
                    return response, page
            assert session
            if renew:
                session.granted = None
                raise FetchError(_why_logged_out(session, response))
            renew = True


def _on_page(number: int, error: FetchError, request: Request) -> FetchError:
    if isinstance(error, TooLarge):
        return TooLarge(request.max_size, f"Pages 1 to {number} together are")
    reason = f"Page {number}: {error}"
    return (
        RateLimited(reason, error.until) if isinstance(error, RateLimited) else FetchError(reason)
    )


def _why_logged_out(session: Session, response: HttpResponse) -> str:
    if response.raw.is_error:
        sign = f"the server answered {status_text(response.status)}"
    elif session.login.logged_in:
        sign = "`login.logged_in` matches nothing on the page"
    else:
        sign = "the site asks for it again"
    return f"The login did not work: {sign}. Check the names and values in `login.form`."


def _validators(response: HttpResponse) -> dict[str, str]:
    headers = response.raw.headers
    if (etag := headers.get("etag")) and etag.isascii():
        return {"url": SourceClient.digest_of(response.url), "if-none-match": etag}
    if (written := headers.get("last-modified")) and written.isascii():
        modified, sent = http_date(written), http_date(headers.get("date", ""))
        # The date has whole seconds: a page that has just changed can change again unseen.
        if modified and sent and sent - modified > timedelta(seconds=1):
            return {"url": SourceClient.digest_of(response.url), "if-modified-since": written}
    return {}
