"""Serves the app inside the daemon's event loop."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI

from sentinel.errors import SentinelError
from sentinel.web.auth import TOKEN

DATE_SECONDS = 1
"""How often the `Date` header is renewed."""


class _Server(uvicorn.Server):
    """A uvicorn server that leaves signals alone."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.woken = asyncio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The daemon handles signals itself: checks must end before the process does."""
        yield

    async def main_loop(self) -> None:
        """uvicorn's own wakes ten times a second, even in an idle daemon."""
        while not await self.on_tick(0):
            with suppress(TimeoutError):
                await asyncio.wait_for(self.woken.wait(), DATE_SECONDS)


def listen_on(host: str, port: int, *, has_token: bool) -> socket.socket:
    """Open the listening socket, or raise with the reason."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        # Resolved first, so that the address that is judged is the one that is bound.
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
        if not (has_token or ip_address(address[0]).is_loopback):
            raise SentinelError(
                f"will not listen on {host}:{port} without a token: anyone who reaches it could "
                f"change the data. Set {TOKEN}, or listen on 127.0.0.1."
            )
        listener = socket.create_server(address, family=family)
        # asyncio sets this only on sockets of its own. Without it, each response waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        raise SentinelError(
            f"cannot listen on {host}:{port}: {cause}. Stop the daemon that is running there, "
            "if there is one, or change `listen`."
        ) from error


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@asynccontextmanager
async def serving(app: FastAPI, listener: socket.socket) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        server.woken.set()
        await task
