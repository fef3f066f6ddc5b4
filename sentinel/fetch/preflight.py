"""What a source needs of the machine that fetches it."""

from sentinel.config.ca_file import read_authorities
from sentinel.config.settings import ProcessSettings, Request
from sentinel.errors import SentinelError
from sentinel.fetch.browser.chromium import find_chromium, require_playwright


def what_is_lacking(request: Request, machine: ProcessSettings) -> str | None:
    """The reason why a fetch would fail before it sends anything."""
    try:
        request.revealed()
        if request.ca_file:
            read_authorities(request.ca_file)
        if request.render:
            require_playwright()
            find_chromium(machine)
    except SentinelError as error:
        return str(error)
    return None
