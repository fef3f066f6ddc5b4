"""The metrics that say whether the daemon as a whole does its work."""

from collections.abc import Iterable, Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Connection

from sentinel.runtime.reloading import Reloader
from sentinel.service.delivery import backlogs
from sentinel.service.workspace import Workspace, now
from sentinel.store import StoreError, delays
from sentinel.store.statuses import LEAST_GRACE


class HealthGauges(Collector):
    def __init__(self, workspace: Workspace, reloader: Reloader) -> None:
        self._workspace = workspace
        self._reloader = reloader

    def collect(self) -> Iterable[GaugeMetricFamily]:
        try:
            with self._workspace.store.read() as db:
                delayed = list(self._delays(db))
        except StoreError:
            delayed = []
        yield from delayed
        yield GaugeMetricFamily("sentinel_store_up", "1 if the store can be read.", bool(delayed))
        yield GaugeMetricFamily(
            "sentinel_config_last_reload_successful",
            "0 from a refused reload until one succeeds.",
            self._reloader.problem is None,
        )

    def _delays(self, db: Connection) -> Iterator[GaugeMetricFamily]:
        moment, settings = now(), self._workspace.config.sources
        due_at, opened_at = delays.longest_due(db, moment), delays.oldest_review(db)
        yield GaugeMetricFamily(
            "sentinel_schedule_overdue_seconds",
            "How long the longest due source has been waiting for its check to be stored.",
            (moment - (due_at or moment)).total_seconds(),
        )
        yield GaugeMetricFamily(
            "sentinel_reviews_waiting_seconds",
            "How long the oldest open review has been waiting.",
            (moment - (opened_at or moment)).total_seconds(),
        )
        stale = GaugeMetricFamily(
            "sentinel_source_stale_seconds",
            "How long newer records have been due. Only for sources that are broken or late.",
            labels=["source"],
        )
        for name, fetched_at in delays.behind(db, moment - LEAST_GRACE):
            if name in settings:
                late = moment - settings[name].schedule.next_after(fetched_at)
                stale.add_metric([name], max(0, late.total_seconds()))
        yield stale
        waiting = GaugeMetricFamily(
            "sentinel_notifications_waiting_seconds",
            "How long the channel's oldest undelivered message has been waiting.",
            labels=["channel"],
        )
        for backlog in backlogs(db):
            since = backlog.waiting_since or moment
            waiting.add_metric([backlog.channel], (moment - since).total_seconds())
        yield waiting
