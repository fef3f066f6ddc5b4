"""A page's bytes as text, read as a browser reads them, and the signs that this went wrong."""

import codecs
from functools import cache

import webencodings
from w3lib.encoding import html_to_unicode

from sentinel.errors import DecodingError
from sentinel.model import Page

SUPERSETS = {"shift_jis": "cp932", "euc_kr": "cp949", "gbk": "gb18030"}
"""Browsers read these labels as the larger encodings that replaced them."""
WESTERN_SITE = "http://example.uk"
"""w3lib's guess leans on a site's country. With none, it reads an undeclared "£5" as "Ł5"."""
UTF8_SIGNS_PER_FLAW = 10
"""Text in a one-byte encoding is valid UTF-8 only here and there, never this often."""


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


@cache
def label_of(codec: str) -> str | None:
    """The name under which browsers know one of Python's codecs, if they do."""
    names = sorted(set(webencodings.LABELS.values()))
    wanted = codecs.lookup(codec).name
    return next((name for name in names if codec_named(name) == wanted), None)


def decode(page: Page) -> str:
    """The page's text. Bytes that do not fit the encoding come out as U+FFFD."""
    if not page.encoding:
        return html_to_unicode(page.content_type, page.body, url=WESTERN_SITE)[1]
    if codec := codec_named(page.encoding):
        return page.body.decode(codec, "replace").removeprefix("\ufeff")
    raise DecodingError(f'"{page.encoding}" is no known encoding. Try "windows-1252".')


def codec_of(page: Page) -> str:
    """The codec that `decode` uses."""
    named = page.encoding and codec_named(page.encoding)
    return named or html_to_unicode(page.content_type, page.body, url=WESTERN_SITE)[0]


def garbled_signs(page: Page, text: str) -> frozenset[str]:
    """The characters in the page's `text` that come from reading it in a wrong encoding."""
    body = page.body
    # UTF-8 that is labelled Latin-1 decodes without an error, to one character for each byte.
    if not page.encoding and len(text) == len(body) and not body.isascii():
        as_utf8 = body.decode("utf-8", "replace")
        beyond_ascii = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
        if beyond_ascii > UTF8_SIGNS_PER_FLAW * as_utf8.count("\ufffd"):
            return frozenset(sign for sign in set(text) if not sign.isascii())
    return frozenset("\ufffd" if "\ufffd" in text and "\ufffd".encode() not in body else "")
