"""Metrics read from the store at each scrape, so they cover every process and survive restarts."""

from collections.abc import Iterable

import structlog
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from sentinel.service.published import statuses
from sentinel.service.workspace import Workspace
from sentinel.store import StoreError

log = structlog.get_logger()


class SourceGauges(Collector):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def collect(self) -> Iterable[GaugeMetricFamily]:
        try:
            active = [status for status in statuses(self._workspace) if not status.paused]
        except StoreError as error:
            # Raising would fail the whole scrape, counters included.
            log.error("metrics.store_unreadable", error=str(error))
            return []
        broken = _per_source("broken", "1 if the last check published nothing.")
        records = _per_source("records", "How many records are published.")
        success = _per_source(
            "last_success_timestamp_seconds", "When the published records were fetched; 0 if never."
        )
        for status in active:
            labels, fetched_at = [status.source], status.fetched_at
            broken.add_metric(labels, status.broken)
            records.add_metric(labels, status.records)
            success.add_metric(labels, fetched_at.timestamp() if fetched_at else 0)
        waiting = sum(status.review is not None for status in active)
        reviews = GaugeMetricFamily(
            "sentinel_reviews_open", "Reviews that await a person.", waiting
        )
        return [broken, records, success, reviews]


def _per_source(name: str, description: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"sentinel_source_{name}", description, labels=["source"])
