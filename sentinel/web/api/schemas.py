"""The shapes of the API's responses, for OpenAPI. A test holds the real responses to them."""

from datetime import datetime
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from sentinel.model import FieldType, Health, Outcome, Record
from sentinel.store.queries.overview.statuses import Origin
from sentinel.store.queries.pages.page_states import PageState
from sentinel.store.schema import ActionKind, Author, ChangeKind, ReviewStatus

T = TypeVar("T")


class Shape(BaseModel):
    """A response's JSON."""

    model_config = ConfigDict(use_attribute_docstrings=True)


class Error(Shape):
    """Why a request failed."""

    code: str = Field(examples=["not_found"])
    message: str


class Problem(Shape):
    """The body of every error response."""

    error: Error


class Collection(Shape, Generic[T]):
    """One page of a list."""

    items: list[T]
    next: str | None
    """Pass it as `after` for the next page. Null on the last."""


class Wrapper(Shape):
    """A wrapper, as the config file writes it."""

    format: str | None = None
    json_in: str | None = None
    sheet: str | None = None
    item: str
    """Empty for a table, whose rows are the records."""
    next: str | None = None
    fields: dict[str, dict[str, Any]]


class Report(Shape):
    """What came of a check or a decision."""

    source: str
    outcome: Outcome
    wrapper_version: int | None
    reasons: list[str]
    records: int
    """How many are published now."""
    review: int | None
    """The open review."""


class PushReport(Shape):
    """What came of a pushed page. The outcome and the reasons are the page's own."""

    source: str
    outcome: Outcome
    wrapper_version: int | None
    reasons: list[str]
    records: list[Record] | None
    """This page's verified records. Null if it was not verified."""
    review: int | None


class Page(Shape):
    """One page of a source that has many."""

    url: str
    state: PageState
    reasons: list[str]
    wrapper_version: int | None
    """The one that gave its published records."""
    records: int
    fetched_at: datetime | None
    """When the site last served those records."""
    checked_at: datetime | None
    due_at: datetime | None
    snapshot: int | None
    """Its newest version."""


class Approval(Report):
    """What came of approving a review."""

    others: list[Report]
    """With `incident`: each other source, `repaired`, or as it stands and why."""


class Source(Shape):
    """A source's status."""

    source: str
    url: str
    origin: Origin
    paused: bool
    outcome: Outcome | None
    """Of the last check."""
    reasons: list[str]
    wrapper_version: int | None
    records: int
    stale: bool
    fetched_at: datetime | None
    """When the site last served the published records."""
    checked_at: datetime | None
    due_at: datetime | None
    review: int | None
    group: str | None
    """Shared by the sources whose pages have one template."""
    preset: str | None
    tags: list[str]
    file_behind: bool
    """The config file has other selectors than those in use. `wrappers sync` writes them."""
    pages: int | None = None
    """Only a source of many pages has this key and the next. Its `url` is empty."""
    failing_pages: int | None = None


class SourceWithSettings(Source):
    """A source's status and settings."""

    settings: dict[str, Any] | None
    """As a config file writes them, with defaults applied and `***` for what may be secret.

    The wrapper has a route of its own. Null if nothing declares the source.
    """


class PublishedRecord(Shape):
    """A record, with its origin and age."""

    source: str
    wrapper_version: int | None
    fetched_at: datetime | None
    stale: bool
    url: str | None = None
    """The record's page. Only a source of many pages has this key."""
    record: Record


class Records(Collection[PublishedRecord]):
    """One page of a source's published records."""

    source: str
    wrapper_version: int | None
    fetched_at: datetime | None
    stale: bool
    """The last check published nothing, or checks have stopped."""
    age_seconds: int | None
    changes_after: str
    """The feed's cursor for the changes that follow these records."""


class Change(Shape):
    """A record that was added, changed or removed."""

    cursor: str
    """Resumes the feed just after this event."""
    source: str
    change: ChangeKind
    key: Record | None
    """The values of the source's `key`. Null if the record is known by its content."""
    record: Record
    """For `removed`, the record that went."""
    previous: Record | None
    """For `changed`, the record as it was."""
    wrapper_version: int | None
    published_at: datetime
    url: str | None = None
    """The record's page. Only a source of many pages has this key."""


class PastChange(Change):
    """A change in one source's history."""

    fields: list[str]
    """For `changed`, those whose values differ."""


class Feed(Shape):
    """One page of the change feed."""

    items: list[Change]
    next: str
    """Where to resume. A page with fewer than `limit` items has reached the end for now."""


class Check(Shape):
    """A past check."""

    source: str
    checked_at: datetime
    outcome: Outcome
    wrapper_version: int | None
    reasons: list[str]
    records: int | None
    """Null if it published nothing."""
    snapshot: int | None


class Action(Shape):
    """What a person, or a program of theirs, did to a source."""

    source: str
    action: ActionKind
    actor: str
    acted_at: datetime
    review: int | None
    wrapper_version: int | None
    """The version that published, if it changed what is published."""


class Version(Shape):
    """A version of a source's wrapper."""

    source: str
    version: int
    current: bool
    author: Author
    actor: str | None
    reasons: list[str]
    confidence: float | None
    created_at: datetime
    wrapper: Wrapper


class Candidate(Shape):
    """A possible repair, with the records that it gives."""

    confidence: float
    wrapper: Wrapper
    records: list[Record]
    reasons: list[str]


class Suggestion(Candidate):
    """A possible first wrapper."""

    not_found: list[str]
    """The examples' values that its records lack."""
    types: dict[str, FieldType]
    """For the fields whose every value can be read as one type. The wrapper has none of these."""
    url: str | None = None
    """The address of the page's feed, if the wrapper reads that and not the page."""


class Review(Shape):
    """A break that needs a person."""

    id: int
    source: str
    group: str | None
    """Open reviews with one group are one incident."""
    status: ReviewStatus
    opened_at: datetime
    updated_at: datetime
    snapshot: int | None
    newest_snapshot: int | None
    """It is another after a check that did not refresh the review, as on an error page."""
    reasons: list[str]
    candidates: list[Candidate]
    """Best first, and numbered from 1."""
    pages: list[Page]
    """Some of the broken pages, if the review is open and its source has many."""
    answer: Action | None
    """The one that closed it, if a person did."""


class OtherReview(Shape):
    """A review of the same incident."""

    id: int
    source: str
    status: ReviewStatus


class Rejection(Review):
    """A review that was just rejected."""

    others: list[OtherReview]
    """With `incident`: each other review, `rejected` or still `open`."""


class RollbackPreview(Shape):
    """What a rollback would do."""

    source: str
    replaces: int
    to: int
    snapshot: int | None
    """The last page that the version published. With none, the records are withdrawn."""
    wrapper: Wrapper
    records: list[Record]
    """What it gives on that page."""
    effects: list[str]


class Preview(Shape):
    """What a wrapper gives on a stored snapshot."""

    snapshot: int
    health: Health
    """What a check would say of these records."""
    reasons: list[str]
    records: list[Record]
