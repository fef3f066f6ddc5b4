"""robots.txt, as RFC 9309 has it."""

import asyncio
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from weakref import WeakValueDictionary

import httpx
from protego import Protego

from sentinel.config.fetching.request import Request
from sentinel.fetch.failures import FetchError, RateLimited, pause_text, status_text
from sentinel.fetch.http.decompress import TooLarge
from sentinel.fetch.http.send import PRODUCT, Budget, HttpRequest, HttpResponse, Sender
from sentinel.fetch.http.transports import PoolKey

KEEP_SECONDS = 24 * 3600
"""RFC 9309 allows a copy to be used for a day."""
RETRY_SECONDS = 10
"""A failed download is remembered this long, so that a host's sources do not each repeat it."""
STALE_RETRY_SECONDS = 600
"""While an older copy can stand in, a failed download is repeated this seldom."""
MOST_REDIRECTS = 5
"""As RFC 9309 asks."""
MOST_READ = 512 * 1024
"""RFC 9309 asks for at least 500 KiB."""
MOST_DOWNLOADED = 10_000_000
"""As much as a page by default."""
LONGEST_DELAY = timedelta(minutes=10)
AGENT_LINE = re.compile(r"^[ \t]*user[- ]?agent[: \t]+([\w-]+).*", re.IGNORECASE | re.MULTILINE)
OVERRIDE = "If you have the site's permission, set `obey_robots = false`."

Origin = tuple[str, bytes, bool]
"""With `public_only`: a source that may not reach a host must learn nothing of its rules."""


@dataclass
class _Rules:
    """One origin's robots.txt, and when to fetch it again."""

    parsed: Protego | None
    """None allows everything."""
    expires: float
    used: bool = False

    @property
    def delay(self) -> float:
        return max(0, (self.parsed and self.parsed.crawl_delay(PRODUCT)) or 0)


class Robots:
    def __init__(self, sender: Sender) -> None:
        self._sender = sender
        self._rules: dict[Origin, _Rules] = {}
        # By pool: one source's bad proxy or missing authority says nothing about another's.
        self._failures: dict[tuple[Origin, PoolKey], tuple[str, float]] = {}
        self._locks: WeakValueDictionary[Origin, asyncio.Lock] = WeakValueDictionary()

    async def check(
        self, request: Request, outgoing: HttpRequest, general: Mapping[str, str]
    ) -> timedelta:
        """The crawl delay that comes before this request. Raises if it is not allowed.

        `general` are the source's headers that any site may get.
        """
        origin = (outgoing.url.scheme, outgoing.url.netloc, request.public_only)
        rules = self._rules.get(origin)
        if rules is None or rules.expires < time.monotonic():
            async with self._locks.setdefault(origin, asyncio.Lock()):
                rules = await self._renew(origin, request, outgoing, general)
        if rules.parsed is None:
            return timedelta()
        if not rules.parsed.can_fetch(str(outgoing.url), PRODUCT):
            raise FetchError(f"The site's robots.txt does not allow this page. {OVERRIDE}")
        if rules.delay > LONGEST_DELAY.total_seconds():
            raise FetchError(
                f"The site's robots.txt asks for {rules.delay:g}s between requests, which is "
                "longer than a check waits. Set `every` to that, and `obey_robots = false`."
            )
        # The delay is between pages. The first one follows only robots.txt itself.
        delay, rules.used = rules.delay if rules.used else 0, True
        return timedelta(seconds=delay)

    async def _renew(
        self, origin: Origin, request: Request, outgoing: HttpRequest, general: Mapping[str, str]
    ) -> _Rules:
        old, now = self._rules.get(origin), time.monotonic()
        if old and old.expires >= now:
            return old
        failure_key = (
            origin,
            self._sender.transports.choose(request, outgoing.url, public_only=outgoing.public_only),
        )
        self._failures = {key: kept for key, kept in self._failures.items() if kept[1] > now}
        if failure_key in self._failures:
            raise FetchError(self._failures[failure_key][0])
        try:
            parsed = await self._download(request, outgoing, general)
        except RateLimited:
            raise
        except FetchError as error:
            if old is None:
                self._failures[failure_key] = (str(error), time.monotonic() + RETRY_SECONDS)
                raise
            old.expires = now + STALE_RETRY_SECONDS
            return old
        self._rules[origin] = _Rules(parsed, now + KEEP_SECONDS, used=old is not None)
        return self._rules[origin]

    async def _download(
        self, request: Request, page: HttpRequest, general: Mapping[str, str]
    ) -> Protego | None:
        outgoing = HttpRequest(
            page.url.join("/robots.txt"), page.public_only, headers=_agent(page.headers)
        )
        budget = Budget(request.timeout.total_seconds(), MOST_DOWNLOADED)
        for _ in range(MOST_REDIRECTS + 1):
            try:
                response = await self._sender.send(request, outgoing, budget, request.host_delay)
            except TooLarge:
                raise FetchError(
                    f"The site's robots.txt is too large to read. {OVERRIDE}"
                ) from None
            if not (target := response.redirect()):
                return await _rules_in(response)
            outgoing = HttpRequest(target, response.public, headers=_agent(general))
        return None


def _agent(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in headers.items() if name in ("user-agent", "host")}


async def _rules_in(response: HttpResponse) -> Protego | None:
    said = f"The server answered {status_text(response.status)} for robots.txt"
    if response.paused_until:
        raise RateLimited(f"{said}. {pause_text(response.paused_until)}", response.paused_until)
    if response.status == httpx.codes.TOO_MANY_REQUESTS:
        raise RateLimited(f"{said}. Check less often, or raise `host_delay`.")
    if response.raw.is_server_error:
        raise FetchError(f"{said}, and until that can be read no page is allowed. {OVERRIDE}")
    body = response.body
    if len(body) > MOST_READ:
        body = body[: body.rfind(b"\n", 0, MOST_READ) + 1]
    codec = "utf-16" if body.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    return await asyncio.to_thread(_parse, body.decode(codec, "replace")) if body else None


def _parse(text: str) -> Protego:
    """Protego would miss "Sentinel/1.0", and take a group for "Sent" to mean us."""

    def with_plain_token(line: re.Match[str]) -> str:
        return f"User-agent: {PRODUCT if line[1].lower() == PRODUCT.lower() else 'another'}"

    return Protego.parse(AGENT_LINE.sub(with_plain_token, "\n".join(text.splitlines())))
