"""Counts, shares and times in words, the same on the command line and in the web UI."""

from datetime import UTC, datetime

from sentinel.config.durations import roughly
from sentinel.model import Value


def ago(time: datetime | None) -> str:
    if time is None:
        return "never"
    age = datetime.now(UTC) - time
    return f"{roughly(age)} ago" if age.total_seconds() >= 1 else "just now"


def until(time: datetime) -> str:
    wait = time - datetime.now(UTC)
    return f"in {roughly(wait)}" if wait.total_seconds() >= 1 else "now"


def as_text(value: Value) -> str:
    """A record's value on one line, with a list's members between semicolons."""
    if isinstance(value, list):
        return "; ".join(as_text(member) for member in value if member is not None)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """A share in percent, rounded down: 99.6% is not certain."""
    return f"{int(round(share * 100, 6))}%" if share >= 0.01 else "<1%"
