"""What a decision is made from, and what it says."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from sentinel.model.baseline import Baseline, Frame
from sentinel.model.snapshot import Page
from sentinel.model.values import Record, Row
from sentinel.model.wrapper import HTML, Format, Wrapper


class Health(StrEnum):
    """How an extraction compares with the baseline."""

    HEALTHY = "healthy"
    DOUBTFUL = "doubtful"
    """Unusual, but a break only if something else on the page fits the baseline better."""
    BROKEN = "broken"


@dataclass(frozen=True)
class Verdict:
    """The result of verification, with its reasons in a user's words."""

    health: Health
    reasons: tuple[str, ...] = ()
    wrong_page: bool = False
    """Broken because the page is incomplete or another one, and not by the wrapper's fault."""

    @property
    def healthy(self) -> bool:
        return self.health is Health.HEALTHY


@dataclass(frozen=True)
class Candidate:
    """A possible repair, with the records that it gives."""

    wrapper: Wrapper
    records: tuple[Record, ...]
    confidence: float
    """The estimated probability that `records` are right."""
    reasons: tuple[str, ...] = ()


class Outcome(StrEnum):
    """How a check ended."""

    OK = "ok"
    REPAIRED = "repaired"
    SUSPECT = "suspect"
    REVIEW = "review"
    UNAVAILABLE = "unavailable"

    @property
    def publishes(self) -> bool:
        return self in (Outcome.OK, Outcome.REPAIRED)


@dataclass(frozen=True)
class Policy:
    """The per-source settings that bear on a decision."""

    allow_empty: bool = False
    confirm: int = 2
    min_confidence: float = 0.9
    min_records: int = 0
    patience: timedelta = timedelta(hours=6)
    """How long a source may be unavailable before a person is asked."""
    examples: tuple[Row, ...] = ()
    """For a source with no wrapper. A bare string is `{"text": string}`."""
    key: tuple[str, ...] = ()
    """The fields that identify a record."""
    timezone: str = "UTC"
    """Of the times that the page writes without one."""
    where: Mapping[str, str] = field(default_factory=dict)
    unless: Mapping[str, str] = field(default_factory=dict)
    format: Format = HTML
    """For a source with no wrapper."""

    @property
    def filters(self) -> bool:
        return bool(self.where or self.unless)

    def lacked_by(self, wrapper: Wrapper) -> dict[str, str]:
        """The fields that a setting names and the wrapper has not, each with that setting."""
        named = {"where": self.where, "unless": self.unless, "key": self.key}
        return {n: key for key, names in named.items() for n in names if n not in wrapper.fields}


@dataclass(frozen=True)
class Findings:
    """What a search found. It stands in for the next ones while the page keeps its layout."""

    proposals: tuple[Candidate, ...] | None = None
    """The shortlist before verification, without records. None if none was asked for."""
    objections: Mapping[str, str] = field(default_factory=dict)
    """For the digest of each doubt that went against its wrapper, the reason."""
    not_shown: tuple[str, ...] | None = None
    """Of a source with no wrapper: the fields whose examples are not on the page."""
    made_at: datetime | None = None
    layout: str = ""
    """A digest of the first page's markup, and of what was looked for."""
    snapshot: str = ""
    """The same of the very bytes that were searched."""
    outcome: Outcome | None = None
    """That of the latest check that they served."""


@dataclass(frozen=True)
class Trouble:
    """An unbroken run of checks that published nothing."""

    since: datetime
    breaks: int = 0
    """How many of them saw a page with a break, as opposed to no page or no data."""
    proposal: Wrapper | None = None
    sightings: int = 0
    """How many fetches in a row have agreed on `proposal`."""
    findings: Findings | None = None


@dataclass(frozen=True)
class SourceState:
    """Everything that a decision may know about a source."""

    wrapper: Wrapper | None
    baseline: Baseline | None = None
    """None for a new source and after an edit of every field: the next extraction is trusted."""
    policy: Policy = Policy()
    good_page: Page | None = None
    """The first page of the snapshot that `baseline.rows` came from."""
    earlier: tuple[Wrapper, ...] = ()
    """Versions that a repair replaced, newest first. A layout may come back."""
    rejected: tuple[Wrapper, ...] = ()
    trouble: Trouble | None = None
    frame: Frame = field(default_factory=Frame)
    shared: tuple[Wrapper, ...] = ()
    """What other sources of its preset use or have just found. Not loaded while healthy."""

    @property
    def format(self) -> Format:
        return self.wrapper.format if self.wrapper else self.policy.format


@dataclass(frozen=True)
class Decision:
    """What a check found, and what to store."""

    outcome: Outcome
    reasons: tuple[str, ...] = ()
    records: tuple[Record, ...] = ()
    """To publish, if `outcome.publishes`."""
    wrapper: Wrapper | None = None
    """What extracted `records`: new if `repaired`, else the current or an earlier version."""
    baseline: Baseline | None = None
    """The new baseline, whose snapshot is the new good page. None keeps both as they are."""
    confidence: float | None = None
    """Of the repair, if `repaired`."""
    candidates: tuple[Candidate, ...] = ()
    """Best first."""
    trouble: Trouble | None = None
    """Replaces the stored one."""
    by_person: bool = False
    asked_before: bool = False
    """Whether the source's review, open or rejected, has asked the same already."""
    in_doubt: bool = False
    """Of one page among many: held for a doubt that no search has settled."""
    may_be_right: bool = False
    """Of one page among many: it has whole records, and has looked like another past `patience`."""
