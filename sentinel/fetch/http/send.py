"""One request and its response, sent when the host is free and within the source's limits."""

import asyncio
import re
import time
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from importlib.metadata import version
from string import punctuation
from urllib.parse import quote

import httpx

from sentinel.config.fetching.request import Request
from sentinel.errors import SentinelError
from sentinel.extract.forms import Submission
from sentinel.fetch.failures import FetchError, explain
from sentinel.fetch.http.decompress import read_body
from sentinel.fetch.http.ssrf import Network, PrivateAddress, literal_address
from sentinel.fetch.http.transports import PoolKey, Transports
from sentinel.fetch.politeness.host_queues import HostQueues, host_in
from sentinel.fetch.politeness.pacing import Pacer

PRODUCT = "Sentinel"
USER_AGENT = f"{PRODUCT}/{version('wrapper-sentinel')}"
HEADERS = {
    "user-agent": USER_AGENT,
    "accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "accept-encoding": "gzip, deflate, br, zstd",
}
REDIRECTS = (301, 302, 303, 307, 308)
INVALID = "The address, or one that it leads to, is not valid."


@dataclass(frozen=True)
class HttpRequest:
    """One request to send, and whether it may reach only public addresses."""

    url: httpx.URL
    public_only: bool
    method: str = "GET"
    content: bytes | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    """With names in lower case."""
    form: Submission | None = None
    """The form that `content` was made from."""


@dataclass(frozen=True)
class HttpResponse:
    """A response with its whole body, decompressed."""

    raw: httpx.Response
    """Closed, with only its status and headers to read."""
    body: bytes
    public: bool
    """Whether it came from a public address. If that is unknown, it is taken to."""
    paused_until: datetime | None = None

    @property
    def url(self) -> httpx.URL:
        return self.raw.request.url

    @property
    def status(self) -> int:
        return self.raw.status_code

    def redirect(self) -> httpx.URL | None:
        if self.status not in REDIRECTS:
            return None
        named = {text for name, text in self.raw.headers.raw if name.lower() == b"location"}
        if len(named - {b""}) > 1:
            raise FetchError("The redirect has several `Location` headers that differ.")
        return web_address(_link_in(max(named)), self.url) if named else None


def _link_in(location: bytes) -> str:
    """As a browser reads it: the server gets its own bytes back, whatever their encoding."""
    try:
        # Only so can the host be an international name.
        link = location.decode()
    except UnicodeDecodeError:
        link = quote(location, safe=punctuation)
    return re.sub(r"^[^?#]*", lambda path: path[0].replace("\\", "/"), link)


@dataclass
class Budget:
    """The time and bytes that one page may still take. Waiting for a host's slot is free."""

    seconds: float
    size: int

    @classmethod
    def of(cls, request: Request) -> "Budget":
        return cls(request.timeout.total_seconds(), request.max_size)


def web_address(link: str, base: httpx.URL | None = None) -> httpx.URL:
    """A link as an http or https URL without user and password. Raises FetchError."""
    try:
        url = base.join(link) if base else httpx.URL(link)
        if url.scheme not in ("http", "https"):
            raise FetchError("The page leads to an address that is not http or https.")
        if not url.host or not 0 < (80 if url.port is None else url.port) < 65536:
            raise FetchError(INVALID)
        return url.copy_with(userinfo=b"") if url.userinfo else url
    except (httpx.InvalidURL, ValueError):
        raise FetchError(INVALID) from None


class Sender:
    """Sends single requests for all sources. It follows no redirects and keeps no cookies."""

    def __init__(self, network: Network, pacer: Pacer) -> None:
        self._network = network
        self._hosts = HostQueues(pacer)
        self.transports = Transports(network)

    async def send(
        self,
        request: Request,
        outgoing: HttpRequest,
        budget: Budget,
        gap: timedelta,
        *,
        read_errors: bool = False,
    ) -> HttpResponse:
        """Raises FetchError. Only the body of a success is read, unless `read_errors` is set."""
        pool_key = self.transports.choose(request, outgoing.url, public_only=outgoing.public_only)
        transport, host = self.transports.transport(pool_key), host_in(outgoing.url)
        named = {**HEADERS, **outgoing.headers}
        headers = [(name.encode(), text.encode()) for name, text in named.items()]
        message = httpx.Request(
            outgoing.method, outgoing.url, headers=headers, content=outgoing.content
        )
        async with self._hosts.slot(host, gap, request.host_concurrency):
            started = time.monotonic()
            try:
                async with asyncio.timeout(budget.seconds):
                    if pool_key.proxy and outgoing.public_only:
                        await self._screen_for_proxy(request, outgoing.url)
                    async with aclosing(await _exchange(transport, message)) as response:
                        public = self._is_public(response, pool_key)
                        paused_until = await self._hosts.pause_if_asked(host, response)
                        wanted = response.is_success or (read_errors and response.is_error)
                        body = await read_body(response, budget.size) if wanted else b""
                return HttpResponse(response, body, public, paused_until)
            except PrivateAddress:
                raise FetchError(_why_not_private(request, outgoing.url)) from None
            except TimeoutError:
                seconds = request.timeout.total_seconds()
                reason = f"The page did not arrive within the `timeout` of {seconds:g}s."
                raise FetchError(reason) from None
            except UnicodeError:
                raise FetchError(INVALID) from None
            except SentinelError:
                raise
            except Exception as error:
                # httpx lets the errors of its SOCKS library through, and those of sockets.
                if not (pool_key.proxy or isinstance(error, httpx.HTTPError | OSError)):
                    raise
                raise FetchError(explain(error, proxied=bool(pool_key.proxy))) from None
            finally:
                budget.seconds -= time.monotonic() - started

    def _is_public(self, response: httpx.Response, pool_key: PoolKey) -> bool:
        if pool_key.public_only:
            return True
        if pool_key.proxy:
            host = response.request.url.host
            return not literal_address(host) or self._network.is_public(host)
        peer = response.extensions["network_stream"].get_extra_info("server_addr")
        return not peer or self._network.is_public(peer[0])

    async def _screen_for_proxy(self, request: Request, url: httpx.URL) -> None:
        """A proxy makes the connection, so the best check is what the name means here."""
        if not request.public_only and url.host == httpx.URL(request.url).host:
            return
        try:
            addresses = await self._network.resolve(url.raw_host.decode())
        except OSError:
            # Some networks leave every outside name to their proxy.
            if request.public_only or "." not in url.host:
                raise PrivateAddress(url.host) from None
            return
        if not all(map(self._network.is_public, addresses)):
            raise PrivateAddress(url.host)


async def _exchange(transport: httpx.AsyncBaseTransport, message: httpx.Request) -> httpx.Response:
    try:
        response = await transport.handle_async_request(message)
    except (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
        # A server may close an idle connection just as it is used again.
        if message.method != "GET":
            raise
        response = await transport.handle_async_request(message)
    response.request = message
    return response


def _why_not_private(request: Request, url: httpx.URL) -> str:
    if request.public_only:
        return (
            f"{url.host[:100]} is not a public address. A source that was made through the API "
            "or the web UI may reach it only with `allow_private_sources = true`."
        )
    return f"A public page leads to {url.host[:100]}, a private address. That is never followed."
