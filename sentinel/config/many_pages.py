"""The settings that say which pages a source has. A ValueError continues a sentence on its key."""

import re
from functools import cached_property
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, field_validator, model_validator

from sentinel.config.fetching.request import (
    Address,
    OneOrMore,
    Period,
    Request,
    Settings,
    web_address,
)

PAGE_KEYS = ("url", "urls", "sitemap", "follow", "push")
"""The ways to name a source's pages, of which it has one."""
LONGEST_ADDRESS = 2000
"""In bytes. PostgreSQL indexes little more, and the sitemap protocol allows about as much."""


def page_address(url: str) -> str:
    """The address of one page among many, which is stored and published. Raises ValueError."""
    url = web_address(url)
    if "@" in urlsplit(url).netloc:
        raise ValueError("has a user or a password, which would be published. Use `auth`.")
    if len(url.encode()) > LONGEST_ADDRESS:
        raise ValueError(f"has an address of over {LONGEST_ADDRESS:,} bytes.")
    return url


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/".lower()


PageAddress = Annotated[str, AfterValidator(page_address)]


class Follow(Settings):
    """The field of another source whose links are this source's pages."""

    source: str
    field: str
    inherit: Annotated[tuple[str, ...], OneOrMore] = ()


class ManyPages(Request):
    """A request whose `url` is empty if the source has many pages."""

    url: Address = Field(default="", repr=False)
    urls: Annotated[tuple[PageAddress, ...], OneOrMore] = Field(default=(), repr=False)
    sitemap: PageAddress | None = None
    match: str | None = None
    follow: Follow | None = None
    push: bool = Field(default=False, strict=True)
    revisit: Period | None = None
    """How often a known page is read again. Without it, on the source's schedule."""
    max_urls: int = Field(default=500_000, ge=1, strict=True)

    @property
    def has_many_pages(self) -> bool:
        return not self.url

    @cached_property
    def origins(self) -> tuple[str, ...]:
        """Those of the addresses that are written here."""
        written = filter(None, (self.url, self.sitemap, *self.urls))
        return tuple(dict.fromkeys(map(origin_of, written)))

    @field_validator("match")
    @classmethod
    def _is_a_pattern(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"is no regular expression: {error}.") from None
        return pattern

    @model_validator(mode="after")
    def _names_its_pages(self) -> Self:
        ways = [key for key in PAGE_KEYS if getattr(self, key)]
        if not ways and "urls" in self.model_fields_set:
            raise ValueError("`urls` is empty.")
        if not ways:
            raise ValueError(
                "`url` is missing. Add it, or one of `urls`, `urls_file`, `sitemap`, `follow` "
                "and `push`."
            )
        if len(ways) > 1:
            raise ValueError(f"it has both `{ways[0]}` and `{ways[1]}`. Keep one.")
        if self.match is not None and not self.sitemap:
            raise ValueError("it has `match`, which needs `sitemap`.")
        if self.posts and (self.sitemap or self.follow):
            raise ValueError(
                f"it has `{ways[0]}` and a form or a body, but links are not posted to."
            )
        if len(self.urls) > self.max_urls:
            raise ValueError(f"it has over {self.max_urls:,} addresses. Raise `max_urls`.")
        return self
