"""Whether a page's body was cut off before its end."""

import re

HTML_START = re.compile(rb"<(?:html|body|!doctype html)", re.IGNORECASE)
HTML_END = re.compile(rb"</(?:html|body)", re.IGNORECASE)
TAIL = 1024
"""The bytes in which the end tags usually are. Looking there first spares a pass over the page."""


def is_unclosed(body: bytes) -> bool:
    """Whether the page opens `html` or `body` and closes neither."""
    if HTML_END.search(body[-TAIL:]):
        return False
    return bool(HTML_START.search(body)) and not HTML_END.search(body)


def looks_cut(body: bytes, *, stated_end: bool, usually_closed: bool) -> bool:
    """HTML may leave out its end tags, so their absence counts only with two of three signs."""
    signs = (not stated_end, not body.rstrip().endswith(b">"), usually_closed)
    return sum(signs) > 1 and is_unclosed(body)
