"""The top-level settings for notifications and retention."""

import base64
import json
import re
from collections.abc import Collection
from datetime import timedelta
from fnmatch import fnmatchcase
from functools import partial
from hashlib import sha256
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import quote

from pydantic import Field, field_validator, model_validator

from sentinel.config.fetching.env_vars import expand, has_broken_reference, names_in
from sentinel.config.fetching.request import Duration, OneOrMore, Settings
from sentinel.errors import SentinelError

Topic = Literal["incidents", "repairs", "changes"]

CHANNEL_NAME = re.compile(r"\w[\w.-]{0,99}")
WEB_ADDRESS = re.compile(r"https?://[^\s/?#]+\S*", re.IGNORECASE)
SHORTEST_KEY_BYTES = 24
"""The least that Standard Webhooks allows."""


class Channel(Settings):
    """One `[[notify]]` table, as written. Secrets from the environment are read on use."""

    name: str
    webhook: str | None = Field(default=None, repr=False)
    secret: Annotated[tuple[str, ...], OneOrMore] = Field(default=(), repr=False)
    """More than one while a secret is being replaced."""
    apprise: str | None = Field(default=None, repr=False)
    events: Annotated[tuple[Topic, ...], OneOrMore] = Field(default=("incidents",), min_length=1)
    sources: Annotated[tuple[str, ...], OneOrMore] = Field(default=("*",), min_length=1)
    tags: Annotated[tuple[str, ...], OneOrMore] = ()
    """A source must have all of them."""

    def wants(self, source: str, tags: Collection[str]) -> bool:
        named = any(fnmatchcase(source, pattern) for pattern in self.sources)
        return named and all(tag in tags for tag in self.tags)

    def address(self) -> str:
        """Raises if a variable is missing or unfit."""
        address = fill_in_url(self.webhook or self.apprise or "")
        if self.webhook and not WEB_ADDRESS.fullmatch(address):
            raise SentinelError("With its variables filled in, `webhook` is no web address.")
        return address

    def keys(self) -> list[bytes]:
        """Raises if a variable is missing or unfit."""
        try:
            return [_signing_key(expand(secret)) for secret in self.secret]
        except ValueError as error:
            raise SentinelError(f"With its variables filled in, `secret` {error}") from None

    @field_validator("name")
    @classmethod
    def _is_plain(cls, name: str) -> str:
        if not CHANNEL_NAME.fullmatch(name):
            raise ValueError('must be up to 100 letters, digits, "-", "_" and ".".')
        return name

    @field_validator("events", mode="before")
    @classmethod
    def _are_topics(cls, events: Any) -> Any:
        listed = events if isinstance(events, list) else [events]
        if any(event not in get_args(Topic) for event in listed):
            raise ValueError(f"has an unknown event. Use {', '.join(get_args(Topic))}.")
        return events

    @field_validator("webhook")
    @classmethod
    def _is_web_address(cls, url: str) -> str:
        if not (url.startswith("${") or WEB_ADDRESS.fullmatch(url)):
            raise ValueError('is no web address. Write it in full: "https://example.org/hook".')
        return url

    @field_validator("secret")
    @classmethod
    def _are_keys(cls, secrets: tuple[str, ...]) -> tuple[str, ...]:
        for secret in secrets:
            if not names_in(secret):
                _signing_key(secret)
        return secrets

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if bool(self.webhook) == bool(self.apprise):
            raise ValueError("it needs either `webhook` or `apprise`.")
        if self.webhook and not self.secret:
            raise ValueError("`webhook` needs a `secret`. `sentinel notify secret` makes one.")
        if self.apprise and self.secret:
            raise ValueError("`secret` signs webhooks only. Remove it.")
        if has_broken_reference([self.webhook, self.apprise]):
            raise ValueError("it has a `${` that names no variable. Write ${NAME}.")
        return self


class Retention(Settings):
    """The `[retention]` table: how much history is kept."""

    checks: int = Field(default=500, ge=1, strict=True)
    snapshots: int = Field(default=20, ge=1, strict=True)
    history: Duration = timedelta(days=90)
    changes: Duration = timedelta(days=30)
    channels: Duration = timedelta(days=30)


class Operations(Settings):
    public_url: str | None = None
    notify: tuple[Channel, ...] = ()
    retention: Retention = Retention()

    @property
    def digest(self) -> str:
        written = self.model_dump(mode="json", exclude_defaults=True)
        return sha256(json.dumps(written).encode()).hexdigest()

    @field_validator("public_url")
    @classmethod
    def _is_web_address(cls, url: str) -> str:
        if not WEB_ADDRESS.fullmatch(url):
            raise ValueError('is no web address. Write it in full: "https://sentinel.example.org".')
        return url.rstrip("/")


def fill_in_url(url: str) -> str:
    """A variable at the start holds an address. Any other holds a part, which is escaped."""
    start = re.match(r"\$\{\w+\}|", url)
    assert start is not None
    return f"{expand(start[0])}{expand(url[start.end() :], partial(quote, safe=''))}"


def _signing_key(secret: str) -> bytes:
    encoded = secret.strip().removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        key = b""
    if len(key) < SHORTEST_KEY_BYTES:
        raise ValueError(
            f"must be whsec_ and at least {SHORTEST_KEY_BYTES} bytes in base64. "
            "`sentinel notify secret` makes one."
        )
    return key
