"""robots.txt, as RFC 9309 has it."""

import asyncio
import time
from dataclasses import dataclass
from datetime import timedelta
from weakref import WeakValueDictionary

import httpx
from protego import Protego

from sentinel.config.request import Request
from sentinel.fetch.failures import FetchError, RateLimited, pause_text, status_text
from sentinel.fetch.http.decompress import TooLarge
from sentinel.fetch.http.send import PRODUCT, Budget, HttpRequest, HttpResponse, Sender
from sentinel.fetch.http.transports import Route

KEEP_SECONDS = 24 * 3600
RETRY_SECONDS = 10
STALE_RETRY_SECONDS = 600
MOST_REDIRECTS = 5
MOST_READ = 512 * 1024
MOST_DOWNLOADED = 10_000_000
LONGEST_DELAY = timedelta(minutes=10)
OVERRIDE = "If you have the site's permission, set `obey_robots = false`."

Origin = tuple[str, bytes, bool]
"""With `public_only`: a source that may not reach a host must learn nothing of its rules."""


@dataclass
class _Rules:
    parsed: Protego | None
    """None allows everything."""
    expires: float
    used: bool = False

    @property
    def delay(self) -> float:
        return max(0, (self.parsed and self.parsed.crawl_delay(PRODUCT)) or 0)


class Robots:
    def __init__(self, wire: Sender) -> None:
        self._wire = wire
        self._rules: dict[Origin, _Rules] = {}
        # By route: one source's bad proxy or missing authority says nothing about another's.
        self._failures: dict[tuple[Origin, Route], tuple[str, float]] = {}
        self._locks: WeakValueDictionary[Origin, asyncio.Lock] = WeakValueDictionary()

    async def admit(self, request: Request, ask: HttpRequest) -> timedelta:
        """The crawl delay that comes before this request. Raises if it is not allowed."""
        origin = (ask.url.scheme, ask.url.netloc, request.public_only)
        rules = self._rules.get(origin)
        if rules is None or rules.expires < time.monotonic():
            async with self._locks.setdefault(origin, asyncio.Lock()):
                rules = await self._renew(origin, request, ask)
        if rules.parsed is None:
            return timedelta()
        if not rules.parsed.can_fetch(str(ask.url), PRODUCT):
            raise FetchError(f"The site's robots.txt does not allow this page. {OVERRIDE}")
        if rules.delay > LONGEST_DELAY.total_seconds():
            raise FetchError(
                f"The site's robots.txt asks for {rules.delay:g}s between requests, which is "
                "longer than a check waits. Set `every` to that, and `obey_robots = false`."
            )
        # The delay is between pages. The first one follows only robots.txt itself.
        delay, rules.used = rules.delay if rules.used else 0, True
        return timedelta(seconds=delay)

    async def _renew(self, origin: Origin, request: Request, ask: HttpRequest) -> _Rules:
        old, now = self._rules.get(origin), time.monotonic()
        if old and old.expires >= now:
            return old
        way = (origin, self._wire.routes.choose(request, ask.url, public_only=ask.public_only))
        self._failures = {key: kept for key, kept in self._failures.items() if kept[1] > now}
        if way in self._failures:
            raise FetchError(self._failures[way][0])
        try:
            parsed = await self._download(request, ask)
        except RateLimited:
            raise
        except FetchError as refusal:
            if old is None:
                self._failures[way] = (str(refusal), time.monotonic() + RETRY_SECONDS)
                raise
            old.expires = now + STALE_RETRY_SECONDS
            return old
        self._rules[origin] = _Rules(parsed, now + KEEP_SECONDS, used=old is not None)
        return self._rules[origin]

    async def _download(self, request: Request, page: HttpRequest) -> Protego | None:
        ask = HttpRequest(page.url.join("/robots.txt"), page.public_only, headers=_agent(page))
        allowance = Budget(request.timeout.total_seconds(), MOST_DOWNLOADED)
        for _ in range(MOST_REDIRECTS + 1):
            try:
                answer = await self._wire.send(request, ask, allowance, request.host_delay)
            except TooLarge:
                raise FetchError(
                    f"The site's robots.txt is too large to read. {OVERRIDE}"
                ) from None
            if not (target := answer.redirect()):
                return await _rules_in(answer)
            ask = HttpRequest(target, answer.public)
        return None


def _agent(page: HttpRequest) -> dict[str, str]:
    return {name: text for name, text in page.headers.items() if name in ("user-agent", "host")}


async def _rules_in(answer: HttpResponse) -> Protego | None:
    said = f"The server answered {status_text(answer.status)} for robots.txt"
    if answer.paused_until:
        raise RateLimited(f"{said}. {pause_text(answer.paused_until)}", answer.paused_until)
    if answer.status == httpx.codes.TOO_MANY_REQUESTS:
        raise RateLimited(f"{said}. Check less often, or raise `host_delay`.")
    if answer.response.is_server_error:
        raise FetchError(f"{said}, and until that can be read no page is allowed. {OVERRIDE}")
    body = answer.body
    if len(body) > MOST_READ:
        body = body[: body.rfind(b"\n", 0, MOST_READ) + 1]
    codec = "utf-16" if body.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    return await asyncio.to_thread(Protego.parse, body.decode(codec, "replace")) if body else None
