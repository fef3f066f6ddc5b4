"""Metrics read from the store at each scrape, so they cover every process and survive restarts."""

from collections.abc import Iterable, Iterator

import structlog

from sentinel.service.workspace import Workspace
from sentinel.store import StoreError
from sentinel.store.queries import statuses

log = structlog.get_logger()


def source_gauges(workspace: Workspace) -> str:
    """In Prometheus's text format, which its client writes too slowly for this many series."""
    try:
        with workspace.store.read() as db:
            active = statuses.vitals(db)
    except StoreError as error:
        # Raising would fail the whole scrape, counters included.
        log.error("metrics.store_unreadable", error=str(error))
        return ""
    # A source's name has no sign that needs escaping.
    labels = [f'{{source="{each.source}"}}' for each in active]
    gauges = (
        _gauge(
            "source_broken",
            "1 if the last check published nothing.",
            labels,
            (each.outcome is not None and not each.outcome.publishes for each in active),
        ),
        _gauge(
            "source_records",
            "How many records are published.",
            labels,
            (each.records for each in active),
        ),
        _gauge(
            "source_last_success_timestamp_seconds",
            "When the published records were fetched; 0 if never.",
            labels,
            (each.fetched_at.timestamp() if each.fetched_at else 0 for each in active),
        ),
        _gauge(
            "reviews_open",
            "Reviews that await a person.",
            [""],
            [sum(each.review is not None for each in active)],
        ),
    )
    return "".join(map("".join, gauges))


def _gauge(
    name: str, description: str, labels: Iterable[str], values: Iterable[float]
) -> Iterator[str]:
    yield f"# HELP sentinel_{name} {description}\n# TYPE sentinel_{name} gauge\n"
    for label, value in zip(labels, values, strict=True):
        yield f"sentinel_{name}{label} {float(value)}\n"
