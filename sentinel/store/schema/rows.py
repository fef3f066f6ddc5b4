"""Rows as the store returns them: plain objects, which the ORM does not track."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import BigInteger, Enum, Integer
from sqlmodel import Field, SQLModel

from sentinel.model import (
    Baseline,
    Candidate,
    KeptEncodings,
    Outcome,
    Record,
    Trouble,
    Wrapper,
)
from sentinel.store.columns import JsonText
from sentinel.store.schema.values import (
    ActionKind,
    Author,
    ChangeKind,
    Crawl,
    Declaration,
    LastVerifiedFetch,
    NoticeKind,
    OfferedFix,
    ReviewStatus,
)

# SQLite numbers rows by itself only in a column of exactly the type INTEGER.
BIG_ID: Any = BigInteger().with_variant(Integer(), "sqlite")


def json_column(kind: Any, *, nullable: bool = False) -> Any:
    column_type: Any = JsonText(kind)
    return Field(sa_type=column_type, nullable=nullable)


def choice_column(kind: type[StrEnum], *, index: bool = False) -> Any:
    column_type: Any = Enum(
        kind, native_enum=False, length=20, values_callable=lambda members: list(map(str, members))
    )
    return Field(sa_type=column_type, index=index)


class StoredSource(SQLModel):
    """A source's row: its settings, schedule, lease, wrapper and latest result."""

    id: int = Field(primary_key=True)
    name: str = Field(unique=True)
    url: str
    """The declaration's, where a search can reach it."""
    host: str = Field(index=True)
    """The name in `url`. The sources that share it are grouped together."""
    server: str
    """The host and port whose limits its checks count against."""
    declaration: Declaration = json_column(Declaration)
    definition: dict[str, Any] | None = json_column(None, nullable=True)
    """The settings of a source that was made through the API, as a config would write them."""
    kept_encodings: KeptEncodings | None = json_column(None, nullable=True)
    """Set by migration 0002, for a site whose pages a browser would misread."""
    settings_digest: str | None
    """None while neither the config file nor a usable definition declares the source."""

    paused: bool
    """By a person."""
    due_at: datetime | None
    """None while the source is not declared."""
    lease: str | None
    leased_until: datetime | None

    wrapper_version: int | None
    earlier_versions: tuple[int, ...] = json_column(tuple[int, ...])
    rejected: tuple[Wrapper, ...] = json_column(tuple[Wrapper, ...])
    trouble: Trouble | None = json_column(Trouble, nullable=True)
    review_id: int | None
    """The review of the present trouble: open, or rejected."""
    offered_fix: OfferedFix | None = json_column(OfferedFix, nullable=True)
    announced: bool
    """Whether the last notice of this source said that it broke."""
    shortcut: LastVerifiedFetch | None = json_column(LastVerifiedFetch, nullable=True)

    outcome: Outcome | None = choice_column(Outcome)
    reasons: tuple[str, ...] = json_column(tuple[str, ...])
    checked_at: datetime | None
    snapshot_id: int | None = Field(sa_type=BIG_ID)
    """The newest snapshot, good or not."""

    published_version: int | None
    published_at: datetime | None
    """When the published records were last fetched."""
    record_count: int
    records_digest: str | None
    changed_at: datetime | None
    """When the published records last changed."""
    feed_key: tuple[str, ...] | None = json_column(tuple[str, ...], nullable=True)
    """The `key` under which the change feed knows the published records."""

    template_group: str | None = Field(index=True)
    frame_digest: str | None
    crawl: Crawl | None = json_column(Crawl, nullable=True)
    """None for a source with one `url`."""

    preset: str | None = Field(index=True)
    tags: tuple[str, ...] = json_column(tuple[str, ...])
    file_behind: bool
    """Whether the wrapper in use differs from the declaration's."""
    deleted: bool
    """All that is left of it is its name and its tags, for its last events in the change feed."""


class StoredPage(SQLModel):
    """One address of a source of many pages: its schedule, its last good fetch and its trouble."""

    id: int = Field(sa_type=BIG_ID, primary_key=True)
    source_id: int = Field(foreign_key="sources.id")
    url: str
    listed_at: datetime | None
    """When the source's list last had it. None if it was pushed."""
    public_only: bool
    """Whether a public page supplied the address."""
    inherited: Record | None = json_column(None, nullable=True)
    due_at: datetime | None

    outcome: Outcome | None = choice_column(Outcome)
    """None until it is checked, and again when a new wrapper may mend it."""
    reasons: tuple[str, ...] = json_column(tuple[str, ...])
    trouble: Trouble | None = json_column(Trouble, nullable=True)
    checked_at: datetime | None
    """When its newest version was fetched, or a fetch failed."""
    dated_at: datetime | None
    """When a pushed page's newest version was fetched, by the client's clock."""
    snapshot_id: int | None = Field(sa_type=BIG_ID, foreign_key="snapshots.id", index=True)
    shortcut: LastVerifiedFetch | None = json_column(LastVerifiedFetch, nullable=True)

    baseline: Baseline | None = json_column(Baseline, nullable=True)
    """What this page alone has given."""
    good_snapshot_id: int | None = Field(sa_type=BIG_ID, foreign_key="snapshots.id", index=True)
    served_publicly: bool
    """Whether the published records came from a public address."""
    published_version: int | None
    published_at: datetime | None
    record_count: int


class StoredVersion(SQLModel):
    source_id: int = Field(foreign_key="sources.id", primary_key=True)
    version: int = Field(primary_key=True)
    wrapper: Wrapper = json_column(Wrapper)
    author: Author = choice_column(Author)
    actor: str | None
    """Who acted, if it was a person or a program of theirs."""
    reasons: tuple[str, ...] = json_column(tuple[str, ...])
    confidence: float | None
    created_at: datetime


class StoredCheck(SQLModel):
    """A check, or a person's decision that changed what is published."""

    id: int = Field(sa_type=BIG_ID, primary_key=True)
    source_id: int = Field(foreign_key="sources.id")
    checked_at: datetime
    notable: bool
    """Whether its outcome or its wrapper version differs from the check before."""
    outcome: Outcome = choice_column(Outcome)
    reasons: tuple[str, ...] = json_column(tuple[str, ...])
    wrapper_version: int | None
    record_count: int | None
    snapshot_id: int | None = Field(sa_type=BIG_ID, foreign_key="snapshots.id", index=True)
    fetched_at: datetime | None


class StoredReview(SQLModel):
    """A break that needs a person, with the candidates that they are offered."""

    id: int = Field(primary_key=True)
    source_id: int = Field(foreign_key="sources.id", index=True)
    status: ReviewStatus = choice_column(ReviewStatus, index=True)
    reasons: tuple[str, ...] = json_column(tuple[str, ...])
    candidates: tuple[Candidate, ...] = json_column(tuple[Candidate, ...])
    snapshot_id: int | None = Field(sa_type=BIG_ID, foreign_key="snapshots.id", index=True)
    opened_at: datetime
    updated_at: datetime
    cause: str | None = None
    """What sets its trouble apart from others on the same template."""
    first_snapshot_id: int | None = Field(None, sa_type=BIG_ID, index=True)
    """The page that it opened on. An answer that names no other is taken to have seen this."""


class StoredAction(SQLModel):
    """What a person, or a program of theirs, did to a source."""

    id: int = Field(primary_key=True)
    source_id: int = Field(foreign_key="sources.id")
    kind: ActionKind = choice_column(ActionKind)
    actor: str
    acted_at: datetime
    review_id: int | None
    wrapper_version: int | None
    """The version that published, if it changed what is published."""
    check_id: int | None = Field(sa_type=BIG_ID)
    """The row of `checks` that logged this."""


class StoredChange(SQLModel):
    id: int = Field(sa_type=BIG_ID, primary_key=True, sa_column_kwargs={"autoincrement": False})
    source_id: int = Field(foreign_key="sources.id")
    kind: ChangeKind = choice_column(ChangeKind)
    key: Record | None = json_column(None, nullable=True)
    record: Record = json_column(None)
    previous: Record | None = json_column(None, nullable=True)
    wrapper_version: int | None
    published_at: datetime
    url: str | None = None
    """The record's page, in a source of many pages."""


class StoredNotice(SQLModel):
    """The outbox: what people may want to hear of a source. Numbered like the change feed."""

    id: int = Field(sa_type=BIG_ID, primary_key=True, sa_column_kwargs={"autoincrement": False})
    source: str
    group: str | None
    kind: NoticeKind = choice_column(NoticeKind)
    reasons: tuple[str, ...] = json_column(tuple[str, ...])
    review_id: int | None
    wrapper_version: int | None
    created_at: datetime


class StoredSubscription(SQLModel):
    """How far one channel has got in one stream."""

    channel: str = Field(primary_key=True)
    stream: str = Field(primary_key=True)
    """The table that it reads, and its counter: `notices` or `changes`."""
    cursor: int = Field(sa_type=BigInteger)
    """Everything up to here is delivered, of no interest, or in `message`."""
    incidents: list[Any] = json_column(None)
    """Those that the channel has heard of, and whose end it has not."""
    message: dict[str, Any] | None = json_column(None, nullable=True)
    """On its way. Each attempt sends the same one."""
    failures: int
    error: str | None
    lease: str | None
    busy_until: datetime | None
    """The end of the lease, or of the pause after a failure."""
    removed_at: datetime | None
    """Since when the config has lacked it. It goes on from `cursor` if it comes back."""


class StoredRefusal(SQLModel):
    """A message that was set aside, so that those after it can pass."""

    id: int = Field(primary_key=True)
    channel: str
    message: dict[str, Any] = json_column(None)
    error: str
    refused_at: datetime
