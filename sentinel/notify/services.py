"""Mail, chat and push services, through Apprise."""

import logging
import re
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

import apprise
from apprise.conversion import convert_between

from sentinel.notify.chat_text import fitted, inert
from sentinel.notify.message import Blame, Message, Undelivered, seconds_in
from sentinel.notify.service_answers import LastAnswer, watching

SHORTEST_SECRET = 4
"""Shorter parts of an address are no secrets, and masking them would garble the error."""
LONGEST_ERROR = 300
"""A service may send a whole page as its error."""
TITLE_MARKUP = 20
"""Room for what Apprise puts around a title that it joins to the text."""
BAD_MESSAGE = {400, 413, 414, 415, 422}
TRY_LATER = {408, 425, 429}
TEXT = apprise.NotifyFormat.TEXT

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
    """Make one attempt. Raises Undelivered."""
    service = service_at(url)
    title, text = inert(message.title), message.text
    for plugin in service:
        _allow(plugin, seconds)
        # With `overflow=split` in the address, the user has asked for it all.
        if plugin.overflow_mode != apprise.OverflowMode.SPLIT:
            plugin.overflow_mode = apprise.OverflowMode.TRUNCATE
            text = fitted(text, partial(_fits, plugin, title))
    with watching() as answer:
        result = service.notify(inert(text), title, message.tone, body_format=TEXT, timeout=seconds)
    if result:
        return
    said = next((entry.message for entry in result.logs()), result.status.name.lower())
    cause = f"Apprise says: {_without_parts_of(url, said)[:LONGEST_ERROR]}"
    if answer.status == HTTPStatus.TOO_MANY_REQUESTS:
        cause = "The service answered 429."
    raise Undelivered(cause, seconds_in(answer.retry_after), _blame(answer))


def _allow(plugin: apprise.NotifyBase, seconds: float) -> None:
    """Replace Apprise's own timeouts of 4 s, unless the address sets others."""
    for name in ("socket_connect_timeout", "socket_read_timeout"):
        if name not in vars(plugin):
            setattr(plugin, name, seconds)


def _fits(plugin: Any, title: str, text: str) -> bool:
    """Services count characters, UTF-16 units or bytes. The last are never fewer."""
    sent = convert_between(TEXT, plugin.resolve_format(TEXT), inert(text))  # type: ignore[no-untyped-call]
    shares_room = plugin.overflow_amalgamate_title or plugin.title_maxlen <= 0
    taken = len(title.encode()) + TITLE_MARKUP if shares_room else 0
    return bool(taken + len(sent.encode()) <= plugin.body_maxlen)


def _blame(answer: LastAnswer) -> Blame:
    if answer.status in BAD_MESSAGE:
        return "message"
    is_outage = answer.status is None or answer.status >= 500 or answer.status in TRY_LATER
    return "receiver" if answer.was_asked and is_outage else "either"


def _without_parts_of(url: str, text: str) -> str:
    parts = re.split(r"[/:@?&=,]", url.partition("://")[2])
    for part in sorted({*parts, *map(unquote, parts)}, key=len, reverse=True):
        if len(part) >= SHORTEST_SECRET:
            text = text.replace(part, "...")
    return " ".join(text.split())
