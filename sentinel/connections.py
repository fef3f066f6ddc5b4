"""What the environment says about outgoing connections: their proxy, and whom TLS trusts."""

import os
import re
import ssl
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from urllib.request import getproxies_environment

import httpx

from sentinel.errors import SentinelError

LOOPBACK = "localhost, 127.0.0.0/8, ::1"
"""A proxy from the environment cannot reach this machine's loopback."""
HOST_AND_PORT = re.compile(r"(\[.*\]|[^:]*):([0-9]{1,5})")
USUAL_PORTS = {"http": 80, "https": 443}
IDLE_CONNECTIONS = 20
"""httpcore looks at every idle connection on each request, so few are kept."""


class ConnectionSettingError(SentinelError):
    """A proxy's address or a file of certificates that cannot be used."""


class Proxies:
    """`HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY`, as they are set now.

    httpx fails on a `NO_PROXY` with `[::1]` or a range, and urllib ignores ranges.
    """

    def __init__(self) -> None:
        self._variables = getproxies_environment()
        entries = f"{LOOPBACK} {self._variables.get('no', '')}".lower().replace(",", " ").split()
        self._exceptions = [_exception_in(entry) for entry in entries]

    def proxy_for(self, url: httpx.URL) -> str:
        """The proxy's address, or the empty text for a direct connection."""
        proxy = self._variables.get(url.scheme) or self._variables.get("all")
        if not proxy or self._is_excepted(url):
            return ""
        return proxy if "://" in proxy else f"http://{proxy}"

    def _is_excepted(self, url: httpx.URL) -> bool:
        own_port = url.port or USUAL_PORTS.get(url.scheme)
        hosts = [hosts for hosts, port in self._exceptions if port in (None, own_port)]
        if "*" in hosts:
            return True
        with suppress(ValueError):
            address = ip_address(url.host)
            return any(address in each for each in hosts if not isinstance(each, str))
        endings = tuple(f".{each}" for each in hosts if isinstance(each, str))
        names = (url.host, url.raw_host.decode())
        return any(f".{name.rstrip('.')}".endswith(endings) for name in names)


def _exception_in(entry: str) -> tuple[str | IPv4Network | IPv6Network, int | None]:
    """The domain or range of addresses in one entry of `NO_PROXY`, and its port."""
    found = HOST_AND_PORT.fullmatch(entry)
    host, port = (found[1], int(found[2])) if found else (entry, None)
    try:
        return ip_network(re.sub(r"[\[\]]", "", host), strict=False), port
    except ValueError:
        return host.removeprefix("*.").strip("."), port


def tls_context(authorities: str | bytes | None = None) -> ssl.SSLContext:
    """Trusts the usual authorities, or those of `SSL_CERT_FILE`, and these too."""
    try:
        context = httpx.create_ssl_context()
    except OSError as error:
        if not (file := os.environ.get("SSL_CERT_FILE")):
            raise
        is_unfit = isinstance(error, ssl.SSLError)
        flaw = "holds no PEM certificate" if is_unfit else f"cannot be read: {error.strerror}"
        raise ConnectionSettingError(
            f"SSL_CERT_FILE ({file}) {flaw}. Correct the variable, or unset it."
        ) from None
    if authorities:
        context.load_verify_locations(cadata=authorities)
    # An intermediate is trusted without its root. Python does so by itself from 3.13.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def needs_tls(url: httpx.URL, proxy: str) -> bool:
    return url.scheme == "https" or _speaks_tls(proxy)


def open_transport(proxy: str, context: ssl.SSLContext | None) -> httpx.AsyncHTTPTransport:
    """A pool of connections, direct or through `proxy`. Plain HTTP needs no `context`."""
    try:
        proxy_context = context if _speaks_tls(proxy) else None
        through = httpx.Proxy(proxy, ssl_context=proxy_context) if proxy else None
    except (ValueError, httpx.InvalidURL):
        raise ConnectionSettingError("The proxy's address is not http, https or socks5.") from None
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=IDLE_CONNECTIONS)
    # A new context trusts nobody, and reads no file.
    verify = context or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return httpx.AsyncHTTPTransport(verify=verify, proxy=through, limits=limits)


def _speaks_tls(proxy: str) -> bool:
    return proxy.lower().startswith("https:")


class EnvironmentTransport(httpx.AsyncBaseTransport):
    """Sends each request the way that the environment says. Raises ConnectionSettingError."""

    def __init__(self) -> None:
        self._proxies = Proxies()
        self._transports: dict[tuple[str, bool], httpx.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        proxy = self._proxies.proxy_for(request.url)
        tls = needs_tls(request.url, proxy)
        if (proxy, tls) not in self._transports:
            self._transports[proxy, tls] = open_transport(proxy, tls_context() if tls else None)
        return await self._transports[proxy, tls].handle_async_request(request)

    async def aclose(self) -> None:
        while self._transports:
            await self._transports.popitem()[1].aclose()
