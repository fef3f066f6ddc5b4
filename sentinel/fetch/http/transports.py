"""Connection pools: one for each proxy, set of certificate authorities and address rule."""

import ssl
from pathlib import Path
from typing import NamedTuple

import httpcore
import httpx

from sentinel.config.fetching.ca_file import read_ca_file
from sentinel.config.fetching.request import Request
from sentinel.connections import IDLE_CONNECTIONS, Proxies, needs_tls, open_transport, tls_context
from sentinel.fetch.failures import as_fetch_error
from sentinel.fetch.http.ssrf import Dialer, Network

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
        self._proxies = Proxies()
        self._transports: dict[PoolKey, httpx.AsyncHTTPTransport] = {}
        self._contexts: dict[Path | None, ssl.SSLContext] = {}

    async def aclose(self) -> None:
        while self._transports:
            await self._transports.popitem()[1].aclose()

    def choose(self, request: Request, url: httpx.URL, *, public_only: bool) -> PoolKey:
        proxy = self._proxies.proxy_for(url) if request.proxy is None else request.proxy
        return PoolKey(proxy, request.ca_file, needs_tls(url, proxy), public_only)

    def transport(self, pool_key: PoolKey) -> httpx.AsyncHTTPTransport:
        if pool_key not in self._transports:
            self._transports[pool_key] = self._open(pool_key)
        return self._transports[pool_key]

    def _open(self, pool_key: PoolKey) -> httpx.AsyncHTTPTransport:
        with as_fetch_error():
            context = self._context(pool_key.ca_file) if pool_key.tls else None
            if pool_key.proxy:
                return open_transport(pool_key.proxy, context)
        return _Direct(context, Dialer(self._network, public_only=pool_key.public_only))

    def _context(self, ca_file: Path | None) -> ssl.SSLContext:
        if ca_file not in self._contexts:
            self._contexts[ca_file] = tls_context(read_ca_file(ca_file) if ca_file else None)
        return self._contexts[ca_file]
