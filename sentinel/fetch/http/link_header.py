"""The next page in a `Link` header (RFC 8288)."""

import re

from sentinel.fetch.http.send import HttpResponse, web_address

# httpx's own reading cuts an address at its first semicolon.
LINK = re.compile(r'<([^<>]*)>((?:"[^"]*"|[^,"<])*)')
PARAMETER = re.compile(r';\s*([\w*-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))')


def next_in_header(response: HttpResponse) -> str | None:
    """The absolute address. Raises FetchError if it is not one of the web."""
    for link, parameters in LINK.findall(response.raw.headers.get("link", "")):
        for name, quoted, plain in PARAMETER.findall(parameters):
            if name.lower() == "rel" and "next" in (quoted or plain).lower().split():
                return str(web_address(link.strip(), response.url))
    return None
