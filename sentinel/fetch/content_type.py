"""Whether a response is a page of the expected kind."""

import re

import httpx

from sentinel.extract.readers import PADDING, SNIFFED, guess_format
from sentinel.fetch.failures import STATUS_HINTS, FetchError, RateLimited, pause_text, status_text
from sentinel.fetch.http.send import HttpResponse
from sentinel.model import FormatName, Page

SIGNATURES = {
    b"%PDF-": "a PDF file",
    b"PK\x03\x04": "a ZIP or office file",
    b"\x1f\x8b": "gzip data that no header announces",
    b"\x28\xb5\x2f\xfd": "zstd data that no header announces",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF8": "an image",
}
CONTROL = re.compile(rb"[\x01-\x08\x0b\x0e-\x1a\x1c-\x1f]")
WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
JSON_START = re.compile(rb'\{\s*["}]|\[\s*["{\[\]]')
HTML_START = re.compile(rb"<(?:html|body|!doctype html)", re.IGNORECASE)


def page_in(
    response: HttpResponse, encoding: str | None, expected: FormatName | None = "html"
) -> Page:
    """The page in a response. Raises FetchError with what came instead.

    With no format `expected`, any that we read will do. Other formats than HTML come under any
    media type, so only their reader can tell.
    """
    status = response.status
    said = f"The server answered {status_text(status)}."
    if response.paused_until:
        raise RateLimited(f"{said} {pause_text(response.paused_until)}", response.paused_until)
    if status == httpx.codes.TOO_MANY_REQUESTS:
        raise RateLimited(said + STATUS_HINTS[status])
    if not response.raw.is_success or status in (204, 206):
        raise FetchError(said + STATUS_HINTS.get(status, ""))
    content_type = response.raw.headers.get("content-type")
    page = Page(response.body, str(response.url), content_type, encoding)
    require_page(page, expected)
    return page


def require_page(page: Page, expected: FormatName | None) -> None:
    """Raise FetchError for a body that is empty, or is not the HTML that is expected."""
    if not page.body or page.body.isspace():
        raise FetchError("The server sent an empty page.")
    content_type = page.content_type or "text/html"
    is_html = (expected or guess_format(page).name) == "html"
    if is_html and (other := _other_kind(page.body, content_type, page.encoding)):
        name = guess_format(page).name
        hint = f' If that is the data, set format = "{name}".' * (name != "html")
        raise FetchError(f"The server sent {other}, not HTML.{hint}")


def _other_kind(body: bytes, content_type: str, encoding: str | None) -> str | None:
    kind = content_type.partition(";")[0].strip().lower()[:60]
    head = body[:SNIFFED]
    start = head.replace(b"\0", b"").lstrip(PADDING)
    if "html" not in kind:
        # Servers mislabel pages as text or as a download, but a feed is no page.
        is_markup = HTML_START.search(start) if "xml" in kind else start.startswith(b"<")
        return None if is_markup else kind
    if start.startswith(b"<"):
        return None
    for signature, name in SIGNATURES.items():
        if head.startswith(signature):
            return name
    if JSON_START.match(start) and body.rstrip().endswith((b"}", b"]")):
        return "JSON"
    wide = head.startswith(WIDE_MARKS) or "16" in f"{content_type}{encoding}"
    if not wide and len(CONTROL.findall(head)) + head.count(0) > len(head) / 30:
        return "binary data"
    return None


def has_stated_end(response: HttpResponse) -> bool:
    """If not, the body ended with the connection, and a cut looks like the end."""
    headers = response.raw.headers
    return "content-length" in headers or "transfer-encoding" in headers
