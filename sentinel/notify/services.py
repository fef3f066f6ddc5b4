"""Mail, chat and push services, through Apprise."""

import logging
import re
from urllib.parse import unquote

import apprise

from sentinel.notify.message import Message, Undelivered

SHORTEST_SECRET = 4
"""Shorter parts of an address are no secrets, and masking them would garble the error."""
LONGEST_ERROR = 300
"""A service may send a whole page as its error."""

# Its log lines can quote a token. They come back through `notify`'s result instead.
logging.getLogger("apprise").propagate = False


def service_at(url: str) -> apprise.Apprise:
    # Without the empty addresses, chat messages would load icons from Apprise's web site.
    asset = apprise.AppriseAsset(
        app_id="Sentinel", app_desc="Sentinel", app_url="", image_url_mask="", image_url_logo=""
    )
    service = apprise.Apprise(asset=asset)
    if not service.add(url):
        raise Undelivered("`apprise` is no address that Apprise knows, or a part of it is missing.")
    return service


def post(url: str, message: Message, seconds: float) -> None:
    result = service_at(url).notify(
        _inert(message.text),
        _inert(message.title),
        message.tone,
        body_format=apprise.NotifyFormat.TEXT,
        timeout=seconds,
    )
    if not result:
        said = next((entry.message for entry in result.logs()), result.status.name.lower())
        raise Undelivered(f"Apprise says: {_without_parts_of(url, said)[:LONGEST_ERROR]}")


def _inert(text: str) -> str:
    """Text from a page must not call a whole chat room, as `@everyone` and `<!channel>` do."""
    text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)
    return re.sub(r"((?<!\w)@(?=[\w&!])|<(?=!))", "\\1\u200b", text)


def _without_parts_of(url: str, text: str) -> str:
    parts = re.split(r"[/:@?&=,]", url.partition("://")[2])
    for part in sorted({*parts, *map(unquote, parts)}, key=len, reverse=True):
        if len(part) >= SHORTEST_SECRET:
            text = text.replace(part, "...")
    return " ".join(text.split())
