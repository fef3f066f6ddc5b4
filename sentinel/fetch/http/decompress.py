"""Reads a response's body, whole and within a limit, or not at all.

httpx's own decoding has no limit, and passes off a cut stream as a short page.
"""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Protocol

import brotli
import httpx
import zstandard

from sentinel.fetch.failures import FetchError

GZIP_MAGIC = (b"\x1f\x8b",)
# A frame of data, and the sixteen kinds that are to be skipped.
ZSTD_MAGIC = (b"\x28\xb5\x2f\xfd", *(bytes([0x50 + n]) + b"\x2a\x4d\x18" for n in range(16)))
MOST_PARTS = 10_000
"""Empty streams give no output, so `max_size` alone would not stop a flood of them."""
MOST_ENCODINGS = 4
"""A proxy may compress a body again, but each layer can cost `max_size` of work."""
# The zstd decoder takes no output limit, but this much input yields at most 8 MB.
STEP = 256


class _Part(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, /) -> bytes: ...


class TooLarge(FetchError):
    def __init__(self, limit: int, subject: str = "The page is") -> None:
        super().__init__(f"{subject} larger than {limit:,} bytes. Raise `max_size` to allow it.")


async def read_body(response: httpx.Response, limit: int) -> bytes:
    received = bytearray()
    assert isinstance(response.stream, httpx.AsyncByteStream)
    async for chunk in response.stream:
        received += chunk
        _check_size(received, limit)
    return decompressed(bytes(received), response.headers.get("content-encoding", ""), limit)


def decompressed(body: bytes, content_encoding: str, limit: int) -> bytes:
    if not body:
        return body
    named = content_encoding.lower().replace(",", " ").split()
    # Browsers ignore a name that they do not know, such as "none" or "utf-8".
    encodings = [name for name in named if name in DECODERS]
    if len(encodings) > MOST_ENCODINGS:
        raise FetchError(f"The body is compressed {len(encodings)} times over.")
    for name in reversed(encodings):
        try:
            body = DECODERS[name](body, limit)
        except EOFError as error:
            raise FetchError(f"The {name} body was cut off before its end.") from error
        except (zlib.error, brotli.error, zstandard.ZstdError) as error:
            raise FetchError(f"The body is not the {name} that its header claims.") from error
    return body


def _check_size(body: bytes | bytearray, limit: int) -> None:
    if len(body) > limit:
        raise TooLarge(limit)


def _joined(
    data: bytes, limit: int, new_part: Callable[[], _Part], magic: tuple[bytes, ...]
) -> bytes:
    """Decompress a body of several streams in a row. Anything else after them is padding."""
    body, position = bytearray(), 0
    for _ in range(MOST_PARTS):
        part = new_part()
        while not part.eof:
            if not (step := data[position : position + STEP]):
                raise EOFError
            body += part.decompress(step)
            _check_size(body, limit)
            position += len(step) - len(part.unused_data)
        if not data.startswith(magic, position):
            return bytes(body)
    raise FetchError(f"The body is compressed in over {MOST_PARTS:,} parts.")


def _gzip(data: bytes, limit: int) -> bytes:
    return _joined(data, limit, partial(zlib.decompressobj, zlib.MAX_WBITS | 16), GZIP_MAGIC)


def _deflate(data: bytes, limit: int) -> bytes:
    has_header = len(data) > 1 and data[0] & 15 == 8 and int.from_bytes(data[:2]) % 31 == 0
    stream = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    body = stream.decompress(data, limit + 1)
    _check_size(body, limit)
    if not stream.eof:
        raise EOFError
    return body


def _brotli(data: bytes, limit: int) -> bytes:
    stream = brotli.Decompressor()
    body: bytes = stream.process(data, output_buffer_limit=limit + 1)
    _check_size(body, limit)
    if not stream.is_finished():
        raise EOFError
    return body


def _zstd(data: bytes, limit: int) -> bytes:
    return _joined(data, limit, zstandard.ZstdDecompressor().decompressobj, ZSTD_MAGIC)


DECODERS: dict[str, Callable[[bytes, int], bytes]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
