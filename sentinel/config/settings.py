"""The settings, and the rules for each. A ValueError here continues a sentence about its key."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Self

from cronsim import CronSim, CronSimError
from pydantic import (
    ByteSize,
    Field,
    InstanceOf,
    field_validator,
    model_validator,
)

from sentinel.config.fetching.page_params import check_page_params
from sentinel.config.fetching.request import (
    BODY_KEYS,
    Duration,
    OneOrMore,
    Period,
    Request,
    Settings,
)
from sentinel.config.many_pages import ManyPages
from sentinel.config.operations import Operations
from sentinel.config.schedule import Cron, Interval, offset_within
from sentinel.config.source_list import SourceList
from sentinel.errors import SentinelError
from sentinel.extract.text import as_rows
from sentinel.extract.values.row_filter import filter_problem
from sentinel.model import Format, Policy, Row, Wrapper

NAME = re.compile(r"\w[\w.-]{0,199}")
TAG = re.compile(r"\w[\w.:/-]{0,99}")
PAGING_KEYS = ("next", "page_url", "page_param", "link_header")
"""The ways from page to page, of which a source has one at most."""
DEFAULT_INTERVAL = timedelta(hours=1)
CRON_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


__all__ = ["Config", "ConfigError", "ProcessSettings", "Request", "Source"]


class ConfigError(SentinelError):
    """A config file that cannot be used."""


class Source(ManyPages):
    """One `[[sources]]` table, with its preset and `[defaults]` applied."""

    name: str
    preset: str | None = None
    tags: Annotated[tuple[str, ...], OneOrMore] = ()
    wrapper: InstanceOf[Wrapper] | None = None
    """What the file writes as `item` and `fields`."""
    next: str | None = None
    """As written. A repair may have replaced it in the current wrapper."""
    json_in: str | None = None
    sheet: str | None = None
    examples: tuple[Row, ...] = ()
    key: Annotated[tuple[str, ...], OneOrMore] = ()
    where: Any = Field(default_factory=dict)
    unless: Any = Field(default_factory=dict)

    every: Period | None = None
    cron: str | None = None
    jitter: Duration | None = None

    allow_empty: bool = Field(default=Policy.allow_empty, strict=True)
    confirm: int = Field(default=Policy.confirm, ge=1, strict=True)
    min_confidence: float = Field(default=Policy.min_confidence, ge=0, le=1, strict=True)
    min_records: int = Field(default=Policy.min_records, ge=0, strict=True)
    max_records: int = Field(default=50_000, ge=1, strict=True)
    patience: Duration = Policy.patience

    @property
    def policy(self) -> Policy:
        return Policy(
            allow_empty=self.allow_empty,
            confirm=self.confirm,
            min_confidence=self.min_confidence,
            min_records=self.min_records,
            patience=self.patience,
            examples=self.examples,
            key=tuple(k for k in self.key if not (self.follow and k in self.follow.inherit)),
            timezone=self.timezone,
            where=self.where,
            unless=self.unless,
            format=Format(self.format, self.json_in, self.sheet),
        )

    @property
    def home(self) -> str:
        """An address of the host whose limits its checks count against. Else it is its own host."""
        return self.url or next(iter(self.origins), f"//{self.name}")

    @property
    def paged(self) -> bool:
        return any(getattr(self, key) for key in PAGING_KEYS)

    @property
    def schedule(self) -> Interval | Cron:
        if self.cron:
            offset = offset_within(self.jitter or timedelta(), self.name)
            return Cron(self.cron, self.timezone, offset)
        every = self.every or DEFAULT_INTERVAL
        jitter = every if self.jitter is None else self.jitter
        return Interval(every, offset_within(jitter, self.name))

    @cached_property
    def digest(self) -> str:
        """Changes with any setting, and gives none of them away."""
        written = self.model_dump(mode="json", exclude={"wrapper"}, exclude_defaults=True)
        wrapper = self.wrapper.to_dict() if self.wrapper else None
        return sha256(json.dumps([written, wrapper]).encode()).hexdigest()

    @cached_property
    def scope(self) -> str:
        """Changes with the settings, beside `url`, that choose which data the site sends."""
        keys = {*BODY_KEYS, "page_url", "page_start", "page_step", "first_pages"}
        keys |= {"page_param", "cursor_param", "link_header"}
        written = self.model_dump(mode="json", include=keys, exclude_defaults=True)
        if self.next and not self.wrapper:
            written["next"] = self.next
        return sha256(json.dumps(written).encode()).hexdigest() if written else ""

    @field_validator("name")
    @classmethod
    def _fits_in_addresses(cls, name: str) -> str:
        if not NAME.fullmatch(name):
            raise ValueError(
                'must be up to 200 letters, digits, "-", "_" and ".", such as "court-opinions".'
            )
        return name

    @field_validator("tags")
    @classmethod
    def _are_words(cls, tags: tuple[str, ...]) -> tuple[str, ...]:
        if not all(map(TAG.fullmatch, tags)):
            raise ValueError(
                'must each be up to 100 letters, digits, "-", "_", ".", ":" and "/", as in '
                '["courts", "team:data"].'
            )
        return tuple(dict.fromkeys(tags))

    @field_validator("examples", mode="before")
    @classmethod
    def _as_rows(cls, examples: Any) -> list[Row]:
        if isinstance(examples, list) and all(isinstance(example, str) for example in examples):
            examples = [{"text": example} for example in examples]
        if not isinstance(examples, list) or not all(isinstance(e, dict) for e in examples):
            raise ValueError(
                'must be a list of texts, as in ["Tea", "Coffee"], or a list of tables, as in '
                '[{ name = "Tea", price = "4.20" }].'
            )
        if not all(isinstance(value, str) for example in examples for value in example.values()):
            raise ValueError("has a value without quotes. Quote it as the page writes it.")
        if len(rows := as_rows(examples)) < len(examples):
            raise ValueError("has an empty example. Remove it.")
        return rows

    @field_validator("cron")
    @classmethod
    def _comes_round(cls, cron: str) -> str:
        cron = CRON_MACROS.get(cron.strip().lower(), cron)
        try:
            # CronSim would take a sixth field for seconds, where other dialects mean the year.
            if (count := len(cron.split())) != 5:
                raise CronSimError(f"five fields are needed, and it has {count}")
            next(CronSim(cron, datetime.now(UTC)))
        except (CronSimError, StopIteration) as error:
            cause = str(error).lower() or "it never comes round"
            raise ValueError(
                f'is "{cron}", which is no schedule ({cause}). Write minute, hour, day, month '
                'and weekday, such as "30 2 * * *".'
            ) from error
        return cron

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.every and self.cron:
            raise ValueError("it has both `every` and `cron`. Keep one.")
        if len(ways := [key for key in PAGING_KEYS if getattr(self, key)]) > 1:
            raise ValueError(f"it has both `{ways[0]}` and `{ways[1]}`. Keep one.")
        if ways and self.has_many_pages:
            raise ValueError(
                f"it has `{ways[0]}`, which needs one `url`. Make the list a source of its own, "
                "and `follow` its links."
            )
        if self.cursor_param and not self.next:
            raise ValueError('it has `cursor_param`, which needs a `next` such as "$.next_cursor".')
        if self.cursor_param and self.format == "html" and not str(self.next).startswith("$"):
            raise ValueError("it has `cursor_param`, which needs a `next` into JSON or XML.")
        check_page_params(self)
        if self.first_pages and self.first_pages > self.max_pages:
            raise ValueError(f"`first_pages` is above `max_pages` ({self.max_pages}). Raise that.")
        if not self.wrapper and not self.examples:
            raise ValueError(
                "it has neither `item` nor `examples`. Give a CSS selector as `item`, or a few "
                "values from the page as `examples`."
            )
        fields = self.wrapper.fields if self.wrapper else self.examples[0]
        inherited = self.follow.inherit if self.follow else ()
        if twice := [name for name in inherited if name in fields]:
            raise ValueError(
                f'`inherit` names "{twice[0]}", which is a field here too. Rename one.'
            )
        if unknown := [name for name in self.key if name not in (*fields, *inherited)]:
            raise ValueError(
                f'`key` names "{unknown[0]}", which is no field. Use {", ".join(fields)}.'
            )
        for key, table in (("where", self.where), ("unless", self.unless)):
            if problem := filter_problem(table, fields):
                raise ValueError(f"`{key}` {problem}")
        return self


class ProcessSettings(Settings):
    """The top-level settings for the processes that checks start."""

    parse_timeout: Duration = Field(default=timedelta(seconds=30), gt=timedelta())
    parse_memory: ByteSize = ByteSize(1_000_000_000)
    chromium: str | None = None
    max_renders: int = Field(default=2, ge=1, strict=True)

    @field_validator("parse_memory")
    @classmethod
    def _holds_a_worker(cls, size: ByteSize) -> ByteSize:
        if size < 200_000_000:
            raise ValueError('is too little for any page. Use "200MB" or more.')
        return size


@dataclass(frozen=True)
class Config:
    path: Path
    database: str = field(repr=False)
    """An SQLAlchemy URL. The path of an SQLite file is absolute."""
    listen: tuple[str, int]
    sources: SourceList
    defaults: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """[defaults], as written."""
    allow_private_sources: bool = False
    allowed_hosts: tuple[str, ...] = ()
    """More names, in lower case, that the web server accepts in a Host header."""
    process: ProcessSettings = field(default_factory=ProcessSettings)
    operations: Operations = field(default_factory=Operations)
    keys: frozenset[str] = frozenset()
    """The top-level keys that the file has."""
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, repr=False)
    """Each [presets.NAME], as written."""
    include: tuple[str, ...] = ()
    empty_includes: tuple[str, ...] = ()
    """The patterns that match no file, and the included files that have no key."""
    url_files: tuple[Path, ...] = ()
    """Those that a `urls_file` names."""
    receipts: str = field(default="", repr=False)
    """Of the packed sources, for the store to remember."""

    @cached_property
    def digest(self) -> str:
        parts = [digest for _, digest in self.sources.digests()]
        return sha256(" ".join([*parts, self.operations.digest]).encode()).hexdigest()

    @cached_property
    def followers(self) -> Mapping[str, list[Source]]:
        """For each source that is followed, those that follow it."""
        followers: dict[str, list[Source]] = {}
        for source in self.sources.followers():
            if source.follow:
                followers.setdefault(source.follow.source, []).append(source)
        return followers
