"""Reads a response's body, whole and within a limit, or not at all.

httpx's own decoding has no limit, and passes off a cut stream as a short page.
"""

import zlib
from collections.abc import Callable

import brotli
import httpx
import zstandard

from sentinel.fetch.refusals import Refused

GZIP_MAGIC = b"\x1f\x8b"
MOST_ENCODINGS = 4
# The zstd decoder takes no output limit, but this much input yields at most a few MB.
ZSTD_STEP = 128


class TooLarge(Refused):
    def __init__(self, limit: int, subject: str = "The page is") -> None:
        super().__init__(f"{subject} larger than {limit:,} bytes. Raise `max_size` to allow it.")


async def read_body(response: httpx.Response, limit: int) -> bytes:
    received = bytearray()
    async for chunk in response.aiter_raw():
        received += chunk
        _check_size(received, limit)
    body = bytes(received)
    if not body:
        return body
    named = response.headers.get("content-encoding", "").lower().replace(",", " ").split()
    # Browsers ignore a name that they do not know, such as "none" or "utf-8".
    encodings = [name for name in named if name in DECODERS]
    if len(encodings) > MOST_ENCODINGS:
        raise Refused(f"The body is compressed {len(encodings)} times over.")
    for name in reversed(encodings):
        try:
            body = DECODERS[name](body, limit)
        except EOFError as error:
            raise Refused(f"The {name} body was cut off before its end.") from error
        except (zlib.error, brotli.error, zstandard.ZstdError) as error:
            raise Refused(f"The body is not the {name} that its header claims.") from error
    return body


def _check_size(body: bytes | bytearray, limit: int) -> None:
    if len(body) > limit:
        raise TooLarge(limit)


def _gzip(data: bytes, limit: int) -> bytes:
    body = bytearray()
    while True:
        member = zlib.decompressobj(zlib.MAX_WBITS | 16)
        body += member.decompress(data, limit + 1 - len(body))
        _check_size(body, limit)
        if not member.eof:
            raise EOFError
        data = member.unused_data
        if not data.startswith(GZIP_MAGIC):
            return bytes(body)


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
    decompressor = zstandard.ZstdDecompressor()
    frame = decompressor.decompressobj()
    body = bytearray()
    for start in range(0, len(data), ZSTD_STEP):
        step = data[start : start + ZSTD_STEP]
        while step:
            if frame.eof:
                frame = decompressor.decompressobj()
            body += frame.decompress(step)
            _check_size(body, limit)
            step = frame.unused_data
    if not frame.eof:
        raise EOFError
    return bytes(body)


DECODERS: dict[str, Callable[[bytes, int], bytes]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
