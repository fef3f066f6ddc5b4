"""Bytes to text, in a browser's order of trust."""

import codecs
import re
from collections.abc import Iterator

import webencodings

from sentinel.errors import DecodingError
from sentinel.model import Page

BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Browsers read these labels as the larger encodings that replaced them.
SUPERSETS = {"shift_jis": "cp932", "euc_kr": "cp949", "gbk": "gb18030"}
CHARSET = re.compile(r"""(?:charset|encoding)\s*=\s*["']?\s*([\w.:-]+)""", re.IGNORECASE)
DECLARATION = re.compile(rb"<!--.*?(?:-->|\Z)|(<(?:meta|\?xml)\s[^>]{0,500})", re.I | re.DOTALL)
DECLARATION_REACH = 65536
WESTERN = "cp1252"


def codec_named(label: str) -> str | None:
    """Python's codec for an encoding's name, read as browsers read it."""
    encoding = webencodings.lookup(label)
    if encoding is not None and encoding.name not in ("replacement", "x-user-defined"):
        name: str = encoding.codec_info.name
        return SUPERSETS.get(name, name)
    try:
        b"a".decode(label, "ignore")
    except (LookupError, ValueError):
        return None
    return codecs.lookup(label).name


def decode(page: Page) -> str:
    """The page's text. Bytes that fit no encoding come out as U+FFFD, which detection reports."""
    body = page.body
    if page.encoding:
        codec = codec_named(page.encoding)
        if codec is None:
            raise DecodingError(f'"{page.encoding}" is no known encoding. Try "windows-1252".')
        return _lenient(body, codec).removeprefix("\ufeff")
    for mark, codec in BYTE_ORDER_MARKS.items():
        if body.startswith(mark):
            return _lenient(body[len(mark) :], codec)
    tried = []
    for codec in _declared_codecs(page):
        tried.append(codec)
        if (text := _strict(body, codec)) is not None:
            # Almost any bytes are valid in a one-byte encoding, but hardly ever valid UTF-8 too.
            if codec != "utf-8" and not body.isascii() and len(text) == len(body):
                return _strict(body, "utf-8") or text
            return text
    if (text := _strict(body, "utf-8")) is not None:
        return text
    return _lenient(body, tried[0] if tried else _undeclared_codec(body))


def _declared_codecs(page: Page) -> Iterator[str]:
    if (found := CHARSET.search(page.content_type or "")) and (codec := codec_named(found[1])):
        yield codec
    for tag in DECLARATION.finditer(page.body, 0, DECLARATION_REACH):
        found = CHARSET.search((tag[1] or b"").decode("latin-1"))
        if found and (codec := codec_named(found[1])):
            # A declaration that can be read as ASCII is not in UTF-16.
            yield "utf-8" if codec.startswith("utf-16") else codec
            return


def _undeclared_codec(body: bytes) -> str:
    """Windows-1252 as in a browser, unless the bytes are plainly another script's."""
    as_utf8 = body.decode("utf-8", "replace")
    invalid = as_utf8.count("\ufffd")
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) > 10 * invalid:
        return "utf-8"
    high_bytes = len(body) - len(body.decode("ascii", "ignore"))
    in_long_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", body)))
    if in_long_runs < high_bytes / 3:
        return WESTERN
    # A guess between other scripts' encodings could be garbled with no sign of it.
    return "utf-8"


def _strict(body: bytes, codec: str) -> str | None:
    try:
        return body.decode(codec)
    except UnicodeError:
        return _lenient(body, codec) if codec == WESTERN else None


def _lenient(body: bytes, codec: str) -> str:
    return body.decode(codec, "replace")
