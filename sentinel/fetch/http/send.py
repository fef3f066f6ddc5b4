"""One request and its response, sent in its turn and within its limits."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from importlib.metadata import version

import httpx

from sentinel.config.request import Request
from sentinel.errors import SentinelError
from sentinel.fetch.failures import FetchError, explain
from sentinel.fetch.http.decompress import read_body
from sentinel.fetch.http.ssrf import Network, PrivateAddress, literal_address
from sentinel.fetch.http.transports import Route, Transports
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
    url: httpx.URL
    public_only: bool
    method: str = "GET"
    content: bytes | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    """With names in lower case."""


@dataclass(frozen=True)
class HttpResponse:
    response: httpx.Response
    """Closed, with only its status and headers to read."""
    body: bytes
    public: bool
    """Whether it came from a public address. If that is unknown, it is taken to."""
    paused_until: datetime | None = None

    @property
    def url(self) -> httpx.URL:
        return self.response.request.url

    @property
    def status(self) -> int:
        return self.response.status_code

    def redirect(self) -> httpx.URL | None:
        location = self.response.headers.get("location") if self.status in REDIRECTS else None
        return None if location is None else web_address(location, self.url)


@dataclass
class Budget:
    """What one page may still take. Waiting for a turn is not the site's fault, and is free."""

    seconds: float
    size: int

    @classmethod
    def of(cls, request: Request) -> "Budget":
        return cls(request.timeout.total_seconds(), request.max_size)


def web_address(link: str, base: httpx.URL | None = None) -> httpx.URL:
    """Without any user and password."""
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
    def __init__(self, network: Network, pacer: Pacer) -> None:
        self._network = network
        self._hosts = HostQueues(pacer)
        self.routes = Transports(network)

    async def send(
        self,
        request: Request,
        ask: HttpRequest,
        allowance: Budget,
        gap: timedelta,
        *,
        read_errors: bool = False,
    ) -> HttpResponse:
        """Raises Refused. Only the body of a success is read, unless `read_errors` is set."""
        route = self.routes.choose(request, ask.url, public_only=ask.public_only)
        transport, host = self.routes.transport(route), host_in(ask.url)
        named = {**HEADERS, **ask.headers}
        headers = [(name.encode(), text.encode()) for name, text in named.items()]
        message = httpx.Request(ask.method, ask.url, headers=headers, content=ask.content)
        async with self._hosts.turn(host, gap, request.host_concurrency):
            started = time.monotonic()
            try:
                async with asyncio.timeout(allowance.seconds):
                    if route.proxy and ask.public_only:
                        await self._screen_for_proxy(request, ask.url)
                    async with aclosing(await _exchange(transport, message)) as response:
                        public = self._is_public(response, route)
                        paused_until = await self._hosts.heed(host, response)
                        wanted = response.is_success or (read_errors and response.is_error)
                        body = await read_body(response, allowance.size) if wanted else b""
                return HttpResponse(response, body, public, paused_until)
            except PrivateAddress:
                raise FetchError(_why_not_private(request, ask.url)) from None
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
                if not (route.proxy or isinstance(error, httpx.HTTPError | OSError)):
                    raise
                raise FetchError(explain(error, proxied=bool(route.proxy))) from None
            finally:
                allowance.seconds -= time.monotonic() - started

    def _is_public(self, response: httpx.Response, route: Route) -> bool:
        if route.public_only:
            return True
        if route.proxy:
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
