"""The sites, on loopback and in a process of their own, whose CPU counts for nobody.

`/KIND/SPECIMEN/SOURCE` is a source's page. The kind says what each request gets: `changed` the next
version, `same` the same bytes, and `etag` a 304 if it is conditional.
"""

import asyncio
import multiprocessing
import resource
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from multiprocessing.connection import Connection
from typing import Any, Self, cast

from benchmarks.speed.pages import Specimen

PAGE = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n%s\r\n"
ETAG = b'ETag: "1"\r\n'
NOT_MODIFIED = b"HTTP/1.1 304 Not Modified\r\n" + ETAG + b"\r\n"
NOT_FOUND = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
VERSIONS_APART = 997
"""Between two sources with one specimen, so that no two pages are the same."""


def host(number: int) -> str:
    return f"127.77.{number // 250}.{number % 250 + 1}"


class Sites:
    def __init__(self, specimens: Sequence[Specimen], hosts: int = 1) -> None:
        self._port = 0
        self._pipe, theirs = multiprocessing.Pipe()
        self._process = multiprocessing.Process(
            target=_serve, args=(specimens, hosts, theirs), daemon=True
        )

    def __enter__(self) -> Self:
        self._process.start()
        self._port = self._pipe.recv()
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()

    def url(self, kind: str, specimen: int, source: str, host_number: int = 0) -> str:
        return f"http://{host(host_number)}:{self._port}/{kind}/{specimen}/{source}"

    def redesign(self, sources: Iterable[str]) -> None:
        self._ask(redesigned=sources)

    def repeat(self, sources: Iterable[str]) -> None:
        """The next request of each gets the version that the last one got."""
        self._ask(repeated=sources)

    def requests(self) -> dict[str, list[float]]:
        """When each source's page was asked for, by the wall clock."""
        return self._ask()

    def _ask(
        self, redesigned: Iterable[str] = (), repeated: Iterable[str] = ()
    ) -> dict[str, list[float]]:
        self._pipe.send((set(redesigned), set(repeated)))
        return cast(dict[str, list[float]], self._pipe.recv())


class _Pages:
    def __init__(self, specimens: Sequence[Specimen]) -> None:
        self._specimens = specimens
        self._starts: dict[str, int] = {}
        self.requests: dict[str, list[float]] = defaultdict(list)
        self.redesigned: set[str] = set()
        self.repeats: Counter[str] = Counter()

    def answer(self, head: bytes) -> bytes:
        path = head.split(b" ", 2)[1].decode()
        if path == "/robots.txt":
            return NOT_FOUND
        _, kind, number, source = path.split("/")
        specimen, times = self._specimens[int(number)], self.requests[source]
        start = self._starts.setdefault(source, len(self._starts) * VERSIONS_APART)
        served = len(times) - self.repeats[source]
        version = start * (len(specimen.bodies) == 1) + served * (kind == "changed")
        times.append(time.time())
        if kind == "etag" and b"if-none-match" in head.lower():
            return NOT_MODIFIED
        body = specimen.version(version, broken=source in self.redesigned)
        return PAGE % (len(body), ETAG if kind == "etag" else b"") + body


class _Client(asyncio.Protocol):
    def __init__(self, pages: _Pages) -> None:
        self._pages = pages
        self._received = b""

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        *heads, self._received = (self._received + data).split(b"\r\n\r\n")
        for head in heads:
            self._transport.write(self._pages.answer(head))


def _serve(specimens: Sequence[Specimen], hosts: int, pipe: Connection) -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    pages, loop = _Pages(specimens), asyncio.new_event_loop()

    def obey() -> None:
        redesigned, repeated = pipe.recv()
        pages.redesigned |= redesigned
        pages.repeats.update(repeated)
        pipe.send(dict(pages.requests))

    port = 0
    for number in range(hosts):
        listening = loop.create_server(lambda: _Client(pages), host(number), port)
        port = loop.run_until_complete(listening).sockets[0].getsockname()[1]
    loop.add_reader(pipe.fileno(), obey)
    pipe.send(port)
    loop.run_forever()
