import asyncio

import httpcore
import pytest

from sentinel.fetch.http.sockets import MOST_UNREAD, Stream
from tests.support.postgres import free_port

SIZE = 40 * MOST_UNREAD


def talking_to(serve, work):
    async def run():
        async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
            stream = await Stream.connect(*server.sockets[0].getsockname(), None)
            try:
                return await work(stream)
            finally:
                await stream.aclose()

    return asyncio.run(run())


async def flood(_, writer):
    writer.write(bytes(range(256)) * (SIZE // 256))
    writer.close()


def test_what_nobody_reads_is_not_piled_up_and_none_of_it_is_lost():
    async def work(stream):
        while stream._transport.is_reading():
            await asyncio.sleep(0.001)
        held, received = stream._unread, bytearray()
        assert stream.get_extra_info("is_readable")
        while chunk := await stream.read(50_000):
            assert len(chunk) <= 50_000
            received += chunk
        return held, received

    held, received = talking_to(flood, work)
    assert held < SIZE / 10
    assert received == bytes(range(256)) * (SIZE // 256)


def test_bytes_from_before_a_handshake_are_never_read_as_the_secure_answer():
    async def work(stream):
        while not stream.get_extra_info("is_readable"):
            await asyncio.sleep(0.001)
        await stream.start_tls(httpcore.default_ssl_context(), "localhost")

    with pytest.raises(httpcore.ConnectError):
        talking_to(flood, work)


def test_a_closed_port_is_a_connect_error():
    with pytest.raises(httpcore.ConnectError):
        asyncio.run(Stream.connect("127.0.0.1", free_port(), None))
