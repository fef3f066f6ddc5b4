"""The schema. Every change here needs a migration in migrations/versions.

Each `Stored...` class is a row as the store returns it. Statements go through SQLAlchemy Core,
which costs a tenth of the ORM.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import BigInteger, Enum, Index, Integer, LargeBinary, Table, Text, text
from sqlmodel import Field, SQLModel

from sentinel.model import (
    Baseline,
    Candidate,
    Frame,
    KeptEncodings,
    Outcome,
    Record,
    Row,
    Trouble,
    Wrapper,
)
from sentinel.store.columns import JsonText

metadata = SQLModel.metadata
metadata.naming_convention = {
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "pk": "pk_%(table_name)s",
}
# SQLite numbers rows by itself only in a column of exactly the type INTEGER.
BIG_ID: Any = BigInteger().with_variant(Integer(), "sqlite")


def _json(kind: Any, *, nullable: bool = False) -> Any:
    column_type: Any = JsonText(kind)
    return Field(sa_type=column_type, nullable=nullable)


def _choice(kind: type[StrEnum], *, index: bool = False) -> Any:
    column_type: Any = Enum(
        kind, native_enum=False, length=20, values_callable=lambda members: list(map(str, members))
    )
    return Field(sa_type=column_type, index=index)


class Author(StrEnum):
    """What made a wrapper version."""

    CONFIG = "config"
    API = "api"
    EXAMPLES = "examples"
    REPAIR = "repair"
    REVIEW = "review"
    EDIT = "edit"
    ROLLBACK = "rollback"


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
    listed_at: datetime | None = None
    """When the list of addresses was last read, or tried."""
    listed_from: str = ""
    """A digest of what the list was last made from."""
    list_is_public: bool = True
    """Whether a public address last served the source that it follows."""
    list_problem: str | None = None
    pushed_at: datetime | None = None
    """When the last pushed page arrived."""


class StoredSource(SQLModel):
    """A source's row: its settings, schedule, lease, wrapper and latest result."""

    id: int = Field(primary_key=True)
    name: str = Field(unique=True)
    url: str
    """The declaration's, where a search can reach it."""
    declaration: Declaration = _json(Declaration)
    definition: dict[str, Any] | None = _json(None, nullable=True)
    """The settings of a source that was made through the API, as a config would write them."""
    kept_encodings: KeptEncodings | None = _json(None, nullable=True)
    """Set by migration 0002, for a site whose pages a browser would misread."""
    settings_digest: str | None
    """None while neither the config file nor a usable definition declares the source."""

    paused: bool
    """By a person."""
    due_at: datetime | None = Field(index=True)
    """None while the source is not declared."""
    lease: str | None
    leased_until: datetime | None

    wrapper_version: int | None
    earlier_versions: tuple[int, ...] = _json(tuple[int, ...])
    rejected: tuple[Wrapper, ...] = _json(tuple[Wrapper, ...])
    trouble: Trouble | None = _json(Trouble, nullable=True)
    review_id: int | None
    """The review of the present trouble: open, or rejected."""
    announced: bool
    """Whether the last notice of this source said that it broke."""
    shortcut: LastVerifiedFetch | None = _json(LastVerifiedFetch, nullable=True)

    outcome: Outcome | None = _choice(Outcome)
    reasons: tuple[str, ...] = _json(tuple[str, ...])
    checked_at: datetime | None
    snapshot_id: int | None = Field(sa_type=BIG_ID)
    """The newest snapshot, good or not."""

    published_version: int | None
    published_at: datetime | None
    """When the published records were last fetched."""
    record_count: int
    records_digest: str | None

    template_group: str | None = Field(index=True)
    frame_digest: str | None
    crawl: Crawl | None = _json(Crawl, nullable=True)
    """None for a source with one `url`."""


class StoredPage(SQLModel):
    """One address of a source of many pages: its schedule, its last good fetch and its trouble."""

    id: int = Field(sa_type=BIG_ID, primary_key=True)
    source_id: int = Field(foreign_key="sources.id")
    url: str
    listed_at: datetime | None
    """When the source's list last had it. None if it was pushed."""
    public_only: bool
    """Whether a public page supplied the address."""
    inherited: Record | None = _json(None, nullable=True)
    due_at: datetime | None

    outcome: Outcome | None = _choice(Outcome)
    """None until it is checked, and again when a new wrapper may mend it."""
    reasons: tuple[str, ...] = _json(tuple[str, ...])
    trouble: Trouble | None = _json(Trouble, nullable=True)
    checked_at: datetime | None
    """When its newest version was fetched, or a fetch failed."""
    snapshot_id: int | None = Field(sa_type=BIG_ID, foreign_key="snapshots.id", index=True)
    shortcut: LastVerifiedFetch | None = _json(LastVerifiedFetch, nullable=True)

    baseline: Baseline | None = _json(Baseline, nullable=True)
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
    wrapper: Wrapper = _json(Wrapper)
    author: Author = _choice(Author)
    actor: str | None
    """Who acted, if it was a person or a program of theirs."""
    reasons: tuple[str, ...] = _json(tuple[str, ...])
    confidence: float | None
    created_at: datetime


class StoredCheck(SQLModel):
    """A check, or a person's decision that changed what is published."""

    id: int = Field(sa_type=BIG_ID, primary_key=True)
    source_id: int = Field(foreign_key="sources.id")
    checked_at: datetime
    notable: bool
    """Whether its outcome or its wrapper version differs from the check before."""
    outcome: Outcome = _choice(Outcome)
    reasons: tuple[str, ...] = _json(tuple[str, ...])
    wrapper_version: int | None
    record_count: int | None
    snapshot_id: int | None = Field(sa_type=BIG_ID, foreign_key="snapshots.id", index=True)
    fetched_at: datetime | None


class StoredReview(SQLModel):
    """A break that needs a person, with the candidates that they are offered."""

    id: int = Field(primary_key=True)
    source_id: int = Field(foreign_key="sources.id", index=True)
    status: ReviewStatus = _choice(ReviewStatus, index=True)
    reasons: tuple[str, ...] = _json(tuple[str, ...])
    candidates: tuple[Candidate, ...] = _json(tuple[Candidate, ...])
    snapshot_id: int | None = Field(sa_type=BIG_ID, foreign_key="snapshots.id", index=True)
    opened_at: datetime
    updated_at: datetime


class StoredChange(SQLModel):
    id: int = Field(sa_type=BIG_ID, primary_key=True, sa_column_kwargs={"autoincrement": False})
    source_id: int = Field(foreign_key="sources.id")
    kind: ChangeKind = _choice(ChangeKind)
    key: Record | None = _json(None, nullable=True)
    record: Record = _json(None)
    previous: Record | None = _json(None, nullable=True)
    wrapper_version: int | None
    published_at: datetime
    url: str | None = None
    """The record's page, in a source of many pages."""


class StoredNotice(SQLModel):
    """The outbox: what people may want to hear of a source. Numbered like the change feed."""

    id: int = Field(sa_type=BIG_ID, primary_key=True, sa_column_kwargs={"autoincrement": False})
    source: str
    group: str | None
    kind: NoticeKind = _choice(NoticeKind)
    reasons: tuple[str, ...] = _json(tuple[str, ...])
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
    incidents: list[Any] = _json(None)
    """Those that the channel has heard of, and whose end it has not."""
    message: dict[str, Any] | None = _json(None, nullable=True)
    """On its way. Each attempt sends the same one."""
    failures: int
    error: str | None
    lease: str | None
    busy_until: datetime | None
    """The end of the lease, or of the pause after a failure."""


# The tables. Rows are read into the plain classes above, which the ORM does not track.
class _Notice(StoredNotice, table=True):
    __tablename__ = "notices"


class _Subscription(StoredSubscription, table=True):
    __tablename__ = "subscriptions"


class _Source(StoredSource, table=True):
    __tablename__ = "sources"


class _Version(StoredVersion, table=True):
    __tablename__ = "wrapper_versions"


class _Check(StoredCheck, table=True):
    __tablename__ = "checks"
    __table_args__ = (
        Index(None, "source_id", "id"),
        Index(
            "ix_checks_notable",
            "source_id",
            "id",
            sqlite_where=text("notable = 1"),
            postgresql_where=text("notable"),
        ),
    )


class _Change(StoredChange, table=True):
    __tablename__ = "changes"
    __table_args__ = (Index(None, "source_id", "id"),)


class _Review(StoredReview, table=True):
    __tablename__ = "reviews"


class _Baseline(SQLModel, table=True):
    """A source's baseline, and the snapshot that it came from."""

    __tablename__ = "baselines"

    source_id: int = Field(foreign_key="sources.id", primary_key=True)
    baseline: Baseline = _json(Baseline)
    snapshot_id: int = Field(sa_type=BIG_ID, foreign_key="snapshots.id", index=True)


class _Snapshot(SQLModel, table=True):
    """What one fetch got. Its pages are rows of their own."""

    __tablename__ = "snapshots"
    __table_args__ = (Index(None, "source_id", "digest", unique=True),)

    id: int = Field(sa_type=BIG_ID, primary_key=True)
    source_id: int = Field(foreign_key="sources.id")
    digest: str
    url: str
    """The source's address at the time, before redirects."""
    next: str | None


class _Page(SQLModel, table=True):
    __tablename__ = "pages"

    snapshot_id: int = Field(sa_type=BIG_ID, foreign_key="snapshots.id", primary_key=True)
    position: int = Field(primary_key=True)
    url: str
    content_type: str | None
    encoding: str | None
    body: bytes = Field(sa_type=LargeBinary)
    """Compressed with zstd."""


class _Record(SQLModel, table=True):
    """One published record, as JSON."""

    __tablename__ = "records"

    source_id: int = Field(foreign_key="sources.id", primary_key=True)
    position: int = Field(primary_key=True)
    data: str = Field(sa_type=Text)


class _SourcePage(StoredPage, table=True):
    __tablename__ = "source_pages"
    __table_args__ = (
        Index(None, "source_id", "url", unique=True),
        Index(None, "source_id", "due_at", "id"),
        Index(None, "source_id", "outcome", "id"),
        Index(None, "source_id", "listed_at"),
    )


class _PageRecord(SQLModel, table=True):
    """One published record of a source of many pages, as JSON."""

    __tablename__ = "page_records"

    source_id: int = Field(foreign_key="sources.id", primary_key=True)
    page_id: int = Field(sa_type=BIG_ID, primary_key=True)
    position: int = Field(primary_key=True)
    data: str = Field(sa_type=Text)


class _Host(SQLModel, table=True):
    """One host's template groups."""

    __tablename__ = "hosts"

    host: str = Field(primary_key=True)
    groups: bytes = Field(sa_type=LargeBinary)
    """What `template.frames.HostGroups` saves, compressed with zstd."""
    started_at: datetime
    """When grouping last started over."""


class _Frame(SQLModel, table=True):
    """Each frame once, however many sources have it."""

    __tablename__ = "frames"

    digest: str = Field(primary_key=True)
    frame: Frame = _json(Frame)


class _Counter(SQLModel, table=True):
    """The last number given out in the change feed, or in the outbox."""

    __tablename__ = "counters"

    name: str = Field(primary_key=True)
    value: int = Field(sa_type=BigInteger)


class _Fact(SQLModel, table=True):
    """What holds for the store as a whole."""

    __tablename__ = "facts"

    name: str = Field(primary_key=True)
    value: str


SOURCES: Table = metadata.tables["sources"]
VERSIONS: Table = metadata.tables["wrapper_versions"]
CHECKS: Table = metadata.tables["checks"]
REVIEWS: Table = metadata.tables["reviews"]
BASELINES: Table = metadata.tables["baselines"]
SNAPSHOTS: Table = metadata.tables["snapshots"]
PAGES: Table = metadata.tables["pages"]
RECORDS: Table = metadata.tables["records"]
SOURCE_PAGES: Table = metadata.tables["source_pages"]
PAGE_RECORDS: Table = metadata.tables["page_records"]
CHANGES: Table = metadata.tables["changes"]
NOTICES: Table = metadata.tables["notices"]
SUBSCRIPTIONS: Table = metadata.tables["subscriptions"]
HOSTS: Table = metadata.tables["hosts"]
FRAMES: Table = metadata.tables["frames"]
COUNTERS: Table = metadata.tables["counters"]
FACTS: Table = metadata.tables["facts"]
