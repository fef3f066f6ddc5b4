"""Metrics read from the store at each scrape, so they cover every process and survive restarts."""

from collections.abc import Iterator
from datetime import UTC, datetime

import structlog
from sqlalchemy import Connection

from sentinel.service.workspace import Workspace, now
from sentinel.store import StoreError, series

log = structlog.get_logger()


class SourceGauges:
    """The series of each source, in Prometheus's text format.

    A collector would make an object of each sample. Names and tags need no escaping.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._expected: dict[str, datetime] = {}
        """When newer records were due, for each broken source and time of its last ones."""
        self._config = ""

    def as_text(self, *, healthy_too: bool) -> bytes:
        try:
            with self._workspace.store.read() as db:
                return b"".join(text.encode() for text in self._families(db, healthy_too))
        except StoreError as error:
            # Raising would fail the whole scrape, counters included.
            log.error("metrics.store_unreadable", error=str(error))
            return b""

    def _families(self, db: Connection, healthy_too: bool) -> Iterator[str]:
        moment = now()
        found = series.of_sources(db, moment, healthy_too=healthy_too)
        stale = ",".join(filter(None, [found.late, *self._stale(found.broken_since, moment)]))
        for name, meaning, pairs in (
            ("broken", "1 if the last check published nothing.", found.broken),
            ("records", "How many records are published.", found.records),
            (
                "last_success_timestamp_seconds",
                "When the published records were fetched; 0 if never.",
                found.last_success,
            ),
            (
                "stale_seconds",
                "How long newer records have been due. Only for sources that are broken or late.",
                stale,
            ),
            (
                "file_behind",
                "1 if the config file has other selectors than those in use.",
                found.file_behind,
            ),
        ):
            yield _head(f"sentinel_source_{name}", meaning)
            yield _lines(f"sentinel_source_{name}", pairs)
        yield _head("sentinel_source_tag", "1 for each tag of a source.")
        for tags, pairs in series.tagged(db, moment, healthy_too=healthy_too).items():
            yield from (_lines("sentinel_source_tag", pairs, f',tag="{tag}"') for tag in tags)
        for name, meaning, count in (
            ("sentinel_sources", "Sources that are not paused.", found.active),
            ("sentinel_reviews_open", "Reviews that await a person.", series.open_reviews(db)),
        ):
            yield f"{_head(name, meaning)}{name} {count:.1f}\n"

    def _stale(self, broken_since: str | None, moment: datetime) -> Iterator[str]:
        """A schedule takes a source's settings, so each is worked out once for a whole trouble."""
        config, expected = self._workspace.config, {}
        known = self._expected if config.digest == self._config else {}
        for pair in broken_since.split(",") if broken_since else ():
            name, fetched = pair.split()
            if name in config.sources:
                fetched_at = datetime.fromtimestamp(float(fetched), UTC)
                due_at = known.get(pair) or config.sources[name].schedule.next_after(fetched_at)
                expected[pair] = due_at
                yield f"{name} {max(0.0, (moment - due_at).total_seconds())}"
        self._expected, self._config = expected, config.digest


def _head(name: str, meaning: str) -> str:
    return f"# HELP {name} {meaning}\n# TYPE {name} gauge\n"


def _lines(name: str, pairs: str | None, more_labels: str = "") -> str:
    if not pairs:
        return ""
    start = f'{name}{{source="'
    lines = pairs.replace(",", f"\n{start}").replace(" ", f'"{more_labels}}} ')
    return f"{start}{lines}\n"
