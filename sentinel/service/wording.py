"""Counts and times in words, the same on the command line and in the web UI."""

from datetime import UTC, datetime

from sentinel.config.durations import roughly


def ago(time: datetime | None) -> str:
    return f"{roughly(datetime.now(UTC) - time)} ago" if time else "never"


def until(time: datetime) -> str:
    wait = time - datetime.now(UTC)
    return f"in {roughly(wait)}" if wait.total_seconds() >= 1 else "now"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
