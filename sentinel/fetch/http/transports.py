"""Connection pools: one for each proxy, set of certificate authorities and address rule."""

import re
import ssl
from pathlib import Path
from typing import NamedTuple
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore

import httpcore
import httpx

from sentinel.config.fetching.ca_file import read_ca_file
from sentinel.config.fetching.request import Request
from sentinel.fetch.failures import FetchError, as_fetch_error
from sentinel.fetch.http.ssrf import Dialer, Network

LOOPBACK = re.compile(r"localhost|127(\.[0-9]+){3}|::1")
IDLE_CONNECTIONS = 20
"""httpcore looks at every idle connection on each request, so few are kept."""
IDLE_SECONDS = 5
"""Many servers close an idle connection after this long."""


class PoolKey(NamedTuple):
    """What requests must have in common to share connections."""

    proxy: str
    ca_file: Path | None
    tls: bool
    public_only: bool
    """Part of the key, so that a connection to a private address is never reused by mistake."""


class _Direct(httpx.AsyncHTTPTransport):
    """A transport with no proxy, which connects through the address check."""

    def __init__(self, tls: ssl.SSLContext | None, dialer: Dialer) -> None:
        # httpx has no argument for the pool's network backend.
        self._pool = httpcore.AsyncConnectionPool(
            tls,
            max_connections=None,
            max_keepalive_connections=IDLE_CONNECTIONS,
            keepalive_expiry=IDLE_SECONDS,
            network_backend=dialer,
        )


class Transports:
    """One pool of connections for each PoolKey. No client stands above them, to share cookies."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._environment: dict[str, str] = getproxies_environment()
        self._transports: dict[PoolKey, httpx.AsyncHTTPTransport] = {}
        self._contexts: dict[Path | None, ssl.SSLContext] = {}

    async def aclose(self) -> None:
        while self._transports:
            await self._transports.popitem()[1].aclose()

    def choose(self, request: Request, url: httpx.URL, *, public_only: bool) -> PoolKey:
        proxy = self._usual_proxy(url) if request.proxy is None else request.proxy
        return PoolKey(proxy, request.ca_file, url.scheme == "https", public_only)

    def transport(self, pool_key: PoolKey) -> httpx.AsyncHTTPTransport:
        if pool_key not in self._transports:
            self._transports[pool_key] = self._open(pool_key)
        return self._transports[pool_key]

    def _usual_proxy(self, url: httpx.URL) -> str:
        proxy = self._environment.get(url.scheme) or self._environment.get("all")
        # A proxy from the environment cannot reach this machine's loopback.
        if not proxy or LOOPBACK.fullmatch(url.host):
            return ""
        if proxy_bypass_environment(url.netloc.decode(), self._environment):
            return ""
        return proxy if "://" in proxy else f"http://{proxy}"

    def _open(self, pool_key: PoolKey) -> httpx.AsyncHTTPTransport:
        if not pool_key.proxy:
            dialer = Dialer(self._network, public_only=pool_key.public_only)
            return _Direct(self._context(pool_key.ca_file) if pool_key.tls else None, dialer)
        context = self._context(pool_key.ca_file)
        try:
            secure = pool_key.proxy.lower().startswith("https:")
            proxy = httpx.Proxy(pool_key.proxy, ssl_context=context if secure else None)
        except (ValueError, httpx.InvalidURL):
            raise FetchError("The proxy's address is not http, https or socks5.") from None
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=IDLE_CONNECTIONS)
        return httpx.AsyncHTTPTransport(verify=context, proxy=proxy, limits=limits)

    def _context(self, ca_file: Path | None) -> ssl.SSLContext:
        if ca_file not in self._contexts:
            context = httpx.create_ssl_context()
            if ca_file:
                with as_fetch_error():
                    context.load_verify_locations(cadata=read_ca_file(ca_file))
            self._contexts[ca_file] = context
        return self._contexts[ca_file]
