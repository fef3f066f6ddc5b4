"""The settings that bear on a fetch. A ValueError here continues a sentence about its key."""

import re
from datetime import timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import quote, urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from sentinel.config.durations import at_least_a_second, parse_duration
from sentinel.config.fetching.env_vars import REFERENCE, expand, has_broken_reference, names_in
from sentinel.config.fetching.today import (
    days_in,
    fill_days,
    flaw_in,
    in_address,
    start_of_today,
    without_days,
)
from sentinel.errors import SentinelError, WrapperError
from sentinel.extract import codec_named, parse_wrapper
from sentinel.extract.values.times import zone_problem
from sentinel.model import FormatName

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
HEADER_VALUE = re.compile(r"[\t -~]*")
FRAMING_HEADERS = ("content-length", "transfer-encoding")
PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")
PAGE_NUMBER = re.compile(r"(?<!\$)\{page\}")
ADDRESS_KEYS = ("url", "page_url")
BODY_KEYS = ("post_form", "post_json", "submit_form")
DATED_KEYS = (*ADDRESS_KEYS, *BODY_KEYS)
"""The settings that may hold a `${today:FORMAT}`."""
SECRET_KEYS = (*DATED_KEYS, "headers", "cookies", "auth", "login", "proxy")
"""The settings that may hold a `${NAME}`."""


def _has_scheme(url: str, schemes: tuple[str, ...]) -> bool:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        return False
    return bool(usable) and url.isprintable() and " " not in parts.netloc


def web_address(url: str) -> str:
    url = url.strip()
    if url.startswith("${") or re.match(r"\w+://([^/?#]*@)?[^/?#@]*\$\{[^/?#@]*([/?#]|$)", url):
        raise ValueError("has a variable in its scheme or host. Write those out.")
    if not _has_scheme(url, ("http", "https")):
        raise ValueError('is no web address. Write it in full: "https://example.org/page".')
    return url


def _selector(css: str) -> str:
    try:
        return parse_wrapper({"item": css}).item
    except WrapperError as error:
        raise ValueError(str(error).removeprefix("`item` ")) from error


def _form_value(value: Any) -> Any:
    if isinstance(value, list):
        return [_form_value(inner) for inner in value]
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError("must be text in quotes, or a list of such texts.")
    return str(value)


OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Duration = Annotated[timedelta, BeforeValidator(parse_duration)]
Period = Annotated[Duration, AfterValidator(at_least_a_second)]
Address = Annotated[str, AfterValidator(web_address)]
Selector = Annotated[str, AfterValidator(_selector)]
Form = dict[str, Annotated[str | list[str], BeforeValidator(_form_value)]]


class Settings(BaseModel):
    """The base of every table of settings: frozen, and strict about unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class BasicAuth(Settings):
    user: str
    password: str = Field(default="", repr=False)


class Login(Settings):
    url: Address = Field(repr=False)
    """The page with the form, or the address that the form posts to."""
    form: Form = Field(min_length=1, repr=False)
    logged_in: Selector | None = None
    """Matches on every page for as long as the login holds."""


class Request(Settings):
    """How a source is fetched. Secrets from the environment are only in the `revealed` copy."""

    url: Address = Field(repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    cookies: dict[str, str] = Field(default={}, repr=False)
    auth: BasicAuth | None = None
    post_form: Form | None = Field(default=None, repr=False)
    post_json: dict[str, JsonValue] | list[JsonValue] | None = Field(default=None, repr=False)
    submit_form: Form | None = Field(default=None, repr=False)
    """Values for a form on the page at `url`. The answer to that form has the records."""
    login: Login | None = None
    proxy: str | None = Field(default=None, repr=False)
    """The empty text turns off the proxy of [defaults] and of the environment."""
    ca_file: Path | None = None
    encoding: str | None = None
    format: FormatName = "html"
    timezone: str = "UTC"

    page_url: Address | None = Field(default=None, repr=False)
    page_param: str | None = Field(default=None, min_length=1)
    """The parameter of the request that takes a page's number or offset."""
    cursor_param: str | None = Field(default=None, min_length=1)
    """The parameter of the request that takes what `next` selects."""
    link_header: bool = Field(default=False, strict=True)
    page_start: int = Field(default=1, ge=0, strict=True)
    page_step: int = Field(default=1, ge=1, strict=True)
    first_pages: int | None = Field(default=None, ge=1, strict=True)

    render: bool = Field(default=False, strict=True)
    wait_for: Selector | None = None

    obey_robots: bool = Field(default=True, strict=True)
    host_delay: Duration = timedelta(seconds=1)
    host_concurrency: int = Field(default=4, ge=1, strict=True)

    timeout: Duration = timedelta(seconds=30)
    max_size: ByteSize = Field(default=ByteSize(10_000_000), gt=0)
    max_pages: int = Field(default=50, ge=1, strict=True)

    # No config file and no API request can set these.
    trusted: bool = True
    """Whether the operator wrote this. Only then does `${NAME}` mean anything."""
    public_only: bool = False
    any_format: bool = False
    """For a page that is looked at before its source is made."""

    @cached_property
    def public_url(self) -> str:
        """The address without its user and password, fit to store and show."""
        parts = urlsplit(self.url)
        return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()

    @property
    def posts(self) -> bool:
        return any(getattr(self, key) is not None for key in BODY_KEYS)

    @property
    def secret_settings(self) -> dict[str, Any]:
        return self.model_dump(include=set(SECRET_KEYS), exclude_defaults=True)

    @property
    def variables(self) -> list[str]:
        return names_in(self.secret_settings) if self.trusted else []

    def revealed(self) -> Self:
        """A copy with days and variables filled in. Raises if a variable is missing or unfit."""
        # Days go first, so that nothing in a secret is taken for one.
        return self.dated()._with_variables()

    def dated(self) -> Self:
        """A copy with its days written out. All pages of one fetch get the same ones."""
        written = {key: value for key in DATED_KEYS if days_in(value := getattr(self, key))}
        if not written:
            return self
        today = start_of_today(self.timezone)
        values = {
            key: fill_days(value, today, in_address if key in ADDRESS_KEYS else str)
            for key, value in written.items()
        }
        return self.model_copy(update=values)

    def _with_variables(self) -> Self:
        written = self.secret_settings
        if not self.trusted or "${" not in str(written):
            return self
        in_url = partial(expand, escape=partial(quote, safe=""))
        values = expand(written)
        values |= {key: in_url(written[key]) for key in ADDRESS_KEYS if key in written}
        if self.login:
            values["login"]["url"] = in_url(self.login.url)
            values["login"] = Login.model_construct(**values["login"])
        if self.auth:
            values["auth"] = BasicAuth.model_construct(**values["auth"])
        if self.proxy and "@" in self.proxy:
            credentials, _, host = self.proxy.rpartition("@")
            values["proxy"] = f"{in_url(credentials)}@{expand(host)}"
        rules: dict[str, Any] = {
            "headers": self._can_be_sent,
            "cookies": self._are_cookies,
            "proxy": self._is_proxy,
        }
        for key in rules.keys() & values.keys():
            try:
                values[key] = rules[key](values[key])
            except ValueError as error:
                raise SentinelError(f"With its variables filled in, `{key}` {error}") from None
        return self.model_copy(update=values)

    def number_of_page(self, position: int) -> int:
        """The first page has the position 0."""
        return self.page_start + position * self.page_step

    def url_of_page(self, position: int) -> str:
        assert self.page_url
        return PAGE_NUMBER.sub(str(self.number_of_page(position)), self.page_url)

    @field_validator("headers")
    @classmethod
    def _can_be_sent(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not HEADER_NAME.fullmatch(name):
                raise ValueError(f"has the name {name!r}. Use letters, digits and hyphens.")
            if not HEADER_VALUE.fullmatch(value):
                raise ValueError(f"has a line break or a non-ASCII sign in `{name}`. Remove it.")
            if name.lower() in FRAMING_HEADERS:
                raise ValueError(f"has `{name}`, which Sentinel works out itself. Remove it.")
        return {name: value.strip() for name, value in headers.items()}

    @field_validator("cookies")
    @classmethod
    def _are_cookies(cls, cookies: dict[str, str]) -> dict[str, str]:
        for name, value in cookies.items():
            if not re.fullmatch(r"[!-:<>-~]+", name):
                raise ValueError(f"has the name {name!r}. Use letters, digits and hyphens.")
            if ";" in value or not HEADER_VALUE.fullmatch(value):
                raise ValueError(f"has a semicolon, a line break or a non-ASCII sign in `{name}`.")
        return cookies

    @field_validator("proxy")
    @classmethod
    def _is_proxy(cls, proxy: str) -> str:
        if proxy and not REFERENCE.search(proxy) and not _has_scheme(proxy, PROXY_SCHEMES):
            raise ValueError('is no proxy address. Write "http://host:3128" or "socks5://host".')
        return proxy

    @field_validator("page_url")
    @classmethod
    def _has_page_number(cls, url: str) -> str:
        if not PAGE_NUMBER.search(url):
            raise ValueError('needs {page} where the number goes, as in "...?page={page}".')
        return url

    @field_validator("encoding")
    @classmethod
    def _is_known_encoding(cls, label: str) -> str:
        if codec_named(label) is None:
            raise ValueError(f'is "{label}", which is unknown. Try "utf-8" or "windows-1252".')
        return label

    @field_validator("timezone")
    @classmethod
    def _is_known_zone(cls, timezone: str) -> str:
        if problem := zone_problem(timezone):
            raise ValueError(problem)
        return timezone

    @field_validator("timeout")
    @classmethod
    def _leaves_time(cls, timeout: timedelta) -> timedelta:
        if not timeout:
            raise ValueError('leaves no time for a fetch. Try "30s".')
        return timeout

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.post_form is not None and self.post_json is not None:
            raise ValueError("it has both `post_form` and `post_json`. Keep one.")
        if self.submit_form is not None and self.post_json is not None:
            raise ValueError("it has both `submit_form` and `post_json`. Keep one.")
        if self.wait_for and not self.render:
            raise ValueError("it has `wait_for`, which needs `render = true`.")
        if self.render and self.format != "html":
            raise ValueError(f'it has `render`, which is for HTML, and format = "{self.format}".')
        for key, value in self.secret_settings.items():
            for day in days_in(value):
                if key not in DATED_KEYS:
                    flaw: str | None = "but a day can stand only in `url`, `page_url` or a body."
                else:
                    flaw = flaw_in(day)
                if flaw:
                    raise ValueError(f'`{key}` has "{day[:60]}", {flaw}')
            if self.trusted and has_broken_reference(without_days(value)):
                raise ValueError(
                    f"`{key}` has a `${{` that names no variable. Write ${{NAME}}, or $${{ for "
                    "the plain signs."
                )
        return self
