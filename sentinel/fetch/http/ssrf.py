"""Tells public addresses from private ones, and connects only to those that are allowed."""

import asyncio
import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpcore

from sentinel.fetch.failures import FetchError

CARRY_IPV4 = (ip_network("64:ff9b::/96"), ip_network("::/96"), ip_network("::ffff:0:0/96"))
LOCAL_TRANSLATION = ip_network("64:ff9b:1::/48")
SECONDS_BEFORE_NEXT_ADDRESS = 4
"""Time for two lost packets, and still a small part of the usual `timeout`."""


class PrivateAddress(FetchError):
    """A host that has no public address, where one was required."""


class Network:
    """Resolves host names, and tells which addresses are public."""

    async def resolve(self, host: str) -> list[str]:
        if literal_address(host):
            return [host]
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        return list(dict.fromkeys(str(entry[4][0]) for entry in found))

    def is_public(self, text: str) -> bool:
        address = ip_address(text)
        if isinstance(address, IPv6Address):
            if address.is_site_local or address in LOCAL_TRANSLATION:
                return False
            if any(address in network for network in CARRY_IPV4):
                address = IPv4Address(int(address) % 2**32)
            elif address.sixtofour:
                address = address.sixtofour
        return address.is_global and not address.is_multicast


def literal_address(host: str) -> IPv4Address | IPv6Address | None:
    """The IP address that `host` spells out; None for a name."""
    try:
        return ip_address(host)
    except ValueError:
        return None


class Dialer(httpcore.AnyIOBackend):
    """Connects to the very address that it has judged, so a second lookup cannot swap it."""

    def __init__(self, network: Network, *, public_only: bool) -> None:
        self._network = network
        self._public_only = public_only

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        addresses = await self._network.resolve(host)
        if self._public_only:
            addresses = [address for address in addresses if self._network.is_public(address)]
        if not addresses:
            raise PrivateAddress(host)
        # IPv4 goes first: a broken IPv6 route is common, and shows only as silence.
        *others, last = sorted(addresses, key=lambda address: ":" in address)
        for address in others:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return await super().connect_tcp(address, port, SECONDS_BEFORE_NEXT_ADDRESS)
        return await super().connect_tcp(last, port, timeout)
