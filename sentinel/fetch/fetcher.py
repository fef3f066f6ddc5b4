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
from sentinel.fetch.failures import FetchError, RateLimited, as_refusal, status_text
from sentinel.fetch.http.client import SourceClient
from sentinel.fetch.http.decompress import TooLarge
from sentinel.fetch.http.send import Budget, HttpRequest, HttpResponse, Sender, web_address
from sentinel.fetch.http.ssrf import Network
from sentinel.fetch.politeness.host_queues import http_date
from sentinel.fetch.politeness.pacing import LocalPacer, Pacer
from sentinel.fetch.politeness.robots import Robots
from sentinel.fetch.redaction import Redactor, holds_no_secret
from sentinel.model import Failure, KeptEncodings, Page, Snapshot
from sentinel.workers.runner import InlineRunner, Runner

MISSING = (204, 404, 410)


@dataclass(frozen=True)
class Fetched:
    snapshot: Snapshot
    validators: Mapping[str, str] = field(default_factory=dict)
    """Given to the next fetch, these let the server answer that nothing has changed."""


@dataclass(frozen=True)
class NotModified:
    """The page is the one that the validators came with."""


@dataclass(frozen=True)
class Throttled(Failure):
    """The site has asked for fewer requests, or for none before `until`."""

    until: datetime | None = None


class Pager(Protocol):
    """Leads a fetch from page to page."""

    async def after(self, page: Page | None) -> str | int | None:
        """A link to follow, a position for `page_url`, or None at the end.

        `page` is None where the server has no such page. Raises if the list has a hole.
        """

    def snapshot(self, pages: list[Page]) -> Snapshot:
        """Of those pages that belong to the list."""


class Fetcher:
    def __init__(
        self,
        machine: ProcessSettings | None = None,
        runner: Runner | None = None,
        pacer: Pacer | None = None,
        network: Network | None = None,
    ) -> None:
        self._runner = runner or InlineRunner()
        self._wire = Sender(network or Network(), pacer or LocalPacer())
        self._robots = Robots(self._wire)
        self._browser = Browser(machine or ProcessSettings())
        self._sessions: dict[str, Session] = {}

    async def aclose(self) -> None:
        await self._browser.aclose()
        await self._wire.routes.aclose()

    async def fetch(
        self,
        request: Request,
        validators: Mapping[str, str] | None = None,
        pager: Pager | None = None,
        source: str = "",
        kept_encodings: KeptEncodings | None = None,
    ) -> Fetched | NotModified | Failure:
        """`source` is the name under which a login is kept."""
        plain = holds_no_secret(request)
        try:
            revealed = request if plain else request.revealed()
            visit = SourceClient(revealed, self._wire, self._robots, kept_encodings or {})
        except SentinelError as error:
            return Failure(str(error))
        session = self._session(source, visit)

        def mask() -> Redactor:
            return Redactor(request, revealed, session.jar if session else ())

        try:
            fetched = await (
                self._all_pages(visit, session, pager)
                if pager
                else self._one_page(visit, session, validators)
            )
        except RateLimited as error:
            return Throttled(mask().text(str(error)), error.until)
        except FetchError as error:
            return Failure(mask().text(str(error)))
        if fetched is None:
            return NotModified()
        if plain:
            return fetched
        pages = tuple(map(mask().page, fetched.snapshot.pages))
        return Fetched(replace(fetched.snapshot, pages=pages), fetched.validators)

    def _session(self, source: str, visit: SourceClient) -> Session | None:
        if (login := visit.request.login) is None:
            return None
        session = self._sessions.get(source)
        if session is None or session.login != login:
            session = self._sessions[source] = Session(login, visit.jar)
        visit.jar = session.jar
        return session

    async def _one_page(
        self, visit: SourceClient, session: Session | None, validators: Mapping[str, str] | None
    ) -> Fetched | None:
        request = visit.request
        # The validators of a script's shell, or of a form's address, say nothing of the data.
        conditional = not (request.render or request.posts)
        ask = visit.written(visit.start)
        answer, page = await self._load(
            visit, session, ask, request.max_size, validators if conditional else None
        )
        sent = answer.response.request.headers
        ours = any(sent.get(name) == text for name, text in (validators or {}).items())
        if answer.status == httpx.codes.NOT_MODIFIED and ours:
            return None
        snapshot = Snapshot((page or page_in(answer, None),), stated_ends=has_stated_end(answer))
        return Fetched(snapshot, _validators(answer) if conditional else {})

    async def _all_pages(
        self, visit: SourceClient, session: Session | None, pager: Pager
    ) -> Fetched:
        request, ask = visit.request, visit.written(visit.start)
        pages: list[Page] = []
        room, stated_ends = int(request.max_size), True
        while True:
            number = len(pages) + 1
            try:
                answer, page = await self._load(visit, session, ask, room)
                if page is None and not (pages and answer.status in MISSING):
                    page = page_in(answer, None)
                if page:
                    pages.append(page)
                    room -= len(page.body)
                    stated_ends &= has_stated_end(answer)
                with as_refusal():
                    step = await pager.after(page)
                if step is None:
                    return Fetched(replace(pager.snapshot(pages), stated_ends=stated_ends))
                if isinstance(step, int):
                    ask = visit.written(web_address(request.url_of_page(step)))
                else:
                    ask = HttpRequest(web_address(step), answer.public)
            except FetchError as error:
                if number == 1:
                    raise
                raise _on_page(number, error, request) from None

    async def _load(
        self,
        visit: SourceClient,
        session: Session | None,
        ask: HttpRequest,
        room: int,
        validators: Mapping[str, str] | None = None,
    ) -> tuple[HttpResponse, Page | None]:
        """The answer, and its page if it is a success. Logs in where that is needed, once."""
        request, renew = visit.request, bool(session and session.lapsed)
        while True:
            if session and renew:
                await session.renew(visit, self._runner)
            allowance = Budget(request.timeout.total_seconds(), room)
            answer, page = await visit.follow(ask, allowance, validators), None
            turned_away = session and not answer.paused_until and session.turned_away(ask, answer)
            if not turned_away:
                if answer.response.is_success and answer.status not in MISSING:
                    page = visit.page_in(answer)
                    if request.render:
                        answer, page = await self._browser.render(visit, answer, allowance)
                if not (session and page) or await session.holds_on(page, self._runner):
                    return answer, page
            assert session
            if renew:
                session.granted = None
                raise FetchError(_why_logged_out(session, answer))
            renew = True


def _on_page(number: int, error: FetchError, request: Request) -> FetchError:
    if isinstance(error, TooLarge):
        return TooLarge(request.max_size, f"Pages 1 to {number} together are")
    reason = f"Page {number}: {error}"
    return (
        RateLimited(reason, error.until) if isinstance(error, RateLimited) else FetchError(reason)
    )


def _why_logged_out(session: Session, answer: HttpResponse) -> str:
    if answer.response.is_error:
        sign = f"the server answered {status_text(answer.status)}"
    elif session.login.logged_in:
        sign = "`login.logged_in` matches nothing on the page"
    else:
        sign = "the site asks for it again"
    return f"The login did not work: {sign}. Check the names and values in `login.form`."


def _validators(answer: HttpResponse) -> dict[str, str]:
    headers = answer.response.headers
    if (etag := headers.get("etag")) and etag.isascii():
        return {"url": SourceClient.mark_of(answer.url), "if-none-match": etag}
    if (written := headers.get("last-modified")) and written.isascii():
        modified, sent = http_date(written), http_date(headers.get("date", ""))
        # The date has whole seconds: a page that has just changed can change again unseen.
        if modified and sent and sent - modified > timedelta(seconds=1):
            return {"url": SourceClient.mark_of(answer.url), "if-modified-since": written}
    return {}
