"""The tables and their indexes."""

from datetime import datetime

from sqlalchemy import BigInteger, Index, LargeBinary, Table, Text, text
from sqlmodel import Field, SQLModel

from sentinel.model import (
    Baseline,
    Frame,
)
from sentinel.store.schema.rows import (
    BIG_ID,
    StoredAction,
    StoredChange,
    StoredCheck,
    StoredNotice,
    StoredPage,
    StoredRefusal,
    StoredReview,
    StoredSource,
    StoredSubscription,
    StoredVersion,
    json_column,
)

metadata = SQLModel.metadata
metadata.naming_convention = {
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "pk": "pk_%(table_name)s",
}


class _Notice(StoredNotice, table=True):
    __tablename__ = "notices"


class _Subscription(StoredSubscription, table=True):
    __tablename__ = "subscriptions"


class _Refusal(StoredRefusal, table=True):
    __tablename__ = "refused_messages"


class _Source(StoredSource, table=True):
    __tablename__ = "sources"
    __table_args__ = (
        Index(
            "ix_sources_due",
            "due_at",
            "server",
            sqlite_where=text("paused = 0"),
            postgresql_where=text("NOT paused"),
        ),
    )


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


class _NewChange(StoredChange, table=True):
    """An event that has no number in the feed yet. Its `id` only keeps its place in the line."""

    __tablename__ = "new_changes"

    id: int = Field(sa_type=BIG_ID, primary_key=True)
    source_id: int


class _Review(StoredReview, table=True):
    __tablename__ = "reviews"


class _Action(StoredAction, table=True):
    __tablename__ = "actions"
    __table_args__ = (Index(None, "source_id", "id"),)


class _Baseline(SQLModel, table=True):
    """A source's baseline, and the snapshot that it came from."""

    __tablename__ = "baselines"

    source_id: int = Field(foreign_key="sources.id", primary_key=True)
    baseline: Baseline = json_column(Baseline)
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
    started_at: datetime = Field(index=True)
    """When grouping last started over, or found no need to."""
    pages_digest: str | None
    """Of its sources' good pages at that time."""


class _ChangedHost(SQLModel, table=True):
    """A host that waits to be grouped, once for each change to one of its sources."""

    __tablename__ = "changed_hosts"

    id: int = Field(sa_type=BIG_ID, primary_key=True)
    host: str = Field(index=True)


class _Frame(SQLModel, table=True):
    """Each frame once, however many sources have it."""

    __tablename__ = "frames"

    digest: str = Field(primary_key=True)
    frame: Frame = json_column(Frame)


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
ACTIONS: Table = metadata.tables["actions"]
BASELINES: Table = metadata.tables["baselines"]
SNAPSHOTS: Table = metadata.tables["snapshots"]
PAGES: Table = metadata.tables["pages"]
RECORDS: Table = metadata.tables["records"]
SOURCE_PAGES: Table = metadata.tables["source_pages"]
PAGE_RECORDS: Table = metadata.tables["page_records"]
CHANGES: Table = metadata.tables["changes"]
NEW_CHANGES: Table = metadata.tables["new_changes"]
NOTICES: Table = metadata.tables["notices"]
SUBSCRIPTIONS: Table = metadata.tables["subscriptions"]
REFUSALS: Table = metadata.tables["refused_messages"]
HOSTS: Table = metadata.tables["hosts"]
CHANGED_HOSTS: Table = metadata.tables["changed_hosts"]
FRAMES: Table = metadata.tables["frames"]
COUNTERS: Table = metadata.tables["counters"]
FACTS: Table = metadata.tables["facts"]
