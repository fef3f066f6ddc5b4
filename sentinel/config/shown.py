"""A source's settings as a file would write them, with nothing in them that may be a secret."""

import re
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

from sentinel.config.durations import exactly
from sentinel.config.fetching.env_vars import SECRET_NAME
from sentinel.config.fetching.request import BODY_KEYS
from sentinel.config.problems import DERIVED
from sentinel.config.settings import DEFAULT_INTERVAL, Source
from sentinel.config.untrusted import HARMLESS_HEADERS

HIDDEN = "***"
PRIVATE_KEYS = ("headers", "cookies", "auth", "login", "proxy")
FIRST_KEYS = ("url", "urls", "sitemap", "match", "follow", "push", "every", "cron", "key")
ONLY_A_REFERENCE = re.compile(r"\$\{[^{}]+\}")
CREDENTIALS = re.compile(r"(?<=://)[^/?#]*@")


def shown_settings(source: Source) -> dict[str, Any]:
    """Those that it sets or inherits, and always its schedule and key. Not its wrapper."""
    given = source.model_dump(include=source.model_fields_set - {*DERIVED, "name", "next"})
    given |= {"key": source.key} | (
        {} if source.cron else {"every": source.every or DEFAULT_INTERVAL}
    )
    shown = {key: _plain(given[key]) for key in (*FIRST_KEYS, *given) if given.get(key) is not None}
    for key in shown.keys() & {"url", "page_url"}:
        shown[key] = CREDENTIALS.sub("", shown[key])
    for key in shown.keys() & {*PRIVATE_KEYS, *BODY_KEYS}:
        # An operator may have written a secret under any name. Others were told not to.
        shown[key] = _hidden(shown[key], is_secret=source.trusted)
    for name, value in source.headers.items():
        if name.lower() in HARMLESS_HEADERS:
            shown["headers"][name] = value
    return shown


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, timedelta):
        return exactly(value)
    return str(value) if isinstance(value, Path) else value


def _hidden(value: Any, *, is_secret: bool) -> Any:
    """The names stay, and so does a value that only names a variable or a day."""
    if isinstance(value, Mapping):
        return {
            name: _hidden(inner, is_secret=is_secret or bool(SECRET_NAME.search(name)))
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return [_hidden(inner, is_secret=is_secret) for inner in value]
    tells_nothing = value in ("", None) or ONLY_A_REFERENCE.fullmatch(str(value))
    return HIDDEN if is_secret and not tells_nothing else value
