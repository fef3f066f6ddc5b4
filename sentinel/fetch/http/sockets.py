"""Connections for httpcore, straight on asyncio. Its own go through AnyIO, at twice the CPU.

No call here has a time limit of its own: `Wire` sets one for the whole request.
"""

import asyncio
import ssl
from collections import deque
from typing import Any, cast

import httpcore

MOST_UNREAD = 256 * 1024


class Stream(httpcore.AsyncNetworkStream, asyncio.Protocol):
    _transport: asyncio.Transport

    def __init__(self) -> None:
        self._chunks: deque[bytes] = deque()
        self._unread = 0
        self._ended = False
        self._error: Exception | None = None
        self._news = asyncio.Event()

    @classmethod
    async def connect(cls, address: str, port: int, seconds: float | None) -> "Stream":
        limit = asyncio.timeout(seconds)
        try:
            async with limit:
                _, stream = await asyncio.get_running_loop().create_connection(cls, address, port)
        except OSError as error:
            kind = httpcore.ConnectTimeout if limit.expired() else httpcore.ConnectError
            raise kind(str(error)) from error
        return stream

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._peer = transport.get_extra_info("peername")

    def data_received(self, data: bytes) -> None:
        self._chunks.append(data)
        self._unread += len(data)
        # Also on an idle connection, where nobody reads what a server goes on sending.
        if self._unread > MOST_UNREAD:
            self._transport.pause_reading()
        self._news.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._ended, self._error = True, exc
        self._news.set()

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        while not (self._chunks or self._ended):
            self._transport.resume_reading()
            self._news.clear()
            await self._news.wait()
        if not self._chunks:
            if self._error:
                raise httpcore.ReadError(str(self._error)) from self._error
            return b""
        chunk = self._chunks.popleft()
        if len(chunk) > max_bytes:
            self._chunks.appendleft(chunk[max_bytes:])
            chunk = chunk[:max_bytes]
        self._unread -= len(chunk)
        return chunk

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        """A request is in memory whole, so there is nothing to gain by waiting for room."""
        if not buffer:
            return
        if self._ended or self._transport.is_closing():
            raise httpcore.WriteError("the connection was closed") from self._error
        self._transport.write(buffer)

    async def aclose(self) -> None:
        if not self._ended:
            self._transport.abort()

    async def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.AsyncNetworkStream:
        plain, loop = self._transport, asyncio.get_running_loop()
        try:
            # What came before the handshake is not the server's word.
            if self._chunks or self._ended or plain.is_closing():
                raise ssl.SSLEOFError
            secure = await loop.start_tls(plain, self, ssl_context, server_hostname=server_hostname)
            if secure is None:
                raise ssl.SSLEOFError
        except BaseException as error:
            plain.abort()
            if isinstance(error, OSError):
                raise httpcore.ConnectError(str(error)) from error
            raise
        self._transport = secure
        return self

    def get_extra_info(self, info: str) -> Any:
        if info == "is_readable":
            return bool(self._chunks or self._ended)
        if info == "server_addr":
            return self._peer
        return None
