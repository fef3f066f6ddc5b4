"""Metrics read from the store at each scrape, so they cover every process and survive restarts."""

from collections.abc import Iterable
from functools import partial

import structlog
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Connection

from sentinel.service.workspace import Workspace
from sentinel.store import StoreError
from sentinel.store.queries import statuses

log = structlog.get_logger()


class SourceGauges(Collector):
    """Each active source's health, record count and last success, and the open reviews."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def collect(self) -> Iterable[GaugeMetricFamily]:
        try:
            with self._workspace.store.read() as db:
                active = statuses.gauge_values(db)
                of_config = list(_config_gauges(db))
        except StoreError as error:
            # Raising would fail the whole scrape, counters included.
            log.error("metrics.store_unreadable", error=str(error))
            return []
        gauge = partial(GaugeMetricFamily, labels=["source"])
        broken = gauge("sentinel_source_broken", "1 if the last check published nothing.")
        records = gauge("sentinel_source_records", "How many records are published.")
        last_success = gauge(
            "sentinel_source_last_success_timestamp_seconds",
            "When the published records were fetched; 0 if never.",
        )
        for each in active:
            labels = [each.source]
            broken.add_metric(labels, each.outcome is not None and not each.outcome.publishes)
            records.add_metric(labels, each.records)
            last_success.add_metric(labels, each.fetched_at.timestamp() if each.fetched_at else 0)
        waiting = sum(each.review is not None for each in active)
        reviews = GaugeMetricFamily(
            "sentinel_reviews_open", "Reviews that await a person.", waiting
        )
        return [broken, records, last_success, reviews, *of_config]


def _config_gauges(db: Connection) -> Iterable[GaugeMetricFamily]:
    """They have no series with the value 0, of which a large fleet would have too many."""
    behind = GaugeMetricFamily(
        "sentinel_source_file_behind",
        "1 if the config file has other selectors than those in use.",
        labels=["source"],
    )
    tagged = GaugeMetricFamily(
        "sentinel_source_tag", "1 for each tag of a source.", labels=["source", "tag"]
    )
    for name, tags, is_behind in statuses.tags_and_files(db):
        for tag in tags:
            tagged.add_metric([name, tag], 1)
        if is_behind:
            behind.add_metric([name], 1)
    return behind, tagged
