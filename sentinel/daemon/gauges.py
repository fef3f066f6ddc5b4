"""The metrics that say whether a process is well, and whether the work as a whole gets done."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Connection

from sentinel.daemon.config_reload import Reloader
from sentinel.service.output.outbox_delivery import backlogs
from sentinel.service.workspace import Workspace, now
from sentinel.store import StoreError
from sentinel.store.queries import sources
from sentinel.store.queries.overview import statuses

LEAST_UNCHANGED = timedelta(days=7)
"""Most pages rest for some days, and each series slows a scrape."""
MOST_UNCHANGED = 1000
"""More than anyone looks into, in a fleet of pages that never change."""


class ProcessGauges(Collector):
    """Whether this process can read the store, and has the current config."""

    def __init__(self, workspace: Workspace, reloader: Reloader) -> None:
        self._workspace = workspace
        self._reloader = reloader

    def collect(self) -> Iterable[GaugeMetricFamily]:
        readable = False
        with suppress(StoreError), self._workspace.store.read() as db:
            sources.config_digest(db)
            readable = True
        yield GaugeMetricFamily("sentinel_store_up", "1 if the store can be read.", readable)
        yield GaugeMetricFamily(
            "sentinel_config_last_reload_successful",
            "0 after a refused reload, and while the file differs from the store's config.",
            self._reloader.successful,
        )


class DelayGauges(Collector):
    """How long checks, reviews and notifications have been waiting."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def collect(self) -> Iterable[GaugeMetricFamily]:
        with suppress(StoreError), self._workspace.store.read() as db:
            return list(self._delays(db))
        return []

    def _delays(self, db: Connection) -> Iterator[GaugeMetricFamily]:
        moment = now()
        due_at, opened_at = sources.first_due(db), statuses.oldest_review(db)
        yield GaugeMetricFamily(
            "sentinel_schedule_overdue_seconds",
            "How long the longest due source has been waiting for its check to be stored.",
            max(0, (moment - (due_at or moment)).total_seconds()),
        )
        yield GaugeMetricFamily(
            "sentinel_reviews_waiting_seconds",
            "How long the oldest open review has been waiting.",
            (moment - (opened_at or moment)).total_seconds(),
        )
        unchanged = GaugeMetricFamily(
            "sentinel_source_unchanged_seconds",
            "How long a healthy source's records have stayed the same. Only after a week.",
            labels=["source"],
        )
        for name, changed_at in statuses.unchanged(db, moment - LEAST_UNCHANGED, MOST_UNCHANGED):
            unchanged.add_metric([name], (moment - changed_at).total_seconds())
        yield unchanged
        waiting = GaugeMetricFamily(
            "sentinel_notifications_waiting_seconds",
            "How long the channel's oldest undelivered message has been waiting.",
            labels=["channel"],
        )
        for backlog in backlogs(db):
            since = backlog.waiting_since or moment
            waiting.add_metric([backlog.channel], (moment - since).total_seconds())
        yield waiting
