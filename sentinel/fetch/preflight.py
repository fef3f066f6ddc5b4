"""Checks that a source's variables, files and browser are there, without a request."""

import os
from functools import cache

from sentinel.config.fetching.ca_file import read_ca_file
from sentinel.config.settings import ProcessSettings, Request
from sentinel.connections import tls_context
from sentinel.errors import SentinelError
from sentinel.fetch.browser.chromium import find_chromium, require_playwright


def missing_requirement(request: Request, process: ProcessSettings) -> str | None:
    """The reason why a fetch would fail before it sends anything."""
    try:
        request.revealed()
        if request.url.lower().startswith("https:"):
            _require_authorities(os.environ.get("SSL_CERT_FILE"))
        if request.ca_file:
            read_ca_file(request.ca_file)
        if request.render:
            require_playwright()
            find_chromium(process)
    except SentinelError as error:
        return str(error)
    return None


@cache
def _require_authorities(file: str | None) -> None:
    """Cached, since reading them for each of many sources would take long."""
    if file:
        tls_context()
