"""The choices and JSON values that only the store's columns hold. Others are in `model`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from sentinel.model import (
    Row,
    Wrapper,
)


class Author(StrEnum):
    """What made a wrapper version."""

    CONFIG = "config"
    API = "api"
    EXAMPLES = "examples"
    REPAIR = "repair"
    REVIEW = "review"
    EDIT = "edit"
    ROLLBACK = "rollback"
    PAGE = "page"
    """A person's fix for one page among many. It is in use beside the current version."""


class ActionKind(StrEnum):
    """What a person did to a source."""

    APPROVED = "approved"
    SHARED = "shared"
    """Applied the fix that was approved for another source."""
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    REOPENED = "reopened"
    EDITED = "edited"
    ROLLED_BACK = "rolled_back"
    PAUSED = "paused"
    RESUMED = "resumed"
    CONFIGURED = "configured"
    """Changed its settings."""
    REMOVED = "removed"


class ChangeKind(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    REMOVED = "removed"


class ReviewStatus(StrEnum):
    OPEN = "open"
    APPROVED = "approved"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    RECOVERED = "recovered"
    SUPERSEDED = "superseded"


class NoticeKind(StrEnum):
    BROKE = "broke"
    RECOVERED = "recovered"
    REMOVED = "removed"
    """From the config, while it was broken."""
    REPAIRED = "repaired"
    """Before anyone had to be asked."""
    HELD = "held"
    """One page of a source that goes on publishing."""


@dataclass(frozen=True)
class Declaration:
    """The settings whose edit changes what is known about a source, as last seen in the file."""

    url: str
    encoding: str | None = None
    wrapper: Wrapper | None = None
    examples: tuple[Row, ...] = ()
    scope: str = ""
    """A digest of the other settings that choose which data the site sends."""


@dataclass(frozen=True)
class LastVerifiedFetch:
    """The snapshot that the last check verified. The same one again needs no second look."""

    digest: str
    downloaded_at: datetime
    validators: Mapping[str, str]
    public: bool = True
    """Whether a public address served it, so that its links may lead to no private one."""


@dataclass(frozen=True)
class OfferedFix:
    """A fix that a person approved for a whole incident, kept for a source that may break yet."""

    origin: str
    """The source that it was approved for."""
    origin_version: int | None
    """The version that it became there. The offer ends with that version."""
    review_id: int
    actor: str
    broken: Wrapper
    fix: Wrapper
    replaces: int | None
    """The version of this source that it is meant for."""
    until: datetime
    repriced: Mapping[str, str] = field(default_factory=dict)
    """The fields in which the person took new numbers for the known ones, with their labels."""


@dataclass(frozen=True)
class Crawl:
    """What a source of many pages knows of them as a whole. Counting them would not scale."""

    pages: int = 0
    checked: int = 0
    """How many of the pages have an outcome."""
    failing: int = 0
    """How many of those outcomes published nothing."""
    searches: int = 0
    """How many searches have not led to a repair."""
    searched_at: datetime | None = None
    mended_at: datetime | None = None
    """When a repair or a person's answer was last stored."""
    page_review: int | None = None
    """The last review that was about one page, and not about the source."""
    told_at: datetime | None = None
    """When the last notice of such a review was written."""
    dismissed: Mapping[str, datetime] = field(default_factory=dict)
    """For each cause, when such a review was last rejected."""
    changed_over: Mapping[int, int] = field(default_factory=dict)
    """For each version that is a fix for one page, how many pages have come to need it."""
    listed_at: datetime | None = None
    """When the list of addresses was last read, or tried."""
    listed_from: str = ""
    """A digest of what the list was last made from."""
    list_is_public: bool = True
    """Whether a public address last served the source that it follows."""
    list_problem: str | None = None
    pushed_at: datetime | None = None
    """When the last pushed page arrived."""
