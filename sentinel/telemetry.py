"""Logs, and the metrics that count what this process did."""

import logging
import sys
from contextlib import suppress
from functools import lru_cache
from typing import TextIO, cast

import structlog
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from sentinel.model import Outcome


class _Lossy:
    """A log stream that drops a line on a full disk or a closed pipe, so that the work goes on."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._stream.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()


@lru_cache(maxsize=1)
def _lossy(stream: TextIO) -> TextIO:
    """One wrapper for each stream: structlog keeps a lock for every stream that it has seen."""
    return cast(TextIO, _Lossy(stream))


def configure_logging(level: int = logging.INFO) -> None:
    """Log to stderr: lines for a person on a terminal, JSON anywhere else."""
    renderer: structlog.typing.Processor = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        # Values are quoted, so text from a page cannot act as an escape code.
        renderer = structlog.dev.ConsoleRenderer(
            repr_native_str=True, exception_formatter=structlog.dev.plain_traceback
        )
    shared: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        # Plain tracebacks: the richer ones print local variables, secrets among them.
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*shared, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: structlog.WriteLogger(_lossy(sys.stderr)),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=shared)
    )
    # At INFO, libraries log whole URLs and every scheduler tick.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)


def warn(event: str, text: str) -> None:
    """For work that the daemon shares with commands, most of which keep no log."""
    log = structlog.get_logger()
    if structlog.is_configured() and log.is_enabled_for(logging.WARNING):
        log.warning(event, text=text)
    else:
        print(text, file=_lossy(sys.stderr))


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.checks = Counter(
            "sentinel_checks", "Checks by outcome.", ["outcome"], registry=self.registry
        )
        self.repairs = Counter(
            "sentinel_repairs",
            "Repairs that were committed, and reviews that were queued in their place.",
            ["result"],
            registry=self.registry,
        )
        self.check_duration = Histogram(
            "sentinel_check_duration_seconds",
            "Time from claiming a source to storing its outcome.",
            buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60),
            registry=self.registry,
        )
        self.schedule_lag = Histogram(
            "sentinel_schedule_lag_seconds",
            "Time from a source being due to its check starting.",
            buckets=(0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900),
            registry=self.registry,
        )
        # A series that starts at zero lets increase() see its first event.
        for outcome in Outcome:
            self.checks.labels(outcome.value)
        for result in ("committed", "queued"):
            self.repairs.labels(result)

    def as_text(self) -> bytes:
        return generate_latest(self.registry)
